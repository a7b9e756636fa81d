"""An archive's folder, and the catalogue in it: which files hold which recordings, and those recordings' voices.

A recording is known by its file's SHA-256, so a file that is moved, copied or touched is never listened to again.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxtrace.errors import StoreError, UsageError
from voxtrace.files import PathLike
from voxtrace.scoring.system import Prints, is_narrow
from voxtrace.store.database import Database, Schema

CATALOGUE, MODEL, INDEX = "catalogue.db", "model.safetensors", "index"
SHARD = 1 << 15
"""Voice ids to a shard of the vector index. It is part of the format."""

# Paths are bytes, since a file's name need not be valid text. A voice's id is never used twice. Its bulky print has a
# table to itself, so that reading compact voiceprints passes over it. A row in `shards` vouches for a file of the
# vector index, and goes in the same transaction as any change to its voices.
SCHEMA = Schema(
    "archive",
    application_id=int.from_bytes(b"VoxA"),
    version=1,
    statements=(
        """CREATE TABLE archive (
            id INTEGER PRIMARY KEY CHECK (id = 1), model TEXT NOT NULL, origin TEXT NOT NULL, layout TEXT NOT NULL)""",
        "CREATE TABLE recordings (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, seconds REAL NOT NULL)",
        """CREATE TABLE files (
            path BLOB PRIMARY KEY, size INTEGER NOT NULL, modified INTEGER NOT NULL,
            recording INTEGER NOT NULL REFERENCES recordings) WITHOUT ROWID""",
        "CREATE INDEX files_by_recording ON files (recording)",
        """CREATE TABLE voices (
            id INTEGER PRIMARY KEY AUTOINCREMENT, recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
            band INTEGER NOT NULL, compact BLOB NOT NULL)""",
        "CREATE INDEX voices_by_recording ON voices (recording)",
        """CREATE TABLE prints (
            voice INTEGER PRIMARY KEY REFERENCES voices ON DELETE CASCADE,
            checksum INTEGER NOT NULL, turns BLOB NOT NULL, print BLOB NOT NULL)""",
        """CREATE TABLE shards (
            number INTEGER NOT NULL, band INTEGER NOT NULL, checksum INTEGER NOT NULL, modified INTEGER NOT NULL,
            PRIMARY KEY (number, band)) WITHOUT ROWID""",
        *(
            f"""CREATE TRIGGER after_{change} AFTER {change} ON voices BEGIN
                DELETE FROM shards WHERE number = {row}.id / {SHARD} AND band = {row}.band; END"""
            for change, row in (("insert", "new"), ("delete", "old"))
        ),
    ),
    types={
        **dict.fromkeys(("id", "size", "modified", "recording", "checksum", "number", "band"), int),
        **dict.fromkeys(("path", "compact", "turns", "print"), bytes),
        **dict.fromkeys(("model", "origin", "layout"), str),
    },
)

_UNDER = "(path = :root OR (path > :first AND path < :last))"
_TURN = np.dtype(("<f8", 2))

Spans = Sequence[tuple[float, float]]


class Stamp(NamedTuple):
    """While it stays the same, a file is taken to be unchanged."""

    size: int
    modified: int


class Sighting(NamedTuple):
    path: str
    stamp: Stamp
    digest: bytes


@dataclass(frozen=True, eq=False)
class Heard:
    """The voices of one recording."""

    prints: Prints
    turns: Sequence[Spans]
    """For each voice."""


class ArchiveFolder:
    """Each method is one transaction."""

    def __init__(self, path: PathLike) -> None:
        if not os.fspath(path):
            raise UsageError("the archive's folder name is empty")
        self.name, self.path = os.fspath(path), Path(path).absolute()
        self.database = Database(self.path / CATALOGUE, SCHEMA, os.fspath(Path(path, CATALOGUE)))

    @property
    def exists(self) -> bool:
        """Whether there is an archive. If something else is in its place, that is an error."""
        try:
            entries = {entry.name for entry in self.path.iterdir() if not entry.name.startswith((".", "lost+found"))}
            if CATALOGUE not in entries or not self.database.path.stat().st_size:
                if entries - {CATALOGUE, f"{CATALOGUE}-journal"}:
                    raise StoreError(f"{self.name}: it is not a voxtrace archive, or its {CATALOGUE} is lost")
                return False
        except FileNotFoundError:
            return False
        except OSError as error:
            raise StoreError(f"{self.name}: can't open the archive's folder: {error.strerror}") from error
        with self.database.reading() as db:
            return db.execute("SELECT 1 FROM archive").fetchone() is not None

    def create(self, save_model: Callable[[Path], str], origin: str, record: np.dtype[Any]) -> None:
        """Unless another process just did. `save_model` copies the model of digest `origin`, and gives the copy's."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)  # it holds people's voiceprints
        except OSError as error:
            raise StoreError(f"{self.name}: can't make the archive's folder: {error.strerror}") from error
        with self.database.writing() as db:
            if not db.execute("SELECT 1 FROM archive").fetchone():
                for leftover in self.path.glob(f".{'[0-9a-f]' * 12}{Path(MODEL).suffix}"):  # of a copy that was killed
                    leftover.unlink()
                row = (save_model(self.path / MODEL), origin, _layout(record))
                db.execute("INSERT INTO archive VALUES (1, ?, ?, ?)", row)

    def check_model(self, digest: str, record: np.dtype[Any], asked_for: str | None) -> None:
        """Refuse a copy of the model that isn't the archive's, or a wish for another model."""
        with self.database.reading() as db:
            model, origin, layout = db.execute("SELECT model, origin, layout FROM archive").fetchone()
        if model != digest:
            raise StoreError(f"{self.name}: its {MODEL} is not the model that the archive was built with")
        if layout != _layout(record):
            raise StoreError(f"{self.name}: its voiceprints are damaged, or are from another version of voxtrace")
        if asked_for not in (None, model, origin):
            raise UsageError(f"{self.name}: it was built with another model; a new model needs a new archive")

    def files(self, root: str) -> dict[str, Stamp]:
        """What is known of a file, or of those under a folder."""
        with self.database.reading() as db:
            rows = db.execute(f"SELECT path, size, modified FROM files WHERE {_UNDER}", _under(root))
            return {os.fsdecode(path): Stamp(*stamp) for path, *stamp in rows}

    def copies(self, digests: Iterable[bytes]) -> dict[bytes, list[str]]:
        """The files of each of these recordings."""
        query = "SELECT path FROM files JOIN recordings ON id = recording WHERE digest = ? ORDER BY path"
        with self.database.reading() as db:
            return {digest: [os.fsdecode(path) for (path,) in db.execute(query, (digest,))] for digest in digests}

    def link(self, sightings: Iterable[Sighting], moved_from: Iterable[str]) -> list[Sighting]:
        """Enter the files whose recordings are known, and return the others."""
        with self.database.writing() as db:
            _forget(db, moved_from)
            return [sighting for sighting in sightings if not _link(db, sighting)]

    def add(self, recordings: Iterable[tuple[Sequence[Sighting], float, Heard]]) -> None:
        """Each with the files that hold it, and its length in seconds."""
        with self.database.writing() as db:
            for sightings, seconds, heard in recordings:
                _add(db, sightings[0].digest, seconds, heard)
                for sighting in sightings:
                    _link(db, sighting)

    def forget(self, paths: Iterable[str]) -> None:
        """Drop these files, and erase every recording that no file holds any more."""
        with self.database.writing() as db:
            _forget(db, paths)
            db.execute("DELETE FROM recordings WHERE id NOT IN (SELECT recording FROM files)")

    def rename(self, new_paths: Mapping[str, str]) -> None:
        with self.database.writing() as db:
            query = "SELECT size, modified, recording FROM files WHERE path = ?"
            rows = [
                (os.fsencode(new), *row)
                for old, new in new_paths.items()
                for row in db.execute(query, (os.fsencode(old),))
            ]
            _forget(db, new_paths)
            db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def voices(self) -> int:
        with self.database.reading() as db:
            return int(db.execute("SELECT count(*) FROM voices").fetchone()[0])

    def recordings_of(self, voices: Iterable[int]) -> dict[int, int]:
        """By voice. Those that have been erased are left out."""
        query = "SELECT id, recording FROM voices WHERE id IN (SELECT value FROM json_each(?))"
        with self.database.reading() as db:
            return dict(db.execute(query, (json.dumps(list(voices)),)))

    def heard(self, recordings: Iterable[int], record: np.dtype[Any]) -> list[tuple[int, list[str], Heard]]:
        """Each recording that has files and voices, with both."""
        found = []
        query = (
            "SELECT checksum, turns, print FROM voices LEFT JOIN prints ON voice = id WHERE recording = ? ORDER BY id"
        )
        with self.database.reading() as db:
            for recording in recordings:
                paths = db.execute("SELECT path FROM files WHERE recording = ?", (recording,)).fetchall()
                rows = db.execute(query, (recording,)).fetchall()
                if any(zlib.crc32(full, zlib.crc32(turns)) != checksum for checksum, turns, full in rows):
                    raise self.database.damaged("a voiceprint fails its checksum")
                if paths and rows:
                    prints = np.frombuffer(b"".join(full for _, _, full in rows), record)
                    spans = [list(map(tuple, np.frombuffer(turns, _TURN).tolist())) for _, turns, _ in rows]
                    found.append((recording, [os.fsdecode(path) for (path,) in paths], Heard(prints, spans)))
        return found


def _layout(record: np.dtype[Any]) -> str:
    return json.dumps(record.descr)


def _under(root: str) -> dict[str, bytes]:
    """Everything in a folder sorts after its name with the separator, and before its name with the next byte."""
    folder = os.fsencode(root.rstrip(os.sep))
    return {"root": folder, "first": folder + os.sep.encode(), "last": folder + bytes([ord(os.sep) + 1])}


def _add(db: sqlite3.Connection, digest: bytes, seconds: float, heard: Heard) -> None:
    added = db.execute("INSERT OR IGNORE INTO recordings VALUES (NULL, ?, ?)", (digest, seconds))
    if added.rowcount:  # or another process was quicker
        for record, narrow, spans in zip(heard.prints, is_narrow(heard.prints), heard.turns, strict=True):
            row = (added.lastrowid, int(narrow), record["compact"].tobytes())
            voice = db.execute("INSERT INTO voices VALUES (NULL, ?, ?, ?)", row).lastrowid
            turns, full = np.array(spans, _TURN.base).tobytes(), record.tobytes()
            db.execute("INSERT INTO prints VALUES (?, ?, ?, ?)", (voice, zlib.crc32(turns + full), turns, full))


def _link(db: sqlite3.Connection, sighting: Sighting) -> bool:
    _forget(db, [sighting.path])  # whatever it held before, it doesn't now
    insert = "INSERT INTO files SELECT ?, ?, ?, id FROM recordings WHERE digest = ?"
    return db.execute(insert, (os.fsencode(sighting.path), *sighting.stamp, sighting.digest)).rowcount > 0


def _forget(db: sqlite3.Connection, paths: Iterable[str]) -> None:
    db.executemany("DELETE FROM files WHERE path = ?", ((os.fsencode(path),) for path in paths))
