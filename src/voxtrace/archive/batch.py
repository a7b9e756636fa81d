"""One transaction of linking: some new voices, scored in full against each other and the people nearest to them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from voxtrace.archive.corrections import NOBODY
from voxtrace.archive.register import Register, Voice
from voxtrace.core.arrays import Floats
from voxtrace.core.spans import Span
from voxtrace.embedding.voiceprints import Voiceprints
from voxtrace.scoring import linking
from voxtrace.scoring.system import System

_FIRST_CANDIDATES, _CANDIDATES = 2, 1 + linking.RIVALS  # people, in each band
_SLICE = 16  # voices that are scored against each other's candidates, since a call costs more than some wasted pairs
_NEAR_MISSES = 2  # kept for each voice

Nearest = Sequence[Sequence[int]]
"""The ids of the voices nearest to one, in each band."""


class NewVoice(NamedTuple):
    id: int
    recording: int
    seconds: float
    sample: Span
    person: int | None
    """That of the voice that it succeeds."""


class Batch:
    """Either all of the `new` voices are successors, or none. `size` is how many voices the archive has."""

    def __init__(
        self, register: Register, system: System, size: int, new: Sequence[NewVoice], nearest: Mapping[int, Nearest]
    ) -> None:
        self._register, self._system, self._size, self._new = register, system, size, new
        self._count, self._blobs = cache(register.count), dict[int, bytes]()
        self._reach = cache(lambda voices: linking.reach(voices, size))
        prints = self._voiceprints(new)
        self._candidates = self._scored_candidates(prints, [nearest[voice.id] for voice in new])
        self._columns: dict[int, range] = {}
        """For each person within reach, where the voices that stand for them are in `_llrs`."""
        self._old: list[Voice] = []
        for person in sorted(set(chain(*map(self._within_reach, self._candidates)))):
            first = len(new) + len(self._old)
            self._old += register.representatives(person)
            self._columns[person] = range(first, len(new) + len(self._old))
        self._all: list[NewVoice | Voice] = [*new, *self._old]
        self._recordings = np.array([voice.recording for voice in self._all])
        self._llrs = self._scores(prints, self._voiceprints(self._all))

    def link(self) -> set[int]:
        """Store each voice's person and its near misses. Returns the people who are new."""
        linked, founded = [voice.person for voice in self._new if voice.person], set[int]()
        if not linked:
            linked, founded = self._clustered()
        self._register.db.executemany(
            "UPDATE voices SET person = ?, seconds = ?, sample_start = ?, sample_end = ? WHERE id = ?",
            [(person, voice.seconds, *voice.sample, voice.id) for voice, person in zip(self._new, linked, strict=True)],
        )
        self._keep_near_misses(linked)
        return founded

    def _scored_candidates(self, prints: Voiceprints, nearest: Sequence[Nearest]) -> list[dict[int, float]]:
        """For each new voice, the nearest few people, each with its score against their nearest voice."""
        voices = self._register.voices({voice for bands in nearest for voice in chain(*bands)})
        people = {number: self._register.person(voice) for number, voice in voices.items()}

        def candidates(neighbours: Sequence[int]) -> list[Voice]:
            first: dict[int, int] = {}
            for voice in neighbours:
                first.setdefault(people.get(voice, NOBODY), voice)
            return list(islice((voices[voice] for person, voice in first.items() if person != NOBODY), _CANDIDATES))

        shortlists = [list(map(candidates, bands)) for bands in nearest]
        scored: list[dict[int, float]] = [{} for _ in nearest]

        def score(rows: Sequence[int], ranks: slice) -> None:
            for at in range(0, len(rows), _SLICE):
                wanted = {row: [v for band in shortlists[row] for v in band[ranks]] for row in rows[at : at + _SLICE]}
                columns = {voice: column for column, voice in enumerate(dict.fromkeys(chain(*wanted.values())))}
                llrs = self._scores(prints[list(wanted)], self._voiceprints(list(columns))).tolist()
                for (row, own), against in zip(wanted.items(), llrs, strict=True):
                    scored[row] |= {people[voice.id]: against[columns[voice]] for voice in own}

        # Reading voiceprints is most of the work, so rivals are scored only where they could change the answer.
        score(range(len(nearest)), slice(_FIRST_CANDIDATES))
        doubtful = [row for row, each in enumerate(scored) if self._within_reach(each) and not self._decisive(each)]
        score(doubtful, slice(_FIRST_CANDIDATES, None))
        return scored

    def _within_reach(self, llrs: Mapping[int, float]) -> list[int]:
        alike = (person for person, llr in llrs.items() if llr >= linking.NEAR_NATS)
        return [person for person in alike if llrs[person] >= self._reach(self._count(person))]

    def _decisive(self, llrs: Mapping[int, float]) -> bool:
        """It would do against the worst rivals, even with a recording in common."""
        person = max(llrs, key=llrs.__getitem__)
        return bool(llrs[person] >= linking.needed(self._count(person) + 1, 1, self._size))

    def _clustered(self) -> tuple[list[int], set[int]]:
        register, count, present = self._register, len(self._new), defaultdict(set)
        for voice in register.voices_in({voice.recording for voice in self._new}):
            present[register.person(voice)].add(voice.recording)
        people = list(self._columns)
        known = [linking.Known(self._columns[person], self._count(person), present[person]) for person in people]
        others = [[llr for person, llr in each.items() if person not in self._columns] for each in self._candidates]
        seconds = np.array([voice.seconds for voice in self._all])
        groups = linking.link(self._llrs, seconds, self._recordings, known, others, self._size).tolist()
        talkative_first = np.argsort(-np.bincount(groups, seconds[:count], count)[:count], kind="stable").tolist()
        founded = {group: register.new_person() for group in talkative_first if group in groups}
        linked = [founded.get(group) or self._alias(row, people[group - count]) for row, group in enumerate(groups)]
        return linked, set(founded.values())

    def _alias(self, row: int, person: int) -> int:
        """The id of the person's likest voice, which the new one then follows if a merge is undone."""
        likest = self._old[max(self._columns[person], key=self._llrs[row].__getitem__) - len(self._new)]
        return likest.linked if self._register.said.person(likest.linked) == person else person

    def _keep_near_misses(self, linked: Sequence[int]) -> None:
        old = (person for person, columns in self._columns.items() for _ in columns)
        people, count = np.array([*map(self._register.said.person, linked), *old]), len(linked)
        others = (people[:count, None] != people) & (self._recordings[:count, None] != self._recordings)
        rows = []
        for voice, llrs in zip(self._new, np.where(others, self._llrs, -np.inf), strict=True):
            for _ in range(_NEAR_MISSES):
                if llrs[column := int(llrs.argmax())] >= linking.NEAR_NATS:
                    rows.append((voice.id, self._all[column].id, float(llrs[column])))
                    llrs[people == people[column]] = -np.inf
        self._register.db.executemany("INSERT OR REPLACE INTO near_misses VALUES (?, ?, ?)", rows)

    def _voiceprints(self, voices: Sequence[NewVoice | Voice]) -> Voiceprints:
        self._blobs |= self._register.blobs({voice.id for voice in voices} - self._blobs.keys())
        return self._system.from_bytes([self._blobs[voice.id] for voice in voices])

    def _scores(self, first: Voiceprints, second: Voiceprints) -> Floats:
        """Raw scores are no evidence, so with those every voice is a person of its own."""
        if not (self._system.calibrated and len(second)):
            return np.zeros((len(first), len(second)), np.float32)
        return self._system.scores(first, second)
