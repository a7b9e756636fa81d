"""An archive's people as its users know them, within one transaction: by their ids and their names."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from voxtrace.archive import recordings
from voxtrace.archive.corrections import NOBODY, Entry
from voxtrace.archive.people import VOICE_ID, Correction, Person, Sample, TalkTime, voice_id
from voxtrace.archive.recognition import Name, names
from voxtrace.archive.recordings import IndexedRecording
from voxtrace.archive.register import AMONG, Appearance, Register
from voxtrace.core.errors import UsageError, no_such
from voxtrace.core.spans import Span, length, union
from voxtrace.core.timeline import NAMELESS, Timeline, Turn
from voxtrace.gallery.names import speaker_name
from voxtrace.scoring.enrolled import EnrolledSet
from voxtrace.scoring.system import System
from voxtrace.tracking.confidence import with_own_confidence

_SAMPLE_SECONDS = 10.0


@dataclass(frozen=True, eq=False)
class Roll:
    register: Register
    system: System
    enrolled: EnrolledSet

    def names(self, people: Iterable[int]) -> dict[int, Name]:
        return names(self.register, self.system, self.enrolled, people)

    def name(self, person: int) -> str | None:
        return next((name.speaker for name in self.names([person]).values()), None)

    def find(self, who: str, recording: int | None = None) -> list[int]:
        """Who has this id or name: first whoever was given it, and then those who match it, the most talkative first.

        With a `recording`, only those who speak in it.
        """
        said = self.register.said
        if match := VOICE_ID.fullmatch(who.strip()):
            person = said.person(int(match[1]))
            if person not in said.names and not self.register.appearances(person):
                raise UsageError(f"the archive has no {match[0]}", "no_such_voice")
            return [person] if recording is None or person in self.register.turns(recording) else []
        name = speaker_name(who)
        if name not in self.enrolled.names and recording is None:
            return [said.named[name]] if name in said.named else []
        people = list(_by_person(self.register.appearances(recording=recording)))
        given = [said.named[name]] if name in said.named and recording is None else []
        known = names(self.register, self.system, self.enrolled, people, only=name)
        return list(dict.fromkeys(given + [each for each in people if each in known]))

    def require(self, who: str) -> list[int]:
        if people := self.find(who):
            return people
        if (name := speaker_name(who)) in self.enrolled.names:
            raise UsageError(f"{name} is enrolled, but is not recognised in the archive", "not_recognised")
        raise no_such("person", name, [*self.register.said.named, *self.enrolled.names])

    def first(self, who: str) -> int | None:
        """Of `find`, without listening for others of that name if someone was given it."""
        return self.register.said.named.get(who) or next(iter(self.find(who)), None)

    def one(self, who: str) -> int:
        return self.first(who) or self.require(who)[0]

    def people(self, appearances: Sequence[Appearance], top: int | None = None) -> dict[int, Person]:
        """The most talkative first."""
        by_person = dict(islice(_by_person(appearances).items(), top))
        best = {person: max(own, key=_worth_hearing) for person, own in by_person.items()}
        known, homes, people = self.names(by_person), self.recordings(each.recording for each in best.values()), {}
        for person, own in by_person.items():
            (start, end), home = best[person].sample, homes[best[person].recording]
            sample = Sample(home.file, home.id, start, min(end, round(start + _SAMPLE_SECONDS, 3)))
            speaker = known[person].speaker if person in known else None
            people[person] = Person(voice_id(person), speaker, round(_seconds(own), 3), len(own), sample)
        return people

    def person(self, person: int) -> Person:
        absent = Person(voice_id(person), self.register.said.names.get(person), 0.0, 0, None)
        return self.people(self.register.appearances(person)).get(person, absent)

    def talk_times(self, appearances: Sequence[Appearance]) -> list[TalkTime]:
        """By person, the most talkative first, and then by file."""
        by_person = _by_person(appearances)
        known, homes, rows = self.names(by_person), self.recordings(each.recording for each in appearances), []
        for person, own in by_person.items():
            speaker = known[person].speaker if person in known else None
            places = sorted((homes[each.recording].file, homes[each.recording].id, each.seconds) for each in own)
            rows += [TalkTime(voice_id(person), speaker, file, id, round(seconds, 3)) for file, id, seconds in places]
        return rows

    def timeline(self, recording: int, file: str, seconds: float) -> Timeline:
        turns = self.register.turns(recording)
        known, labels = self.names(turns.keys() - {NOBODY}), {}
        by_label: dict[str, list[Span]] = defaultdict(list)
        for person, spans in sorted(turns.items(), key=lambda item: length(item[1])):
            name = known.get(person)
            label = name.speaker if name else NAMELESS if person == NOBODY else voice_id(person)
            labels[label] = name is not None, name.llr if name else None
            by_label[label] += spans
        united = (Turn(*span, label, *labels[label]) for label, spans in by_label.items() for span in union(spans))
        in_order = sorted(united, key=lambda turn: (turn.start, turn.end))
        if self.system.calibrated:
            in_order = with_own_confidence(in_order)
        return Timeline(file, seconds, tuple(in_order), self.system.calibrated)

    def recordings(self, rows: Iterable[int]) -> dict[int, IndexedRecording]:
        return recordings.select(self.register.db, f"id {AMONG}", json.dumps(list(set(rows))))

    def correction(self, entry: Entry) -> Correction:
        assert entry.id is not None
        assert entry.kind != "forget" and entry.kind != "erased"
        person, other = voice_id(entry.person), next(map(voice_id, entry.others), None)
        if entry.kind == "detach" and other:
            person, other = other, person
        homes = recordings.select(self.register.db, "digest = ?", entry.digest).values()
        speaker = entry.name
        if entry.kind in ("merge", "assign"):
            speaker = speaker or self.register.said.names.get(self.register.said.person(entry.person))
        span = entry.spans[0] if entry.spans else (None, None)
        return Correction(
            entry.id, entry.kind, person, other, speaker, next((each.file for each in homes), None), *span
        )


def _by_person(appearances: Iterable[Appearance]) -> dict[int, list[Appearance]]:
    """The most talkative first."""
    grouped = defaultdict(list)
    for appearance in appearances:
        grouped[appearance.person].append(appearance)
    return dict(sorted(grouped.items(), key=lambda item: (-_seconds(item[1]), item[0])))


def _worth_hearing(appearance: Appearance) -> tuple[float, float]:
    return min(length([appearance.sample]), _SAMPLE_SECONDS), appearance.seconds


def _seconds(appearances: Collection[Appearance]) -> float:
    return sum(each.seconds for each in appearances)
