"""Tracking by voice: Gaussians group the speech cheaply, and the encoder merges and names the groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from voxtrace.arrays import Floats, Ints
from voxtrace.features.speech import Speech
from voxtrace.scoring.decisions import Decision, Judge
from voxtrace.scoring.system import Prints, System
from voxtrace.spaces.encoder import Evidence
from voxtrace.tracking.cells import CELL, Cells
from voxtrace.tracking.clustering import cluster
from voxtrace.tracking.merging import merge
from voxtrace.tracking.tracker import Stretch
from voxtrace.tracking.voice import Voice

_RECENT_VOICES = 40  # new speech is compared with these; older ones are found again by the final merge
_MOST_VOICES = 400
_PIECE = 8.0  # seconds of speech that are normalised together, if the voice goes on that long
_LONGEST_GAP = 50  # frames of silence within a stretch


@dataclass(frozen=True, eq=False)
class _OpenPiece:
    """A voice's last seconds, while they are too few to normalise well. They are heard again with what follows."""

    speech: Speech
    before: Evidence | None


class Voices:
    """A `Labeller`, with bounded statistics for each voice."""

    def __init__(self, system: System, judge: Judge, speakers: int | None = None) -> None:
        self._system, self._judge, self._speakers = system, judge, speakers
        self._voices: dict[int, Voice] = {}
        """The most recently heard come last."""
        self._open: dict[int, _OpenPiece] = {}
        self._retired: dict[int, Prints] = {}
        self._numbers = count()
        self.prints: dict[int, Prints] = {}
        """Of the merged voices, as of the last verdicts."""

    def label(self, speech: Speech, first: int, last: int) -> tuple[list[Stretch], int]:
        cells, stretches = Cells.of(speech), []
        due = (cells.centres >= first) & (cells.centres < last)
        if due.any():
            recent = list(self._voices)[-_RECENT_VOICES:]
            known = np.array([self._voices[number].moments for number in recent])
            labels = cluster(cells, known.reshape(-1, *cells.moments.shape[1:]))
            by_frame = labels[np.minimum(np.arange(len(cells.voiced)) // CELL, len(labels) - 1)]
            by_frame[(cells.voiced < first) | (cells.voiced >= last)] = -1
            for label in np.unique(labels[due]).tolist():
                number = recent[label] if label < len(recent) else next(self._numbers)
                spans = _spans(cells.voiced, np.flatnonzero(by_frame == label))
                moments = cells.moments[due & (labels == label)].sum(0, dtype=np.float64)
                self._hear(number, [speech.cut(*span) for span in spans], moments)
                stretches += [Stretch(*span, number) for span in spans]
            self._forget({stretch.voice for stretch in stretches})
        return sorted(stretches, key=lambda stretch: stretch.start), max(first, last)

    def _hear(self, number: int, parts: list[Speech], moments: Floats) -> None:
        old = self._voices.pop(number, None)
        before = old.evidence if old else None
        if piece := self._open.pop(number, None):
            parts, before = [piece.speech, *parts], piece.before
        speech = Speech.joined(parts)
        if speech.seconds < _PIECE:
            self._open[number] = _OpenPiece(speech, before)
        evidence = self._system.encoder.listen(speech)
        self._voices[number] = Voice(
            moments + old.moments if old else moments, before + evidence if before else evidence
        )

    def _forget(self, just_heard: set[int]) -> None:
        self._open = {number: piece for number, piece in self._open.items() if number in just_heard}
        if len(self._voices) > _MOST_VOICES:
            stale = list(self._voices)[:-_RECENT_VOICES]
            briefest = sorted(stale, key=lambda number: self._voices[number].seconds)[: _MOST_VOICES // 5]
            prints = self._system.prints([self._voices.pop(number).evidence for number in briefest])
            self._retired.update(zip(briefest, np.split(prints, len(prints)), strict=True))

    def verdicts(self, voices: Iterable[int], final: bool) -> dict[int, tuple[int, Decision]]:
        numbers = sorted(self._voices if final else {*list(self._voices)[-_RECENT_VOICES:], *voices})
        retired, self._retired = self._retired if final else {}, {}
        if not set(voices):
            return {}
        groups, prints = merge(self._system, [self._voices[number] for number in numbers], self._speakers)
        leaders = [numbers[first] for first in np.unique(groups, return_index=True)[1]]
        self.prints = dict(zip(leaders, np.split(prints, len(prints)), strict=True)) | retired
        decisions = self._judge.decide_prints(np.concatenate(list(self.prints.values())), one_recording=True)
        verdicts = {leader: (leader, decision) for leader, decision in zip(self.prints, decisions, strict=True)}
        return verdicts | {number: verdicts[leaders[group]] for number, group in zip(numbers, groups, strict=True)}


def _spans(voiced: Ints, own: Ints) -> list[tuple[int, int]]:
    """The runs of the frames `voiced[own]` that no other speech, and no long pause, interrupts."""
    breaks = np.flatnonzero((np.diff(own) > 1) | (np.diff(voiced[own]) > _LONGEST_GAP)) + 1
    return [(int(run[0]), int(run[-1]) + 1) for run in np.split(voiced[own], breaks)]
