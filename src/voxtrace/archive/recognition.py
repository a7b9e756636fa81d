"""The names of an archive's people: those that they were given, or else those of the enrolled speakers they match."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxtrace.archive.register import Register, Voice
from voxtrace.archive.suggestions import needed_to_join
from voxtrace.core.lists import batches
from voxtrace.embedding.voiceprints import Voiceprints
from voxtrace.scoring import hits, linking
from voxtrace.scoring.decisions import Decision, DecisionPolicy, Identifier
from voxtrace.scoring.enrolled import EnrolledSet
from voxtrace.scoring.system import System

_AT_ONCE = 128  # people
_POOLED_AT_ONCE = 16  # they are scored against each other's candidates, since a call costs more than some wasted pairs


class Name(NamedTuple):
    speaker: str
    llr: float | None = None
    """Against the enrolled speaker, unless the name was given."""


def names(
    register: Register, system: System, enrolled: EnrolledSet, people: Iterable[int], only: str | None = None
) -> dict[int, Name]:
    """For those who have one, or who have `only` that one. Each depends on that person alone."""
    given = {person: register.said.names.get(person) for person in people}
    found = {person: Name(name) for person, name in given.items() if name}
    if enrolled.names and system.calibrated and only in (None, *enrolled.names):
        listener, unnamed = _Listener(register, system, enrolled), sorted(given.keys() - found.keys())
        if only is not None:
            unnamed = [person for some in batches(unnamed, _AT_ONCE) for person in listener.anything_like(only, some)]
        for some in batches(unnamed, _AT_ONCE):
            found |= listener.recognised(some)
    return {person: name for person, name in found.items() if only in (None, name.speaker)}


class _Listener:
    def __init__(self, register: Register, system: System, enrolled: EnrolledSet) -> None:
        self._register, self._system, self._enrolled = register, system, enrolled
        self._identifier = Identifier(system, enrolled, DecisionPolicy())
        self._row_of = {name: row for row, name in enumerate(enrolled.names)}

    def anything_like(self, name: str, people: Sequence[int]) -> list[int]:
        """Those with a voice that is likelier this speaker's than not. No others could be given the name."""
        voices = {voice: person for person in people for voice in self._register.representatives(person)}
        speaker = self._enrolled.voiceprints(np.array([self._row_of[name]]))
        llrs = self._system.scores(speaker, self._voiceprints(list(voices)))[0]
        return sorted({person for person, llr in zip(voices.values(), llrs, strict=True) if llr > 0})

    def recognised(self, people: Sequence[int]) -> dict[int, Name]:
        """A person's longest voice picks the candidates, and the voices that stand for them decide together."""
        voices = {person: own for person in people if (own := self._register.representatives(person))}
        alone = self._identifier.decide_tests(self._voiceprints([own[0] for own in voices.values()]))
        decisions = {person: each for person, each in zip(voices, alone, strict=True) if each.candidates[0].score > 0}
        for some in batches([person for person in decisions if len(voices[person]) > 1], _POOLED_AT_ONCE):
            decisions.update(zip(some, self._pooled([(voices[each], decisions[each]) for each in some]), strict=True))
        register, found = self._register, {}
        for person, decision in decisions.items():
            name, llr = decision.speaker, decision.candidates[0].score
            if name and name not in register.said.denied(person) and llr >= _needed(register, person, name):
                found[person] = Name(name, llr)
        return found

    def _pooled(self, people: Sequence[tuple[Sequence[Voice], Decision]]) -> Iterator[Decision]:
        """Each person's voices, against the candidates of an earlier decision."""
        shortlists = [np.sort([self._row_of[each.speaker] for each in alone.candidates]) for _, alone in people]
        rows, first = np.unique(np.concatenate(shortlists)), 0
        prints = self._voiceprints([voice for own, _ in people for voice in own])
        llrs = self._system.scores(self._enrolled.voiceprints(rows), prints)
        for (voices, _), shortlist in zip(people, shortlists, strict=True):
            own = slice(first, first := first + len(voices))
            seconds = prints[own].seconds
            pooled = np.average(llrs[rows.searchsorted(shortlist), own], axis=1, weights=linking.weights(seconds))
            yield self._identifier.decision(shortlist, pooled, float(seconds.sum()))

    def _voiceprints(self, voices: Sequence[Voice]) -> Voiceprints:
        return self._register.voiceprints([voice.id for voice in voices], self._system.layout)


def _needed(register: Register, person: int, name: str) -> float:
    """As much as a search of the archive needs; or if someone here was given the name, as a link to them."""
    if (holder := register.said.named.get(name)) is None:
        return float(hits.prior_nats(register.count(person), register.size))
    return needed_to_join(register, person, holder, register.size)
