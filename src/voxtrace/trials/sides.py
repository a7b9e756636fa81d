"""The two sides of a list's trials, made in batches so that each file is decoded once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain, islice
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

from voxtrace.audio import Recording
from voxtrace.core.errors import AudioError
from voxtrace.models.extractor import Extractor, speech_in

_AT_ONCE = 64  # sides whose statistics wait to become voiceprints


class Source(NamedTuple):
    path: Path
    channel: int
    """From 1, or 0 for their mix."""


@dataclass
class Side:
    """Some files of one speaker, and the numbers of the ids that stand for them."""

    files: tuple[Source, ...]
    enrols: list[int] = field(default_factory=list)
    tests: list[int] = field(default_factory=list)


@dataclass
class Made:
    enrolled: list[tuple[list[int], bytes]] = field(default_factory=list)
    """Each voiceprint, after the numbers of the enrolment ids that stand for it."""
    tests: list[tuple[list[int], Any]] = field(default_factory=list)
    """Batches of the scorer's tests, each after the number of every test's id."""
    voices: dict[Source, int] = field(default_factory=dict)
    """How many each file holds, if that was heard."""
    errors: dict[Source, AudioError] = field(default_factory=dict)


def batches(sides: Sequence[Side], size: int) -> Iterator[list[Side]]:
    """About `size` sides at a time, keeping together those that share a file."""
    users = defaultdict(list)
    for side in sides:
        for file in side.files:
            users[file].append(side)
    batch: list[Side] = []
    placed = set()
    for first in sides:
        waiting = [first]
        while waiting:
            if (side := waiting.pop()).files not in placed:
                placed.add(side.files)
                batch.append(side)
                waiting += [other for file in side.files for other in users.pop(file, ())]
        if len(batch) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def make(extractor: Extractor, sides: Sequence[Side]) -> Made:
    """A side with a file that can't be used is left out."""
    made, scorer = Made(), extractor.scorer
    heard = _heard(extractor, sides, made)
    if extractor.pipeline:
        pooled = ((side, reduce(add, stats)) for side, stats in heard)
        while some := list(islice(pooled, _AT_ONCE)):
            voiceprints = extractor.pipeline.system.voiceprints([stats for _, stats in some])  # they serve both sides
            made.enrolled += zip((side.enrols for side, _ in some), voiceprints.to_bytes(), strict=True)
            rows = [row for row, (side, _) in enumerate(some) for _ in side.tests]
            made.tests.append(([number for side, _ in some for number in side.tests], voiceprints[rows]))
        return made
    probes: dict[int, Any] = {}
    for side, pieces in heard:
        if side.enrols:
            made.enrolled.append((side.enrols, scorer.enrol([chain(*pieces)]).to_bytes()[0]))
        if side.tests:
            probes |= dict.fromkeys(side.tests, scorer.probe(chain(*pieces)))
    made.tests.append((list(probes), scorer.tests(list(probes.values()))))
    return made


def _heard(extractor: Extractor, sides: Sequence[Side], made: Made) -> Iterator[tuple[Side, list[Any]]]:
    """For each file of each side, the speaker's statistics or else the speech. It is kept until its last use."""
    uses = Counter(file for side in sides for file in side.files)
    kept: dict[Source, Any] = {}
    for side in sides:
        for file in side.files:
            if file not in kept and file not in made.errors:
                try:
                    recording = Recording(file.path, channel=file.channel or None)
                    if extractor.pipeline:
                        kept[file], made.voices[file] = extractor.probe(recording)
                    else:
                        kept[file] = list(speech_in(recording))
                except AudioError as error:
                    made.errors[file] = error.with_traceback(None)
        if all(file in kept for file in side.files):
            yield side, [kept[file] for file in side.files]
        uses.subtract(side.files)
        for file in side.files:
            if not uses[file]:
                kept.pop(file, None)
