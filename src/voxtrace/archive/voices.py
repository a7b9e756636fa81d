"""The people of an archive: who they are, and correcting that."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from voxtrace.archive import corrections, forgetting, recordings
from voxtrace.archive.catalogue import ArchiveFolder, ModelCopy
from voxtrace.archive.corrections import NOBODY, Entry
from voxtrace.archive.enrolments import Enrolments
from voxtrace.archive.linking import Linker
from voxtrace.archive.people import VOICE_ID, Correction, Person, Suggestion, TalkTime
from voxtrace.archive.register import Register
from voxtrace.archive.roll import Roll
from voxtrace.archive.suggestions import suggestions
from voxtrace.archive.vectors import VectorIndex
from voxtrace.audio.recording import OVERRUN
from voxtrace.core.errors import AudioError, UsageError, VoxtraceWarning
from voxtrace.core.files import PathLike
from voxtrace.core.spans import intersection
from voxtrace.core.timeline import Timeline
from voxtrace.gallery.cache import VoiceprintCache
from voxtrace.gallery.gallery import Gallery
from voxtrace.gallery.names import speaker_name
from voxtrace.gallery.tables import GalleryFile
from voxtrace.models.extractor import Extractor
from voxtrace.models.model import Model
from voxtrace.runtime.workers import Workers
from voxtrace.scoring import enrolled
from voxtrace.store.database import UnwritableError

_AT_ONCE = 200  # suggestions
_TRIES = 5  # at a moment when every voice is linked, while another process is adding more


class Voices:
    """`Archive.voices`. Each call sees the archive and the gallery as they are then. A change is on disk at once.

    `who` is a lasting id, such as "voice-12", or a name. `file` is a path or an `IndexedRecording`.
    """

    def __init__(
        self,
        archive: ArchiveFolder,
        index: VectorIndex,
        in_use: Callable[[], tuple[ModelCopy, Model]],
        gallery: Gallery,
        workers: Workers,
    ) -> None:
        self._archive, self._index, self._in_use, self._gallery = archive, index, in_use, gallery
        self._workers, self._enrolments = replace(workers, scheduler=None), Enrolments(archive, gallery)

    def people(self, file: PathLike | None = None, top: int | None = None) -> list[Person]:
        """All or the `top` few, the most talkative first. With a `file`, those in it, with their time and sample."""
        if top is not None and top < 1:
            raise UsageError(f"the number of people must be at least 1, not {top}")
        digest = None if file is None else self._digest(file)
        with self._roll() as roll:
            row = None if digest is None else recordings.require(roll.register.db, digest)[0]
            return list(roll.people(roll.register.appearances(recording=row), top).values())

    def person(self, who: str) -> Person:
        with self._roll() as roll:
            return roll.person(roll.one(who))

    def talk_times(self, who: str | None = None) -> list[TalkTime]:
        """A row for each person and recording."""
        with self._roll() as roll:
            people = [None] if who is None else roll.require(who)
            return roll.talk_times([each for person in people for each in roll.register.appearances(person)])

    def timeline(self, file: PathLike) -> Timeline:
        """Who speaks when in an indexed file, with no new analysis."""
        digest = self._digest(file)
        with self._roll() as roll:
            row, recording = recordings.require(roll.register.db, digest)
            return roll.timeline(row, os.fspath(file), recording.seconds)

    def timelines(self, who: str) -> list[Timeline]:
        """Of the recordings in which someone speaks, by file. One that is missing or changed gets a warning instead."""
        with self._roll() as roll:
            rows = [each.recording for person in roll.require(who) for each in roll.register.appearances(person)]
            found = {each: roll.timeline(row, each.file, each.seconds) for row, each in roll.recordings(rows).items()}
        timelines = []
        for recording, timeline in found.items():
            try:
                timelines.append(replace(timeline, file=recordings.unchanged_file(self._archive, recording)))
            except AudioError as error:
                warnings.warn(f"{error}, so it is left out", VoxtraceWarning, stacklevel=2)
        return sorted(timelines, key=lambda timeline: timeline.file)

    def suggestions(self, who: str | None = None, top: int = 20) -> list[Suggestion]:
        """People who were not linked but may be one, the likeliest first; or those who may be `who`."""
        if top < 1:
            raise UsageError(f"the number of suggestions must be at least 1, not {top}")
        with self._roll() as roll:
            near = suggestions(roll.register, roll.system, None if who is None else roll.one(who), top)
            people = {person: roll.person(person) for person in {person for each in near for person in each[:2]}}
            return [Suggestion(people[each.first], people[each.second], each.llr, each.believed) for each in near]

    def name(self, who: str, name: str, *, enroll: bool = True) -> Correction:
        """Name or rename someone, and enrol them from their cleanest speech. People who are given one name are one."""
        name = _new_name(name)
        with self._roll(writing=True) as roll:
            correction = _say(roll, Entry("name", person := roll.one(who), name=name))
        self._enrolments.mend()
        if enroll:
            self._enrolments.add(person)
        return correction

    def merge(self, who: str, other: str) -> Correction:
        """Say that two people are one. The id is `who`'s, and so is the name if they were given one."""
        with self._roll(writing=True) as roll:
            kept, gone = roll.one(who), roll.one(other)
            if kept == gone:
                raise UsageError(f"{who} and {other} are one person already")
            correction = _say(roll, Entry("merge", kept, (gone,)))
        self._enrolments.mend()
        return correction

    def merge_believed(self) -> list[Correction]:
        """Merge those whom linking would join if they were new, as it may after more files or with a better model."""
        made: list[Correction] = []
        while believed := [each for each in self.suggestions(top=_AT_ONCE) if each.believed]:
            merged: set[str] = set()  # their other pairs must be weighed again
            for pair in believed:
                if merged.isdisjoint(voices := (pair.first.voice, pair.second.voice)):
                    made.append(self.merge(*voices))
                    merged.update(voices)
        return made

    def detach(self, who: str, file: PathLike) -> Correction:
        """Say that someone is not in a recording. What was theirs there goes to a new person."""
        digest = self._digest(file)
        with self._roll(writing=True) as roll:
            row, _ = recordings.require(roll.register.db, digest)
            people = _speaking(roll, who, row, file)
            entry = Entry("detach", roll.register.new_person(), _aliases(roll, people), roll.name(people[0]), digest)
            correction = _say(roll, entry)
        self._enrolments.mend(digest)
        return correction

    def assign(
        self, who: str, file: PathLike, start: float, end: float, *, instead_of: str | None = None
    ) -> Correction:
        """Give a span to someone alone, or only what `instead_of` says in it. A new name makes a new person."""
        digest = self._digest(file)
        with self._roll(writing=True) as roll:
            row, recording = recordings.require(roll.register.db, digest)
            if not (0 <= start < min(end, recording.seconds) and end <= recording.seconds + OVERRUN):
                raise UsageError(
                    f"{os.fspath(file)}: {start:g} s to {end:g} s is not a span of its {recording.seconds:.2f} s"
                )
            spans, others = [(float(start), min(float(end), recording.seconds))], []
            if instead_of is not None:
                others, turns = _speaking(roll, instead_of, row, file), roll.register.turns(row)
                if not any(intersection(turns[other], spans) for other in others):
                    raise UsageError(f"{os.fspath(file)}: {instead_of} says nothing from {start:g} s to {end:g} s")
            known = roll.first(who)
            person, name = (known, None) if known else (roll.register.new_person(), _new_name(who))
            correction = _say(roll, Entry("assign", person, _aliases(roll, others), name, digest, spans))
        self._enrolments.mend(digest)
        return correction

    def corrections(self) -> list[Correction]:
        """Those that can be undone, the latest first."""
        with self._roll() as roll:
            return list(map(roll.correction, _undoable(roll)))

    def undo(self, correction: int | None = None) -> Correction:
        """Take back the latest correction, or the one with this id. Undoing a name withdraws the clips it enrolled."""
        with self._roll(writing=True) as roll:
            if not (entry := next((each for each in _undoable(roll) if correction in (None, each.id)), None)):
                raise UsageError(
                    "there is nothing to undo" if correction is None else f"no correction {correction}", "no_such"
                )
            roll.register.db.execute("DELETE FROM corrections WHERE id = ?", (entry.id,))
            undone = roll.correction(entry)
        self._enrolments.mend()
        return undone

    def forget(self, who: str) -> list[Person]:
        """Erase someone's voiceprints and name, for good; by name, those of everyone who has it. The gallery stays."""
        with self._roll(writing=True) as roll:
            people = {person: roll.person(person) for person in roll.require(who)}
            forgetting.forget(roll.register, people, [each.speaker for each in people.values() if each.speaker])
            self._index.sweep(roll.register.db)
        try:
            self._archive.database.scrub()
            self._index.update()
        except UnwritableError as error:
            warnings.warn(f"{error}; fragments of what was erased may stay until the next erasure", VoxtraceWarning, 2)
        return list(people.values())

    def link(self) -> None:
        """Link the voices that are waiting to be. Indexing does this, and so does every other method here."""
        copy, model = self._in_use()
        Linker(self._archive, self._index, model.require_system(), copy.generation, self._workers).run()

    @contextmanager
    def _roll(self, writing: bool = False) -> Iterator[Roll]:
        """One transaction, with the model and the gallery that go with it."""
        database, gallery = self._archive.database, GalleryFile(self._gallery)
        for tries in count(1):
            copy, model = self._in_use()
            self.link()
            speakers = enrolled.NOBODY
            if gallery.names():
                speakers = VoiceprintCache(gallery, Extractor.of(model), self._workers).enrolled()
            with database.writing() if writing else database.reading() as db:
                register = Register(database, db)
                if register.generation == copy.generation and (tries >= _TRIES or not register.waiting):
                    yield Roll(register, model.require_system(), speakers)
                    return

    def _digest(self, file: PathLike) -> bytes:
        self._in_use()  # it refuses what is not a sound archive
        return recordings.digest_of(self._archive, file)


def _new_name(typed: str) -> str:
    if VOICE_ID.fullmatch(name := speaker_name(typed)):
        raise UsageError(f"{name!r} can't be a name: it is an id")
    return name


def _say(roll: Roll, entry: Entry) -> Correction:
    return roll.correction(corrections.write(roll.register.db, entry))


def _speaking(roll: Roll, who: str, recording: int, file: PathLike) -> list[int]:
    if not (people := roll.find(who, recording)):
        roll.require(who)
        raise UsageError(f"{os.fspath(file)}: {who} is not in it")
    return people


def _aliases(roll: Roll, people: list[int]) -> tuple[int, ...]:
    return tuple(alias for person in people for alias in roll.register.said.aliases(person))


def _undoable(roll: Roll) -> Iterator[Entry]:
    """The latest first. What concerns a forgotten person stays, since their voice can't come back."""
    said = roll.register.said
    for entry in reversed(said.entries):
        if entry.kind != "erased" and NOBODY not in map(said.person, (entry.person, *entry.others)):
            yield entry
