"""Finding one voice in an archive: compact voiceprints pick a shortlist, which is then scored in full."""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxtrace.archive.catalogue import ArchiveFolder
from voxtrace.archive.register import Register
from voxtrace.archive.samples import longest_alone
from voxtrace.archive.vectors import VectorIndex
from voxtrace.archive.verdicts import ScoredVoice, corrected, named_in
from voxtrace.core.errors import VoxtraceWarning
from voxtrace.core.files import stamp
from voxtrace.core.spans import Spans
from voxtrace.embedding.voiceprints import Voiceprints
from voxtrace.scoring import hits
from voxtrace.scoring.decisions import DecisionPolicy
from voxtrace.scoring.system import System

_SHORTLIST = 64  # for each band, at first
_GROWTH = 4
_AT_ONCE = 64  # recordings to a transaction, so that indexing never waits long
_TRIES = 3  # at a shortlist, while an update is replacing its voices


@dataclass(frozen=True)
class Hit:
    """One voice of one file."""

    file: str
    start: float
    """Of its longest stretch in which nobody else speaks."""
    end: float
    llr: float
    """A natural-log likelihood ratio, or a raw score if the archive's model is not calibrated."""
    believed: bool
    turns: tuple[tuple[float, float], ...]
    stamp: tuple[int, int] | None = field(default=None, repr=False, compare=False)
    """The file's size and modification time while it holds this voice."""

    def __bool__(self) -> bool:
        return self.believed


class _Candidate(NamedTuple):
    file: str
    llr: float
    voice: int
    turns: Sequence[Spans]
    """Of every voice in the recording."""
    verdict: bool | None
    """Of the corrections, which overrule the score."""

    def believed(self, needed: float) -> bool:
        return self.llr >= needed if self.verdict is None else self.verdict

    def hit(self, needed: float, stamp: tuple[int, int]) -> Hit:
        start, end = longest_alone(self.turns)[self.voice]
        return Hit(self.file, start, end, self.llr, self.believed(needed), tuple(self.turns[self.voice]), stamp)


@dataclass(frozen=True, eq=False)
class Searcher:
    archive: ArchiveFolder
    index: VectorIndex
    system: System
    generation: int
    """Of the voices that this system made."""
    name: str | None
    """Who is looked for, unless that is a clip."""

    def search(self, query: Voiceprints, policy: DecisionPolicy, top: int | None) -> list[Hit]:
        """The shortlist grows for as long as its far half still leads to a further recording with a believed voice."""
        voices, size = self.archive.voices(), max(_SHORTLIST, 2 * (top or 0))
        scored: dict[int, list[list[_Candidate]]] = {}  # recording → voice → file
        with self.archive.database.reading() as db:
            named = named_in(Register(self.archive.database, db), self.name)
        while True:
            shortlists, homes = self._nearest(query, size)
            scored |= self._scored(query, sorted({*homes.values(), *named} - scored.keys()))
            scores = np.array([copies[0].llr for each in scored.values() for copies in each])
            decides = self.system.calibrated or policy.threshold is not None
            needed = hits.needed(policy, scores, voices) if decides else np.inf
            near = {homes.get(voice) for each in shortlists for voice in each[: size // 2]}
            far = {homes.get(voice, -1) for each in shortlists if len(each) == size for voice in each[size // 2 :]}
            if not any(copies[0].llr >= needed for recording in far - near for copies in scored.get(recording, ())):
                break
            size *= _GROWTH
        found = [hit for each in scored.values() for copies in each for hit in copies if top or hit.believed(needed)]
        found.sort(key=lambda hit: (not hit.believed(needed), -hit.llr, hit.file, hit.voice))
        return self._current(found, needed, top)

    def _nearest(self, query: Voiceprints, size: int) -> tuple[list[list[int]], dict[int, int]]:
        """Each band's shortlist, and the recording of each voice on them."""
        for _ in range(_TRIES):
            shortlists = self.index.nearest(query.compact[0], size)
            homes = self.archive.recordings_of(chain(*shortlists))
            if len(homes) == sum(map(len, shortlists)):
                break
        return shortlists, homes

    def _current(self, found: list[_Candidate], needed: float, top: int | None) -> list[Hit]:
        """The first hits whose files have not changed since they were indexed."""
        stamps: dict[str, tuple[int, int] | None] = {}
        current: list[Hit] = []
        for each in found:
            if len(current) == top:
                break
            if each.file not in stamps:
                stamps[each.file] = self._stamp_if_unchanged(each.file)
            if unchanged := stamps[each.file]:
                current.append(each.hit(needed, unchanged))
        if changed := [file for file, unchanged in stamps.items() if not unchanged]:
            others = f" and {len(changed) - 1:,} more" if len(changed) > 1 else ""
            message = f"{changed[0]}{others}: changed since being indexed, and so left out"
            warnings.warn(VoxtraceWarning(message, "changed_since_indexed"), stacklevel=2)
        return current

    def _stamp_if_unchanged(self, file: str) -> tuple[int, int] | None:
        """A missing file counts as unchanged, since its drive may not be mounted. So does one that was only touched."""
        indexed, now = self.archive.files(file).get(file), stamp(file)
        if indexed is None or now is None or now == indexed:
            return indexed
        if now[0] != indexed.size:
            return None
        try:
            with Path(file).open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").digest()
        except OSError:
            return None
        return now if file in self.archive.copies([digest])[digest] else None

    def _scored(self, query: Voiceprints, recordings: list[int]) -> Iterator[tuple[int, list[list[_Candidate]]]]:
        """Every voice of each recording, since one person may have been heard as two."""
        for at in range(0, len(recordings), _AT_ONCE):
            if not (found := self.archive.heard(recordings[at : at + _AT_ONCE], self.generation, self.system.layout)):
                continue
            llrs = self.system.scores_in_each(query, [heard.prints for _, _, heard in found])
            with self.archive.database.reading() as db:
                register = Register(self.archive.database, db)
                speakers = [
                    corrected(register, recording, list(map(ScoredVoice, heard.turns, own.tolist())), self.name)
                    for (recording, _, heard), (own,) in zip(found, llrs, strict=True)
                ]
            for (recording, files, _), voices in zip(found, speakers, strict=True):
                yield recording, _candidates(files, voices)


def _candidates(files: Sequence[str], speakers: Sequence[ScoredVoice]) -> list[list[_Candidate]]:
    turns = [each.turns for each in speakers]
    return [
        [_Candidate(file, each.llr, voice, turns, each.verdict) for file in files]
        for voice, each in enumerate(speakers)
        if each.llr is not None
    ]
