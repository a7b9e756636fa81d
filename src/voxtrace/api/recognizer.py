"""Verifying, identifying and tracking enrolled voices."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtrace.api.listening import speech_in
from voxtrace.api.model import Model, as_model
from voxtrace.api.voiceprints import Voiceprints
from voxtrace.audio import RATE, Audio, Converter, Recording, as_recording
from voxtrace.audio.convert import Samples
from voxtrace.errors import AudioError, UsageError, no_such
from voxtrace.files import PathLike
from voxtrace.scoring.decisions import PRIOR, UNCALIBRATED, Candidate, Judge, Rule
from voxtrace.scoring.roster import Roster
from voxtrace.scoring.system import System
from voxtrace.store.gallery import GalleryFile
from voxtrace.store.names import speaker_name
from voxtrace.timeline import Timeline, Turn
from voxtrace.tracking.live import LiveVoices
from voxtrace.tracking.segments import Segments
from voxtrace.tracking.tracker import Labeller, Tracker
from voxtrace.tracking.voices import Voices
from voxtrace.workers import Workers

if TYPE_CHECKING:
    from voxtrace.scoring.methods import Method

_BATCH = 64  # recordings that share one pass over the cohort and the gallery


@dataclass(frozen=True)
class Verdict:
    score: float
    """A natural-log likelihood ratio if `calibrated`, else the method's raw score."""
    accepted: bool | None
    """None for a raw score with no threshold."""
    reason: str | None
    """Why it was not accepted."""
    calibrated: bool


@dataclass(frozen=True)
class Identification:
    file: str
    speaker: str | None
    """None for "unknown"."""
    score: float | None
    """Of the best candidate: a natural-log likelihood ratio if `calibrated`, else the method's raw score."""
    candidates: tuple[Candidate, ...]
    reason: str | None
    """Why there is no name."""
    calibrated: bool


@dataclass(frozen=True)
class Failure:
    """Stands for one recording of many that couldn't be used."""

    file: str
    error: AudioError


class Recognizer:
    """Judges audio against a gallery as it is when first needed; make another one to see later enrolments.

    With no gallery, nobody is enrolled. `prior` is the chance that a voice is any given speaker's. A `threshold` takes
    its place, and raw scores need one.
    """

    def __init__(
        self,
        gallery: PathLike | None = None,
        *,
        model: Model | PathLike | None = None,
        method: "Method | str | None" = None,
        prior: float = PRIOR,
        threshold: float | None = None,
        workers: Workers | None = None,
    ) -> None:
        self._gallery = None if gallery is None else GalleryFile(gallery)
        self.model = as_model(model if model is not None or self._gallery is None else self._gallery.model)
        self.rule, self.workers = Rule(prior, threshold), workers or Workers()
        self.space, self._key = self.model.space(method)
        self.calibrated = isinstance(self.space, System) and self.space.calibrated

    def compare(self, first: Audio, second: Audio) -> Verdict:
        """Whether two recordings are of one speaker."""
        voiceprint = self.space.voiceprint(speech_in([as_recording(first)]))
        judge = Judge(self.space, Roster.of([""], voiceprint[None]), self.rule)
        return self._verdict(judge, as_recording(second))

    def verify(self, name: str, audio: Audio) -> Verdict:
        """Whether this is the enrolled speaker."""
        return self._verdict(self.judge([name]), as_recording(audio))

    def identify(self, audio: Audio, speakers: Iterable[str] | None = None) -> Identification:
        """Who this is, if anyone in the gallery, or of `speakers`."""
        (result,) = self.identify_each([audio], speakers)
        if isinstance(result, Failure):
            raise result.error
        return result

    def identify_each(
        self, audio: Iterable[Audio], speakers: Iterable[str] | None = None
    ) -> Iterator[Identification | Failure]:
        """In order, on all cores, and without stopping at a recording that fails."""
        judge, recordings = self.judge(speakers), _several(audio)
        if not judge.roster.names:
            raise UsageError(
                f"nobody is enrolled{f' in {self._gallery.name}' if self._gallery else ''}: enroll a speaker first"
            )
        size = max(1, min(_BATCH, len(recordings) // self.workers.cores))
        batches = [recordings[at : at + size] for at in range(0, len(recordings), size)]
        work = partial(self._identified, judge)
        for results in self.workers.map(work, batches, "Identifying", fork=_portable(recordings)):
            yield from results

    def track(
        self,
        audio: Audio,
        speakers: Iterable[str] | None = None,
        *,
        num_speakers: int | None = None,
        by_segment: bool = False,
    ) -> Timeline:
        """Who speaks when. Only `speakers` are named, if given. `by_segment` is paper A's way, with no clustering."""
        return self._timeline(
            self._labeller(self.judge(speakers), num_speakers, by_segment), as_recording(audio), "Tracking"
        )

    def track_each(
        self,
        audio: Iterable[Audio],
        speakers: Iterable[str] | None = None,
        *,
        num_speakers: int | None = None,
        by_segment: bool = False,
    ) -> Iterator[Timeline | Failure]:
        """In order, on all cores, and without stopping at a recording that fails."""
        judge, recordings = self.judge(speakers), _several(audio)
        one, many = ("Tracking", "") if len(recordings) == 1 else ("", "Tracking")

        def tracked(recording: Recording) -> Timeline | Failure:
            try:
                return self._timeline(self._labeller(judge, num_speakers, by_segment), recording, one)
            except AudioError as error:
                return Failure(recording.name, error)

        return self.workers.map(tracked, recordings, many, fork=_portable(recordings))

    def live(
        self,
        rate: float = RATE,
        speakers: Iterable[str] | None = None,
        *,
        channel: int | None = None,
        by_segment: bool = False,
    ) -> "LiveTracker":
        """A tracker to feed with blocks of samples as they are recorded."""
        labeller = self._labeller(self.judge(speakers), None, by_segment, live=True)
        return LiveTracker(Converter(rate, channel), Tracker(labeller))

    def judge(self, speakers: Iterable[str] | None = None) -> Judge:
        """The decision maker behind the other methods, for these speakers or for all."""
        judge = Judge(self.space, self._roster, self.rule)
        if speakers is None:
            return judge
        rows = {name: row for row, name in enumerate(self._roster.names)}
        names = [speaker_name(name) for name in ([speakers] if isinstance(speakers, str) else speakers)]
        if missing := [name for name in names if name not in rows]:
            raise no_such("speaker", missing[0], rows)
        if not names:
            raise UsageError("the list of speakers is empty")
        return replace(judge, targets=tuple(sorted({rows[name] for name in names})))

    def require_naming(self) -> None:
        """An error if people are enrolled, but the scores could name none of them."""
        if self._roster.names and not self._decides:
            self._require_calibration()
            raise UsageError("raw scores name nobody without a threshold: give --threshold, or leave out --method")

    @property
    def _decides(self) -> bool:
        return self.calibrated or self.rule.threshold is not None

    @cached_property
    def _roster(self) -> Roster:
        if self._gallery is None:
            return Roster.of([], np.zeros((0, 0)))
        return Voiceprints(self._gallery, self.space, self._key, self.workers).roster()

    def _require_calibration(self) -> None:
        if isinstance(self.space, System) and not self._decides:
            raise UsageError(f"{self.model.reference}: {UNCALIBRATED}, or give --threshold")

    def _verdict(self, judge: Judge, recording: Recording) -> Verdict:
        self._require_calibration()
        (decision,) = judge.decide([self.space.probe(speech_in([recording]))])
        accepted = decision.speaker is not None if self._decides else None
        return Verdict(decision.candidates[0].score, accepted, decision.reason, self.calibrated)

    def _identified(self, judge: Judge, recordings: Sequence[Recording]) -> list[Identification | Failure]:
        probes: list[Any] = []
        for recording in recordings:
            try:
                probes.append(self.space.probe(speech_in([recording])))
            except AudioError as error:
                probes.append(Failure(recording.name, error))
        decisions = iter(judge.decide([probe for probe in probes if not isinstance(probe, Failure)]))

        def result(recording: Recording) -> Identification:
            decision = next(decisions)
            return Identification(
                recording.name, decision.speaker, decision.score, decision.candidates, decision.reason, self.calibrated
            )

        return [
            probe if isinstance(probe, Failure) else result(each)
            for each, probe in zip(recordings, probes, strict=True)
        ]

    def _labeller(self, judge: Judge, num_speakers: int | None, by_segment: bool, live: bool = False) -> Labeller:
        self.require_naming()
        if num_speakers is not None and num_speakers < 1:
            raise UsageError(f"the number of speakers must be at least 1, not {num_speakers}")
        if not by_segment and isinstance(self.space, System):
            voices = Voices(self.space, judge, num_speakers)
            return LiveVoices(voices) if live else voices
        if num_speakers is not None:
            raise UsageError("the papers' methods track segment by segment, so the number of speakers can't help them")
        return Segments(judge, live)

    def _timeline(self, labeller: Labeller, recording: Recording, task: str) -> Timeline:
        """A recording with no `task` of its own is one of many, and they keep the cores busy already."""
        tracker, workers = Tracker(labeller, start=recording.start), self.workers if task else Workers(1)
        total = recording.duration() if workers.progress else None
        workers.report(task, 0, total)
        for window in workers.ahead(tracker.windows.feed(recording.blocks(workers)), depth=2):
            tracker.take(window)
            workers.report(task, tracker.time - recording.start, total)
        workers.report(task, tracker.time - recording.start, total)
        turns = tracker.finish()
        return Timeline(recording.name, tracker.time, tuple(turns), self.calibrated)


@dataclass(frozen=True, eq=False)
class LiveTracker:
    """Speech comes out within 3 s, so a long turn comes as several that follow on from each other."""

    _converter: Converter
    _tracker: Tracker

    def feed(self, block: Samples) -> list[Turn]:
        return self._tracker.feed(self._converter.feed(block))

    def finish(self) -> list[Turn]:
        return self._tracker.feed(self._converter.finish()) + self._tracker.finish()


def _several(audio: Iterable[Audio]) -> list[Recording]:
    """A lone path is one recording, not one for each of its letters."""
    return list(map(as_recording, [audio] if isinstance(audio, str | os.PathLike | Recording) else audio))


def _portable(recordings: Iterable[Recording]) -> bool:
    """Another process can open a file, but can't take over a stream, or be sent a path such as `os.scandir`'s."""
    return all(isinstance(each.source, str | PurePath) for each in recordings)
