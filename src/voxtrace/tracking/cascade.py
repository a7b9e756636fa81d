"""Tracking with a costly encoder: it hears a few seconds of each new group, and more only where that pays.

Groups can be wrong in two ways that put a wrong name on a turn: one may hold two voices, or may not be the earlier
voice that it was linked to. Both are checked by hearing its suspect half, the one least like what is already known. An
allowance pays for these checks, the worthiest first. One voice in several groups is left to the final merge.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxtrace.arrays import Bools, Floats, Ints
from voxtrace.features.filterbank import FRAMES_PER_SECOND
from voxtrace.features.speech import Speech
from voxtrace.scoring.decisions import Judge
from voxtrace.scoring.system import System
from voxtrace.spaces.encoder import NARROW, Evidence
from voxtrace.tracking.cells import CELL, Cells, spans_of
from voxtrace.tracking.clustering import resegment
from voxtrace.tracking.gaussians import Gaussians, usual_covariance
from voxtrace.tracking.voice import Voice

_SECOND = FRAMES_PER_SECOND // CELL  # in cells, as are the next four
_EXCERPT = 35
_NEWEST = 25
_SHORTEST = 20  # less can't be told from another voice
_EDGE = 5  # next to a change of group, they may be the other speaker's
_SWITCH = 60.0  # nats
_ALLOWANCE, _INCOME = 25.0, 0.01  # seconds of checking at the start, and for each second of speech
_USUAL_DISTANCE = 2.5  # between the halves of one voice
_LEAST_WORTH = 0.5
_OTHER = -1.0  # the log-likelihood ratio below which a check fails
_CLOSE_CALL = -4.0, 1.0  # around the score that a name needs
_FOR_A_CLOSE_CALL, _FOR_A_VOICEPRINT = 20.0, 7.0  # seconds


class Cascade:
    def __init__(self, system: System, judge: Judge, live: bool = False) -> None:
        """`live`, only the newest speech is about to be named, so it is always checked and nothing else is."""
        self._system, self._judge, self._live = system, judge, live
        self._allowance = -np.inf if live else _ALLOWANCE

    def hear(
        self, speech: Speech, cells: Cells, labels: Ints, due: Bools, known: Sequence[Voice]
    ) -> tuple[Ints, dict[int, Evidence]]:
        """The labels of the `due` cells as corrected, and what was heard of each. They index `known`, or are higher."""
        window = _Window(self._system, speech, cells, np.where(due, labels, -1), known)
        self._allowance += _INCOME * due.sum() / _SECOND
        for check in sorted(map(window.first_hearing, window.groups()), key=lambda check: -check.worth):
            if check.worth >= _LEAST_WORTH and self._allowance > 0:
                # If half of a linked group is somebody else, the rest has lost the benefit of the doubt.
                linked = check.label < len(known)
                if not self._confirm(window, check.suspect, check.label) and linked and len(check.rest):
                    self._confirm(window, check.rest, check.label)
        for label in window.groups() if self._live else ():
            newest = window.unheard(label)
            if len(newest := newest[newest >= len(labels) - _NEWEST]) >= _EDGE:
                self._confirm(window, newest, label)
        for label in window.groups():
            while len(rest := window.unheard(label)) >= _SHORTEST and self._is_thin(window.evidence(label)):
                window.credit(label, window.listen(rest))
        return window.labels[due], window.heard

    def _confirm(self, window: "_Window", part: Ints, label: int) -> bool:
        """Whether the part is its group's voice. If not, it becomes a group of its own."""
        evidence = window.listen(part)
        self._allowance -= evidence.seconds[NARROW]
        prints = self._system.prints([window.evidence(label), evidence])
        same = bool(self._system.within_recording(prints[:1], prints[1:])[0, 0] > _OTHER)
        window.credit(label if same else window.split_off(part), evidence)
        return same

    def _is_thin(self, evidence: Evidence) -> bool:
        (decision,) = self._judge.decide([evidence])
        if decision.score is None:  # nobody is enrolled, but the voiceprint may be searched later
            return evidence.seconds[NARROW] < _FOR_A_VOICEPRINT
        margin = decision.score - self._judge.rule.needed(len(self._judge.targets or self._judge.roster.names))
        return _CLOSE_CALL[0] < margin < _CLOSE_CALL[1] and evidence.seconds[NARROW] < _FOR_A_CLOSE_CALL


@dataclass(frozen=True, eq=False)
class _Check:
    label: int
    suspect: Ints
    rest: Ints
    worth: float


class _Window:
    """Its groups and what has been heard of them. A part of a group is the indices of its cells."""

    def __init__(self, system: System, speech: Speech, cells: Cells, labels: Ints, known: Sequence[Voice]) -> None:
        self._encoder, self._speech, self._cells, self._known = system.encoder, speech, cells, known
        self.labels = labels
        self.heard: dict[int, Evidence] = {}
        self._unheard = np.ones(len(labels), bool)
        moments = [self._moments(np.flatnonzero(labels == label)) for label in self.groups()]
        self._usual = usual_covariance(np.array([*moments, *(voice.moments for voice in known)]))

    def groups(self) -> list[int]:
        return [int(label) for label in np.unique(self.labels) if label >= 0]

    def unheard(self, label: int) -> Ints:
        return np.flatnonzero((self.labels == label) & self._unheard)

    def evidence(self, label: int) -> Evidence:
        """Earlier windows included."""
        if label >= len(self._known):
            return self.heard[label]
        before = self._known[label].evidence
        return before + self.heard[label] if label in self.heard else before

    def credit(self, label: int, evidence: Evidence) -> None:
        self.heard[label] = self.heard[label] + evidence if label in self.heard else evidence

    def split_off(self, part: Ints) -> int:
        self.labels[part] = label = max(int(self.labels.max()) + 1, len(self._known))
        return label

    def listen(self, part: Ints) -> Evidence:
        """To the few seconds that keep furthest from the ends of the part's runs."""
        runs = np.split(part, np.flatnonzero(np.diff(part) > 1) + 1)
        margins = np.concatenate([np.minimum(np.minimum(run - run[0], run[-1] - run), _EDGE) for run in runs])
        excerpt = part[np.convolve(margins, np.ones(min(_EXCERPT, len(part))), "valid").argmax() :][:_EXCERPT]
        self._unheard[excerpt] = False
        spans = spans_of(self._cells.voiced, (excerpt[:, None] * CELL + np.arange(CELL)).ravel())
        return self._encoder.listen(Speech.joined([self._speech.cut(*span) for span in spans]))

    def first_hearing(self, label: int) -> _Check:
        """Hear the larger half of a new group, and propose a check of any group."""
        halves = self._halves(np.flatnonzero(self.labels == label))
        if label < len(self._known):
            voice = self._known[label].moments
            rest, suspect = sorted(halves, key=lambda half: self._distance(half, voice) if len(half) else -np.inf)
        else:
            suspect, rest = sorted(halves, key=len)
            voice = self._moments(rest)
            self.credit(label, self.listen(rest))
        if len(suspect) < _SHORTEST:
            return _Check(label, suspect, rest, 0.0)
        # It is worth more with the doubt and the speech at stake, and less with what has been heard of the voice.
        doubt = np.exp(min(self._distance(suspect, voice) - _USUAL_DISTANCE, 3))
        return _Check(label, suspect, rest, doubt * len(suspect) / _SECOND / (1 + self.evidence(label).seconds[NARROW]))

    def _halves(self, part: Ints) -> tuple[Ints, Ints]:
        """One is empty if the part holds together."""
        side = _sides(self._cells.moments[part], self._usual) if len(part) >= 2 * _SHORTEST else part < 0
        return (part[side], part[~side]) if min(side.sum(), (~side).sum()) >= _SHORTEST else (part[:0], part)

    def _moments(self, part: Ints) -> Floats:
        return np.asarray(self._cells.moments[part].sum(0, dtype=np.float64))

    def _distance(self, part: Ints, moments: Floats) -> float:
        return float(Gaussians.of(np.array([self._moments(part), moments]), self._usual).distances()[0, 1])


def _sides(cells: Floats, usual: Floats) -> Bools:
    """Parts the cells along the direction in which their seconds differ most, and then moves the boundaries."""
    starts = np.arange(0, len(cells) - _SECOND + 1, _SECOND)
    sums = np.add.reduceat(cells[:, 0], starts, dtype=np.float64)
    means = np.linalg.solve(np.linalg.cholesky(usual), (sums[:, 1:] / sums[:, :1]).T)
    along = np.linalg.svd(means - means.mean(1, keepdims=True), full_matrices=False)[2][0]
    side = np.repeat(along > np.median(along), np.diff(starts, append=len(cells)))
    if not side.any():
        return side
    both = Gaussians.of(np.array([cells[each].sum(0, dtype=np.float64) for each in (~side, side)]), usual)
    return np.asarray(resegment(both.gains(cells), np.full(len(cells), _SWITCH)) == 1)
