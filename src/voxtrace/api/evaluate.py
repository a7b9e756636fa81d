"""Metrics and DET plots from score files and timelines."""

import os
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxtrace.core.arrays import Bools
from voxtrace.core.errors import FormatError, UsageError, VoxtraceWarning, no_such
from voxtrace.core.files import Kind, PathLike, replacing, starts_like
from voxtrace.core.lists import listed
from voxtrace.core.timeline import Turn
from voxtrace.evaluation.bootstrap import Intervals, bootstrap
from voxtrace.evaluation.costs import PRESETS, Cost
from voxtrace.evaluation.detection import Detection, detection
from voxtrace.evaluation.plots import det_figure
from voxtrace.evaluation.tracking import Comparison, Tracking, tracking
from voxtrace.formats.keys import describe, join, read_key, trial_speakers
from voxtrace.formats.lines import composed, shown
from voxtrace.formats.rttm import read_uem
from voxtrace.formats.scores import read_scores
from voxtrace.formats.timelines import NO_ID, read_turns
from voxtrace.formats.trials import Trials

PLOT = Kind("a plot", (".png", ".svg", ".pdf"), starts_like(rb"\x89PNG|%PDF|[^\0]*\Z"))


@dataclass(frozen=True)
class TrialEvaluation:
    """The metrics, and how many trials they had to leave out."""

    file: str
    metrics: Detection
    nan_scores: int
    missing_scores: int
    """Trials of the key that have no score."""
    not_in_key: int
    intervals: Intervals | None


@dataclass(frozen=True)
class TrackingEvaluation:
    file: str
    metrics: Tracking
    missing_files: tuple[str, ...]
    """Scored recordings in which the system has no turn. Their speech counts as missed."""
    unscored_files: tuple[str, ...]
    """Recordings with turns that the UEM, or without one the reference, does not list."""


Evaluation = TrialEvaluation | TrackingEvaluation


def evaluate_trials(
    scores: PathLike,
    key: PathLike | Trials | None = None,
    *,
    p_target: float | None = None,
    preset: str | None = None,
    threshold: float | None = None,
    bootstrap_rounds: int = 0,
    utt2spk: PathLike | None = None,
) -> TrialEvaluation:
    """Evaluate a score file against its key, or its own labels. Trials that must be left out raise a warning."""
    costs = _costs(p_target, preset)
    if utt2spk is not None and not bootstrap_rounds:
        raise UsageError("utt2spk is only for a bootstrap's confidence intervals", "bootstrap_needed")
    read = read_scores(scores)
    values, labels, trials = read.values, read.labels, read.trials
    scored, missing, extra = np.ones(len(values), bool), 0, 0
    if key is not None:
        if read.trials is None:
            raise UsageError(f"{scores}: 'label score' lines have no ids to look up in a key", "key_unusable")
        trials = key if isinstance(key, Trials) else read_key(key)
        joined = join(scores, read.trials, values, trials)
        if not joined.scored.any():
            ours, theirs = describe(read.trials, 0), describe(trials, 0)
            raise FormatError(f"{scores}: no trial is in the key: the scores begin with {ours}, the key with {theirs}")
        values, labels, scored = joined.scores, trials.labels, joined.scored
        missing = _left_out(scores, "the key's trials have no score", ~scored, trials)
        extra = _left_out(scores, "the scored trials are not in the key", ~joined.in_key, read.trials)
    if labels is None:
        raise UsageError(f"{scores}: the scores have no labels", "key_needed")
    nan = _left_out(scores, "the scores are NaN", scored & np.isnan(values), trials)
    usable = scored & ~np.isnan(values)
    values, labels = values[usable], labels[usable]
    try:
        metrics = detection(values[labels], values[~labels], costs, threshold)
    except UsageError as error:
        raise error.about(scores) from None
    intervals = None
    if bootstrap_rounds:
        if trials is None or (speakers := trial_speakers(trials, utt2spk)) is None:
            raise UsageError(
                f"{scores}: a bootstrap needs trials with ids, and their speakers", "bootstrap_speakers_needed"
            )
        intervals = bootstrap(values, labels, speakers[:, usable], costs, bootstrap_rounds)
    return TrialEvaluation(os.fspath(scores), metrics, nan, missing, extra, intervals)


def evaluate_tracking(
    system: PathLike,
    reference: PathLike,
    *,
    uem: PathLike | None = None,
    collar: float = 0.0,
    speakers: Iterable[str] | None = None,
) -> TrackingEvaluation:
    """Evaluate one timeline against another. `speakers` are the ones to be found: by default, every name in either."""
    said, truth = read_turns(system).turns, read_turns(reference)
    said = _identified(system, said, truth.turns)
    true = _identified(reference, truth.turns, said)
    if not true:
        raise FormatError(f"{reference}: the reference has no turns")
    spans = None if uem is None else read_uem(uem)
    if spans == {}:
        raise FormatError(f"{uem}: the UEM has no spans")
    files = true.keys() if spans is None else spans.keys()
    for path, ids in ((system, said), (uem, files)):
        if ids and true.keys().isdisjoint(ids):
            ours, theirs = shown(min(ids)), shown(min(true))
            raise FormatError(f"{path}: no file id is in the reference: this has {ours}, the reference {theirs}")
    names = {turn.speaker for turns in (*true.values(), *said.values()) for turn in turns if turn.known}
    targets = names if speakers is None else set(map(composed, listed(speakers, str)))
    for name in sorted(targets - names):
        _warn(f"{system}: in neither file: {no_such('speaker', name, names)}")
    recordings = [
        Comparison(true.get(file, ()), said.get(file, ()), spans[file] if spans else None, truth.unscored.get(file, ()))
        for file in files
    ]
    metrics = tracking(recordings, targets, collar)
    missing, unscored = sorted((files & true.keys()) - said.keys()), sorted((said.keys() | true.keys()) - files)
    _name_files(system, "with no turns, whose speech counts as missed", missing)
    _name_files(system, f"not in {uem or reference}, and so not scored", unscored)
    return TrackingEvaluation(os.fspath(system), metrics, tuple(missing), tuple(unscored))


def plot_det(evaluations: Evaluation | Sequence[Evaluation], output: PathLike) -> None:
    """Draw the systems' DET curves in one PNG, SVG or PDF figure. Needs the `plot` extra."""
    PLOT.check(output)
    evaluations = evaluations if isinstance(evaluations, Sequence) else [evaluations]
    if not evaluations:
        raise UsageError("there is nothing to plot")
    names = [Path(evaluation.file).name for evaluation in evaluations]
    if len(set(names)) < len(names):
        names = [evaluation.file for evaluation in evaluations]
    systems = []
    for name, metrics in zip(names, (evaluation.metrics for evaluation in evaluations), strict=True):
        headline = f"EER {metrics.eer:.2%}" if isinstance(metrics, Detection) else f"F {metrics.f:.1%}"
        systems.append((f"{name.encode(errors='replace').decode()} ({headline})", metrics.curve))
    figure = det_figure(systems, "Trials" if isinstance(evaluations[0], TrialEvaluation) else "Tracking, by time")
    with replacing(output, private=False) as scratch:
        figure.savefig(scratch, format=Path(output).suffix[1:], dpi=150)


def _identified(path: PathLike, turns: dict[str, list[Turn]], ids: Collection[str]) -> dict[str, list[Turn]]:
    """Audacity labels name no recording. They are of the other file's only one, or else of their own stem."""
    name = next(iter(ids)) if len(ids) == 1 and NO_ID not in ids else composed(Path(path).stem)
    return {file or name: own for file, own in turns.items()}


def _costs(p_target: float | None, preset: str | None) -> Sequence[Cost]:
    if preset is None:
        return [Cost() if p_target is None else Cost(p_target)]
    if p_target is not None:
        raise UsageError("a preset sets the target prior", "preset_with_prior")
    if preset.lower() not in PRESETS:
        raise no_such("preset", preset, PRESETS)
    return PRESETS[preset.lower()]


def _left_out(path: PathLike, why: str, which: Bools, trials: Trials | None) -> int:
    if count := int(which.sum()):
        example = f", such as {describe(trials, which.argmax())}" if trials else ""
        _warn(f"{path}: {count:,} of {why}{example}; they are left out")
    return count


def _name_files(path: PathLike, why: str, files: Collection[str]) -> None:
    if files:
        _warn(f"{path}: recordings {why}: {len(files)}, such as {shown(min(files))}")


def _warn(message: str) -> None:
    warnings.warn(message, VoxtraceWarning, stacklevel=2)
