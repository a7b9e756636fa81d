"""Tracking by voice: sketches group the speech cheaply, and the encoder checks, merges and names the groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from voxtrace.arrays import Floats, Ints
from voxtrace.features.speech import Speech
from voxtrace.scoring.decisions import Decision, Judge
from voxtrace.scoring.system import Prints, System
from voxtrace.spaces.encoder import NARROW, Evidence
from voxtrace.spaces.sketch import CELL_SECONDS, Sketcher
from voxtrace.tracking.grouping import group
from voxtrace.tracking.merging import merge
from voxtrace.tracking.tracker import Stretch

_RECENT_VOICES = 40  # new speech is compared with these; older ones are found again by the final merge
_MOST_VOICES = 500
_PIECE = 8.0  # seconds of speech that are normalised together, if the voice goes on that long
_CHECKABLE = 3.0
_LONGEST_GAP = 50  # frames of silence within a stretch
SPLIT = -1.0


@dataclass(eq=False)
class Voice:
    sketch_sum: Floats
    seconds: float
    evidence: Evidence
    before_open: Evidence | None = None
    open: Speech | None = None
    """The last few seconds, while they are too few to normalise well. They are heard again with what follows."""


class Voices:
    """A `Labeller`, with bounded statistics for each voice."""

    def __init__(self, system: System, sketcher: Sketcher, judge: Judge, speakers: int | None = None) -> None:
        self._system, self._sketcher, self._judge, self._speakers = system, sketcher, judge, speakers
        self.voices: dict[int, Voice] = {}
        """The most recently heard come last."""
        self.prints: dict[int, Prints] = {}
        """Of the merged voices, as of the last verdicts."""
        self._retired: dict[int, Prints] = {}
        self._numbers = count()

    def label(self, speech: Speech, first: int, last: int) -> tuple[list[Stretch], int]:
        numbers = list(self.voices)[-_RECENT_VOICES:]
        sums = np.array([self.voices[number].sketch_sum for number in numbers], np.float32)
        seconds = np.array([self.voices[number].seconds for number in numbers], np.float32)
        grouping = group(speech, self._sketcher, sums.reshape(-1, len(self._sketcher.spread)), seconds)
        due = (grouping.frames[:, -1] >= first) & (grouping.frames[:, -1] < last)
        labels, frames, sketches = grouping.labels[due], grouping.frames[due], grouping.sketches[due]
        heard = {}
        for label in np.unique(labels).tolist():
            spans = _spans(np.maximum(frames[labels == label].ravel(), first), speech)
            old = numbers[label] if label < len(numbers) else None
            piece = Speech.joined([speech.cut(*span) for span in spans])
            heard[label] = old, spans, self._hear(old, piece, sketches[labels == label])
        stretches = []
        for (old, spans, voice), same in zip(heard.values(), self._confirmed(heard.values()), strict=True):
            number = self._remember(old if same else None, voice)
            stretches += [Stretch(*span, number) for span in spans]
        self._forget(len(heard))
        unsettled = grouping.frames[grouping.frames[:, -1] >= last, 0]
        return sorted(stretches, key=lambda stretch: stretch.start), max(first, min([last, *unsettled[:1].tolist()]))

    def _hear(self, old: int | None, piece: Speech, sketches: Floats) -> Voice:
        """The new speech as a voice of its own, joined to the open piece of the voice that it seems to continue."""
        if old is not None and (before := self.voices[old].open) and piece.seconds < _CHECKABLE:
            piece = Speech.joined([before, piece])
        elif old is not None:
            self.voices[old].open = None
        evidence = self._system.encoder.listen(piece)
        return Voice(
            sketches.sum(0) * CELL_SECONDS,
            len(sketches) * CELL_SECONDS,
            evidence,
            None,
            piece if piece.seconds < _PIECE else None,
        )

    def _confirmed(self, heard: Iterable[tuple[int | None, object, Voice]]) -> list[bool]:
        pairs = [(self.voices.get(-1 if old is None else old), new) for old, _, new in heard]
        same = [old is not None for old, _ in pairs]
        doubtful = [at for at, (old, new) in enumerate(pairs) if old and min(old.seconds, new.seconds) >= _CHECKABLE]
        if doubtful:
            prints = self._system.prints([voice.evidence for at in doubtful for voice in pairs[at] if voice])
            for at, llr in zip(
                doubtful, self._system.within_recording(prints[0::2], prints[1::2]).diagonal(), strict=True
            ):
                same[at] = llr > SPLIT
        return same

    def _remember(self, number: int | None, new: Voice) -> int:
        if number is None:
            number = next(self._numbers)
        else:
            old = self.voices.pop(number)
            new.before_open = old.before_open if old.open else old.evidence
            new.evidence = new.before_open + new.evidence if new.before_open else new.evidence
            new.sketch_sum, new.seconds = old.sketch_sum + new.sketch_sum, old.seconds + new.seconds
        self.voices[number] = new
        return number

    def _forget(self, just_heard: int) -> None:
        for voice in list(self.voices.values())[: -max(1, just_heard)]:
            voice.open = voice.before_open = None
        if len(self.voices) > _MOST_VOICES:
            stale = list(self.voices)[:-_RECENT_VOICES]
            briefest = sorted(stale, key=lambda number: self.voices[number].seconds)[: _MOST_VOICES // 5]
            prints = self._system.prints([self.voices.pop(number).evidence for number in briefest])
            self._retired.update(zip(briefest, np.split(prints, len(prints)), strict=True))

    def verdicts(self, voices: Iterable[int], final: bool) -> dict[int, tuple[int, Decision]]:
        numbers = list(self.voices) if final else list(self.voices)[-_RECENT_VOICES:]
        retired, self._retired = self._retired if final else {}, {}
        if not set(voices):
            return {}
        numbers.sort()
        groups, prints = merge(self._system, [self.voices[number].evidence for number in numbers], self._speakers)
        leaders = [numbers[first] for first in np.unique(groups, return_index=True)[1]]
        self.prints = dict(zip(leaders, np.split(prints, len(prints)), strict=True)) | retired
        decisions = self._judge.decide_prints(np.concatenate(list(self.prints.values())), one_recording=True)
        verdicts = {leader: (leader, decision) for leader, decision in zip(self.prints, decisions, strict=True)}
        return verdicts | {number: verdicts[leaders[group]] for number, group in zip(numbers, groups, strict=True)}


def _spans(frames: Ints, speech: Speech) -> list[tuple[int, int]]:
    """The runs of these speech frames that no other speech, and no long pause, interrupts."""
    rank = np.cumsum(speech.voiced)[frames]
    breaks = np.flatnonzero((np.diff(rank) > 1) | (np.diff(frames) > _LONGEST_GAP)) + 1
    return [(int(run[0]), int(run[-1]) + 1) for run in np.split(frames, breaks)]
