"""The clips that naming a person puts in the gallery. They are taken out again when a correction makes them wrong."""

import warnings
from dataclasses import dataclass

from voxtrace.archive import recordings
from voxtrace.archive.catalogue import ArchiveFolder
from voxtrace.archive.register import Register
from voxtrace.archive.schema import pack_turns, unpack_turns
from voxtrace.audio.playback import Jumping
from voxtrace.core.errors import AudioError, UsageError, VoxtraceWarning, WrongSpeakerError
from voxtrace.core.spans import Span, cleanest, difference, intersection, length
from voxtrace.gallery.gallery import Gallery

_RECORDINGS, _SECONDS = 4, 120.0  # for one person; several sessions help more than more speech does
_TRIED = 12  # recordings
_STRAY_SECONDS = 0.5  # of someone else, in a clip


@dataclass(frozen=True, eq=False)
class Enrolments:
    archive: ArchiveFolder
    gallery: Gallery

    def add(self, person: int) -> None:
        """Enrol a named person from the recordings in which they speak most. What can't be used gets a warning."""
        with self.archive.database.reading() as db:
            register = Register(self.archive.database, db)
            if not (name := register.said.names.get(person := register.said.person(person))):
                return
            clips = {clip.digest for clip in self.gallery.clips()}
            rows = db.execute("SELECT clip, digest FROM enrolments WHERE name = ?", (name,))
            used = {digest.hex() for clip, digest in rows if clip in clips}
            best = sorted(register.appearances(person), key=lambda each: -each.seconds)[:_TRIED]
            share, sources = _SECONDS / max(1, min(len(best), _RECORDINGS)), []
            for row in (each.recording for each in best):
                recording, turns = recordings.select(db, "id = ?", row)[row], register.turns(row)
                own = turns.pop(person)
                if recording.id not in used and (spans := cleanest(own, turns.values(), share)):
                    sources.append((recording, spans))
        problem: object = "they never speak alone"
        for recording, spans in sources:
            if len(used) >= _RECORDINGS:
                break
            try:
                self._enrol(person, name, recording, spans)
                used.add(recording.id)
            except (AudioError, UsageError) as error:
                problem = error
                if used and isinstance(error, WrongSpeakerError):
                    warnings.warn(VoxtraceWarning(f"{error}, so it is not enrolled", "doubtful_link"), stacklevel=3)
        if not used:
            warnings.warn(f"{name} is named in the archive, but is not enrolled: {problem}", VoxtraceWarning, 3)

    def mend(self, digest: bytes | None = None) -> None:
        """Withdraw the clips, of one recording or of all, that have the wrong name or hold someone else.

        Whoever still has a name is then enrolled anew.
        """
        wrong = {}
        with self.archive.database.reading() as db:
            register = Register(self.archive.database, db)
            query = """SELECT clip, person, name, recordings.id AS home, turns FROM enrolments
                LEFT JOIN recordings USING (digest) WHERE :digest IS NULL OR digest = :digest"""
            for clip, number, name, home, spans in db.execute(query, {"digest": digest}):
                person, turns = register.said.person(number), register.turns(home) if home else {}
                own = turns.pop(person, [])
                others = difference((span for each in turns.values() for span in each), own)
                strays = length(intersection(unpack_turns(spans), others)) > _STRAY_SECONDS
                if strays or register.said.names.get(person) != name:
                    wrong[clip] = person
        if not wrong:
            return
        for held in self.gallery.clips():
            if held.digest in wrong:
                self.gallery.remove(held.speaker, held.id)
        with self.archive.database.writing() as db:
            db.executemany("DELETE FROM enrolments WHERE clip = ?", ((clip,) for clip in wrong))
        for person in set(wrong.values()):
            self.add(person)

    def _enrol(self, person: int, name: str, recording: recordings.IndexedRecording, spans: list[Span]) -> None:
        file = recordings.unchanged_file(self.archive, recording)
        before = self._clips(name)
        self.gallery.enroll_spans(name, Jumping(file), spans)
        added = self._clips(name) - before
        with self.archive.database.writing() as db:
            rows = [(clip, person, name, bytes.fromhex(recording.id), pack_turns(spans)) for clip in added]
            db.executemany("INSERT OR REPLACE INTO enrolments VALUES (?, ?, ?, ?, ?)", rows)

    def _clips(self, name: str) -> set[str]:
        """The digests of those that the gallery has under this name."""
        return {clip.digest for clip in self.gallery.clips(name)} if name in self.gallery.names() else set()
