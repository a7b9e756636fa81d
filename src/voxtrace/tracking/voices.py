"""Tracking by voice: Gaussians group the speech cheaply, and the encoder merges and names the groups."""

from collections.abc import Iterable, Sequence
from copy import copy

import numpy as np

from voxtrace.arrays import Bools, Floats, Ints
from voxtrace.features.filterbank import FRAMES_PER_SECOND
from voxtrace.features.speech import Speech
from voxtrace.scoring.decisions import Decision, Judge
from voxtrace.scoring.system import Prints, System
from voxtrace.spaces.encoder import Evidence
from voxtrace.tracking.cascade import Cascade
from voxtrace.tracking.cells import CELL, spans_of
from voxtrace.tracking.clustering import NEAR, cluster, nearest_pairs
from voxtrace.tracking.gaussians import Gaussians, usual_covariance
from voxtrace.tracking.merging import merge
from voxtrace.tracking.tracker import Stretch
from voxtrace.tracking.voice import Voice
from voxtrace.tracking.windows import OFFLINE, Window

_RECENT_VOICES = 40  # new speech is compared with these; older ones are found again by the final merge
_MOST_VOICES = 400
_ENOUGH = 24.0  # seconds of a voice; the encoder would learn little from more
_BRIEF_WINDOW = 10 * FRAMES_PER_SECOND  # even a costly encoder hears all of a shorter one, as in live tracking


class Voices:
    """A `Labeller`, with bounded statistics for each voice."""

    pace = OFFLINE

    def __init__(self, system: System, judge: Judge, speakers: int | None = None) -> None:
        self._system, self._judge, self._speakers = system, judge, speakers
        self._voices: dict[int, Voice] = {}
        """The most recently heard come last."""
        self._retired: dict[int, Prints] = {}
        self._joined: dict[int, int] = {}
        self._count = 0
        self._cascade = Cascade(system, judge) if system.encoder.costly else None
        self.prints: dict[int, Prints] = {}
        """Of the merged voices, as of the last verdicts."""

    def label(self, window: Window) -> list[Stretch]:
        cells, first, last, stretches = window.cells, window.first, window.last, []
        due = (cells.centres >= first) & (cells.centres < last)
        if not due.any():
            return []
        recent = self._recent()
        labels, heard = self._grouped(window, due, [self._voices[number] for number in recent])
        by_frame = labels[np.minimum(np.arange(len(cells.voiced)) // CELL, len(labels) - 1)]
        by_frame[(cells.voiced < first) | (cells.voiced >= last)] = -1
        for label in np.unique(labels[due]).tolist():
            number = recent[label] if label < len(recent) else self._new_number()
            spans = spans_of(cells.voiced, np.flatnonzero(by_frame == label))
            evidence = self._listen(number, window.speech, spans) if heard is None else heard.get(label)
            self._add(number, evidence, cells.moments[due & (labels == label)].sum(0, dtype=np.float64))
            stretches += [Stretch(*span, number) for span in spans]
        self._retire()
        if not self._cascade:  # it would join again what the encoder has told apart
            self._join_twins()
        return sorted(stretches, key=lambda stretch: stretch.start)

    def copy(self) -> "Voices":
        other = copy(self)
        other._cascade = self._cascade and Cascade(self._system, self._judge, live=True)
        other._voices, other._retired, other._joined = dict(self._voices), dict(self._retired), dict(self._joined)
        return other

    def keep_recent(self) -> None:
        """Forget what only a final answer would need."""
        self._voices = {number: self._voices[number] for number in self._recent()}
        self._retired, self._joined = {}, {}

    def _recent(self) -> list[int]:
        return list(self._voices)[-_RECENT_VOICES:]

    def _new_number(self) -> int:
        self._count += 1
        return self._count - 1

    def _grouped(self, window: Window, due: Bools, known: Sequence[Voice]) -> tuple[Ints, dict[int, Evidence] | None]:
        """Each cell's index in `known`, or a higher number; and what the cascade heard of each, if it took part."""
        labels = cluster(window.cells, window.cuts, [voice.moments for voice in known])
        if not self._cascade or window.last - window.first <= _BRIEF_WINDOW:
            return labels, None
        labels[due], heard = self._cascade.hear(window.speech, window.cells, labels, due, known)
        return labels, heard

    def _listen(self, number: int, speech: Speech, spans: Sequence[tuple[int, int]]) -> Evidence | None:
        if number in self._voices and max(self._voices[number].evidence.seconds) >= _ENOUGH:
            return None
        return self._system.encoder.listen(Speech.joined([speech.cut(*span) for span in spans]))

    def _add(self, number: int, evidence: Evidence | None, moments: Floats) -> None:
        if old := self._voices.pop(number, None):
            moments, evidence = old.moments + moments, old.evidence + evidence if evidence else old.evidence
        assert evidence
        self._voices[number] = Voice(moments, evidence)

    def _join_twins(self) -> None:
        """Two voices that were told apart on little speech can turn out to be one."""
        recent = sorted(self._recent())
        moments = np.array([self._voices[number].moments for number in recent])
        pairs = nearest_pairs(Gaussians.of(moments, usual_covariance(moments)).distances(), NEAR)
        for kept, gone in ((recent[first], recent[second]) for first, second in zip(*pairs, strict=True)):
            self._voices[kept] = self._voices.pop(kept) + self._voices.pop(gone)
            self._joined = {old: kept if new == gone else new for old, new in self._joined.items()} | {gone: kept}

    def _retire(self) -> None:
        if len(self._voices) > _MOST_VOICES:
            stale = list(self._voices)[:-_RECENT_VOICES]
            briefest = sorted(stale, key=lambda number: self._voices[number].seconds)[: _MOST_VOICES // 5]
            prints = self._system.prints([self._voices.pop(number).evidence for number in briefest])
            self._retired.update(zip(briefest, np.split(prints, len(prints)), strict=True))

    def verdicts(self, voices: Iterable[int]) -> dict[int, tuple[int, Decision]]:
        if not set(voices):
            return {}
        numbers = sorted(self._voices)
        groups, prints = merge(self._system, [self._voices[number] for number in numbers], self._speakers)
        leaders = [numbers[first] for first in np.unique(groups, return_index=True)[1]]
        self.prints = dict(zip(leaders, np.split(prints, len(prints)), strict=True)) | self._retired
        decisions = self._judge.decide_prints(np.concatenate(list(self.prints.values())), one_recording=True)
        verdicts = {leader: (leader, decision) for leader, decision in zip(self.prints, decisions, strict=True)}
        verdicts |= {number: verdicts[leaders[group]] for number, group in zip(numbers, groups, strict=True)}
        return verdicts | {old: verdicts[new] for old, new in self._joined.items()}
