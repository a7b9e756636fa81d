"""The gallery file: each speaker's enrolment speech, and a cache of the voiceprints made from it."""

import io
import json
import os
import secrets
import sqlite3
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxtrace.audio import RATE
from voxtrace.core.errors import StoreError, UsageError, VoxtraceWarning, no_such
from voxtrace.core.files import Kind, PathLike, replacing
from voxtrace.gallery.names import speaker_name
from voxtrace.store.database import Database, Schema, UnwritableError

# Paths are kept as bytes, since a file's name need not be valid text. A speaker's revision is drawn afresh at each
# change to their clips, so it can't come round again, even if the speaker is removed and enrolled once more.
SCHEMA = Schema(
    "gallery",
    application_id=int.from_bytes(b"VoxG"),
    version=1,
    statements=(
        "CREATE TABLE gallery (id INTEGER PRIMARY KEY CHECK (id = 1), model BLOB)",
        "CREATE TABLE speakers (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL UNIQUE)",
        """CREATE TABLE clips (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
            source BLOB NOT NULL, seconds REAL NOT NULL, digest TEXT NOT NULL, flac BLOB NOT NULL,
            UNIQUE (speaker, digest))""",
        """CREATE TABLE voiceprints (
            speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
            key TEXT NOT NULL, checksum INTEGER NOT NULL, voiceprint BLOB NOT NULL,
            UNIQUE (speaker, key))""",
    ),
    types={
        "model": bytes | None,
        "id": int,
        "name": str,
        "revision": int,
        "source": bytes,
        "seconds": float,
        "digest": str,
        "flac": bytes,
    },
)
_EXPORT = Kind("a gallery", (".db", ".sqlite", ".sqlite3", ""))

Pcm = NDArray[np.int16]
_Row = tuple[str, bytes, float, str, bytes]  # name, source, seconds, digest, FLAC


@dataclass(frozen=True, eq=False)
class NewClip:
    speaker: str
    source: str
    seconds: float
    digest: str
    samples: Pcm


@dataclass(frozen=True)
class Clip:
    id: int
    speaker: str
    source: str
    seconds: float
    digest: str


@dataclass(frozen=True, eq=False)
class StoredSpeech:
    """All of a speaker's clips at one moment, oldest first. `revision` identifies that moment."""

    speaker: str
    revision: int
    samples: tuple[Pcm, ...]


class _Copy(NamedTuple):
    """One speaker, on their way to another gallery."""

    name: str
    clips: list[_Row]
    voiceprints: list[tuple[str, int, bytes]]
    """Key, checksum and voiceprint."""


class GalleryFile:
    """Each method is one transaction. Only `add`, `adding`, `import_from` and `set_model` create the file."""

    def __init__(self, path: PathLike) -> None:
        if os.fspath(path) == ":memory:":
            raise UsageError("a gallery is always a file, and can't be kept in memory: give it a temporary folder")
        self._database = Database(path, SCHEMA)
        self.name, self.path = self._database.name, self._database.path

    @property
    def exists(self) -> bool:
        """Whether anything was ever stored. A first write that was killed leaves a file, but no gallery."""
        with self._database.reading() as db:
            return db.execute("SELECT 1 FROM gallery").fetchone() is not None

    @property
    def model(self) -> str | None:
        """The reference to the gallery's model. None means the default."""
        with self._database.reading() as db:
            (model,) = db.execute("SELECT model FROM gallery").fetchone() or (None,)
        return None if model is None else os.fsdecode(model)

    @property
    def revision(self) -> object:
        """It differs whenever the speakers, their names or their speech do."""
        with self._database.reading() as db:
            return db.execute("SELECT group_concat(revision || ' ' || name, char(10)) FROM speakers").fetchone()

    def set_model(self, model: str | None) -> None:
        with self._database.writing() as db:
            db.execute("INSERT OR REPLACE INTO gallery VALUES (1, ?)", (model and os.fsencode(model),))

    def names(self) -> list[str]:
        with self._database.reading() as db:
            return _names(db)

    def clips(self, speaker: str | None = None) -> list[Clip]:
        """What is stored for one speaker or for all, by name and then oldest first."""
        with self._database.reading() as db:
            return _clips(db) if speaker is None else _clips(db, "WHERE speaker = ?", _speaker_id(db, speaker))

    def owners(self) -> dict[str, list[str]]:
        """For each clip's digest, the speakers who have it."""
        owners: dict[str, list[str]] = {}
        with self._database.reading() as db:
            for digest, name in db.execute("SELECT digest, name FROM clips JOIN speakers ON speakers.id = speaker"):
                owners.setdefault(digest, []).append(name)
        return owners

    def speech(self, speaker: str) -> StoredSpeech:
        with self._database.reading() as db:
            number = _speaker_id(db, speaker)
            rows = db.execute(
                "SELECT name, revision, flac FROM clips JOIN speakers ON speakers.id = speaker "
                "WHERE speaker = ? ORDER BY clips.id",
                (number,),
            ).fetchall()
        if not rows:
            raise self._database.damaged(f"the clips of {speaker!r} are missing")
        name, revision, _ = rows[0]
        return StoredSpeech(name, revision, tuple(self._decompress(flac, name) for _, _, flac in rows))

    def add(self, clips: Iterable[NewClip], model: str | None = None) -> list[int | None]:
        """Store all the clips or none. Returns their ids, with None for a digest that its speaker already has.

        `model` becomes the gallery's model only if this call creates the gallery.
        """
        rows = list(map(_row, clips))
        if not rows:
            return []
        with self._database.writing() as db:
            return _insert(db, rows, model)

    @contextmanager
    def adding(
        self, model: str | None = None
    ) -> Iterator[tuple[Callable[[str], list[Clip]], Callable[[NewClip], object]]]:
        """One transaction in which to list a speaker's clips and add one: for additions that depend on them."""
        with self._database.writing() as db:
            yield lambda name: _clips(db, "WHERE name = ?", name), lambda clip: _insert(db, [_row(clip)], model)

    def voiceprints(self, key: str, speakers: Iterable[str] | None = None) -> dict[str, bytes | None]:
        """Some or all speakers' cached voiceprints, in order of name. None where one has still to be made."""
        where = "" if speakers is None else "WHERE name IN (SELECT value FROM json_each(:names))"
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT name, checksum, CAST(voiceprint AS BLOB) FROM speakers "
                f"LEFT JOIN voiceprints ON speaker = id AND key = :key {where} ORDER BY name",
                {"key": key, "names": json.dumps(list(speakers or ()))},
            )
            return {name: blob if _sound(checksum, blob) else None for name, checksum, blob in rows}

    def uncached(self, key: str) -> set[str]:
        """The speakers who have no voiceprint under this key."""
        query = "SELECT name FROM speakers WHERE NOT EXISTS (SELECT 1 FROM voiceprints WHERE speaker = id AND key = ?)"
        with self._database.reading() as db:
            return {name for (name,) in db.execute(query, (key,))}

    def cache_voiceprints(self, key: str, by_revision: Mapping[int, bytes]) -> int:
        """Keep voiceprints, each under the revision of the speech it was made from. Returns how many were kept.

        One whose speaker has changed since is dropped. So are all if the gallery can't be written: it is only a cache.
        """
        rows = [(key, zlib.crc32(blob), blob, revision) for revision, blob in by_revision.items()]
        if not rows or not self.exists:
            return 0
        try:
            with self._database.writing() as db:
                insert = "INSERT OR REPLACE INTO voiceprints SELECT id, ?, ?, ? FROM speakers WHERE revision = ?"
                return db.executemany(insert, rows).rowcount
        except UnwritableError:
            return 0

    def rename(self, speaker: str, new_name: str) -> None:
        name = speaker_name(new_name)
        self._require()
        with self._database.writing() as db:
            number = _speaker_id(db, speaker)
            if db.execute("SELECT 1 FROM speakers WHERE name = ? AND id != ?", (name, number)).fetchone():
                raise UsageError(f"there is already a speaker named {name!r}")
            db.execute("UPDATE speakers SET name = ? WHERE id = ?", (name, number))

    def merge(self, speaker: str, other: str) -> None:
        self._require()
        with self._database.writing() as db:
            kept, gone = _speaker_id(db, speaker), _speaker_id(db, other)
            if kept == gone:
                raise UsageError(f"{speaker!r} can't be merged with themselves")
            _move(db, _clip_ids(db, other), gone, kept)

    def move(self, speaker: str, clip: int, to: str) -> None:
        """A speaker goes with their last clip."""
        self._require()
        with self._database.writing() as db:
            source, target = _speaker_id(db, speaker), _new_or_known(db, speaker_name(to))
            _clip_ids(db, speaker, clip)
            if source == target:
                raise UsageError(f"clip {clip} belongs to {speaker!r} already")
            _move(db, [clip], source, target)

    def remove(self, speaker: str, clip: int | None = None) -> None:
        """Erase a speaker, or one of their clips by its id. A speaker goes with their last clip."""
        self._require()
        with self._database.writing() as db:
            number, clips = _speaker_id(db, speaker), _clip_ids(db, speaker, clip)
            if clip is None or clips == [clip]:
                db.execute("DELETE FROM speakers WHERE id = ?", (number,))
            else:
                db.execute("DELETE FROM clips WHERE id = ?", (clip,))
                _revise(db, number)
        try:
            self._database.scrub()
        except UnwritableError as error:
            warnings.warn(f"{error}; fragments of what was removed may stay until the next removal", VoxtraceWarning, 2)

    def export(self, path: PathLike, speakers: Iterable[str] | None = None) -> list[str]:
        """Copy some speakers, or all, to a new gallery file. Returns their names."""
        self._require()
        if os.path.lexists(path):
            raise StoreError(f"{os.fspath(path)}: it already exists; export writes a new file")
        _EXPORT.check(path)
        model = self.model
        with replacing(path) as scratch, Database(scratch, SCHEMA, os.fspath(path)).writing() as db:
            _insert_speakers(db, self._copies(speakers), model)
            return _names(db)

    def import_from(self, path: PathLike, model: str | None = None) -> dict[str, int]:
        """Add the clips of another gallery that this one lacks. Returns how many were new for each of its speakers.

        Speakers of the same name are merged. The other's model is not taken; `model` is as for `add`.
        """
        other = GalleryFile(path)
        other._require()
        with self._database.writing() as db:
            return _insert_speakers(db, other._copies(None), model)

    def _require(self) -> None:
        if not self.exists:
            raise StoreError(f"{self.name}: there is no gallery here")

    def _copies(self, speakers: Iterable[str] | None) -> Iterator[_Copy]:
        """Each is checked first, so that damage doesn't spread."""
        query = "SELECT name, source, seconds, digest, flac FROM clips JOIN speakers ON speakers.id = speaker"
        cached = "SELECT key, checksum, CAST(voiceprint AS BLOB) FROM voiceprints WHERE speaker = ?"
        with self._database.reading() as db:
            for number in [_speaker_id(db, name) for name in (_names(db) if speakers is None else speakers)]:
                if clips := db.execute(f"{query} WHERE speaker = ? ORDER BY clips.id", (number,)).fetchall():
                    for name, *_, flac in clips:
                        self._decompress(flac, name)
                    yield _Copy(name, clips, [row for row in db.execute(cached, (number,)) if _sound(*row[1:])])

    def _decompress(self, flac: bytes, speaker: str) -> Pcm:
        import soundfile

        with suppress(soundfile.LibsndfileError), soundfile.SoundFile(io.BytesIO(flac)) as sound:
            # In blocks, since a damaged header could ask for any amount of memory.
            blocks = [sound.read(1 << 20, "int16")]
            while len(blocks[-1]):
                blocks.append(sound.read(1 << 20, "int16"))
            samples: Pcm = np.concatenate(blocks)
            if samples.shape == (sound.frames,) and sound.samplerate == RATE:
                return samples
        raise self._database.damaged(f"a clip of {speaker!r} can't be decoded")


def _row(clip: NewClip) -> _Row:
    return speaker_name(clip.speaker), os.fsencode(clip.source), float(clip.seconds), clip.digest, _compress(clip)


def _clips(db: sqlite3.Connection, where: str = "", *values: object) -> list[Clip]:
    query = "SELECT clips.id, name, source, seconds, digest FROM clips JOIN speakers ON speakers.id = speaker"
    rows = db.execute(f"{query} {where} ORDER BY name, clips.id", values).fetchall()
    return [Clip(number, name, os.fsdecode(source), *rest) for number, name, source, *rest in rows]


def _compress(clip: NewClip) -> bytes:
    import soundfile

    if clip.samples.dtype != np.int16 or clip.samples.ndim != 1 or not len(clip.samples):
        raise ValueError("a clip must be a one-dimensional int16 array with at least one sample")
    file = io.BytesIO()
    soundfile.write(file, clip.samples, RATE, "PCM_16", format="FLAC")
    return file.getvalue()


def _sound(checksum: object, voiceprint: bytes | None) -> bool:
    return bool(voiceprint and zlib.crc32(voiceprint) == checksum)


def _names(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM speakers ORDER BY name")]


def _speaker_id(db: sqlite3.Connection, typed: str) -> int:
    name = speaker_name(typed)
    if not (row := db.execute("SELECT id FROM speakers WHERE name = ?", (name,)).fetchone()):
        raise no_such("speaker", name, _names(db))
    return int(row[0])


def _new_or_known(db: sqlite3.Connection, name: str) -> int:
    db.execute("INSERT OR IGNORE INTO speakers VALUES (NULL, ?, ?)", (name, secrets.randbits(63)))
    return _speaker_id(db, name)


def _clip_ids(db: sqlite3.Connection, speaker: str, including: int | None = None) -> list[int]:
    rows = db.execute("SELECT id FROM clips WHERE speaker = ? ORDER BY id", (_speaker_id(db, speaker),))
    clips = [clip for (clip,) in rows]
    if including is not None and including not in clips:
        raise UsageError(f"{speaker!r} has no clip {including}, only {', '.join(map(str, clips))}")
    return clips


def _move(db: sqlite3.Connection, clips: Iterable[int], source: int, target: int) -> None:
    """Audio that the target has already is not kept twice."""
    for clip in clips:
        if not db.execute("UPDATE OR IGNORE clips SET speaker = ? WHERE id = ?", (target, clip)).rowcount:
            db.execute("DELETE FROM clips WHERE id = ?", (clip,))
    _revise(db, target)
    _revise(db, source)
    db.execute("DELETE FROM speakers WHERE id = ? AND id NOT IN (SELECT speaker FROM clips)", (source,))


def _insert(db: sqlite3.Connection, rows: Iterable[_Row], model: str | None) -> list[int | None]:
    db.execute("INSERT OR IGNORE INTO gallery VALUES (1, ?)", (model and os.fsencode(model),))
    ids: list[int | None] = []
    for name, source, seconds, digest, flac in rows:
        number = _new_or_known(db, name)
        if db.execute("SELECT 1 FROM clips WHERE speaker = ? AND digest = ?", (number, digest)).fetchone():
            ids.append(None)
            continue
        values = (number, source, seconds, digest, flac)
        ids.append(db.execute("INSERT INTO clips VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid)
        _revise(db, number)
    return ids


def _insert_speakers(db: sqlite3.Connection, copies: Iterable[_Copy], model: str | None) -> dict[str, int]:
    """Returns how many clips were new for each. Voiceprints come along where they are of all the speaker's clips."""
    _insert(db, [], model)
    added = {}
    for name, clips, voiceprints in copies:
        added[name] = sum(clip is not None for clip in _insert(db, clips, model))
        if added[name] == len(clips) == len(_clip_ids(db, name)):
            number = _speaker_id(db, name)
            db.executemany("INSERT INTO voiceprints VALUES (?, ?, ?, ?)", [(number, *row) for row in voiceprints])
    return added


def _revise(db: sqlite3.Connection, speaker: int) -> None:
    db.execute("UPDATE speakers SET revision = ? WHERE id = ?", (secrets.randbits(63), speaker))
    db.execute("DELETE FROM voiceprints WHERE speaker = ?", (speaker,))
