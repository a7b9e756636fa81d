"""Scrubbing a database: nothing stays of deleted rows, and nothing else changes."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from voxtrace.core.errors import StoreError
from voxtrace.store import database as module
from voxtrace.store.database import Database, Schema

NOTES = Schema(
    "notebook",
    77,
    1,
    ("CREATE TABLE notes (tag UNIQUE, text)", "CREATE TABLE tags (tag PRIMARY KEY, text) WITHOUT ROWID"),
)


@pytest.fixture
def database(tmp_path):
    with (database := Database(tmp_path / "db", NOTES)).writing():
        pass
    return database


def churn(db, seed):
    """Rows come and go in no order, so that pages split and merge. Returns the tags of those that went."""
    chance, held, gone = random.Random(seed), [], set()
    for _ in range(1500):
        if held and chance.random() < 0.4:
            gone.add(tag := held.pop(chance.randrange(len(held))))
            for table in ("notes", "tags"):
                db.execute(f"DELETE FROM {table} WHERE tag = ?", (tag,))
        else:
            held.append(tag := b"<%012x>" % chance.getrandbits(48))
            for table in ("notes", "tags"):
                db.execute(f"INSERT INTO {table} VALUES (?, ?)", (tag, tag * int(1000 ** chance.random())))
    return gone


def tags_on_disk(database):
    return {tag for file in database.path.parent.iterdir() for tag in re.findall(rb"<\w{12}>", file.read_bytes())}


def rows(database):
    with database.reading() as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return db.execute("SELECT * FROM notes UNION ALL SELECT * FROM tags").fetchall()


def test_copies_that_secure_delete_leaves_are_zeroed(database):
    with database.writing() as db:
        gone = {tag for seed in range(4) for tag in churn(db, seed)}
    before = rows(database)
    assert gone & tags_on_disk(database)
    database.scrub()
    assert not gone & tags_on_disk(database)
    assert rows(database) == before


@pytest.mark.parametrize("setting", ["page_size = 512", "page_size = 65536", "auto_vacuum = 1", "journal_mode = WAL"])
def test_a_file_in_which_another_program_has_deleted_rows(database, setting):
    with database.writing() as db:
        churn(db, 0)
    with closing(sqlite3.connect(database.path)) as db:
        db.executescript(f"PRAGMA {setting}; VACUUM; PRAGMA secure_delete = OFF")
        gone = {tag for (tag,) in db.execute("SELECT tag FROM notes WHERE rowid % 2")}
        with db:
            for table in ("notes", "tags"):
                db.executemany(f"DELETE FROM {table} WHERE tag = ?", zip(sorted(gone)))
    before = rows(database)
    assert gone & tags_on_disk(database)
    database.scrub()
    assert not gone & tags_on_disk(database)
    assert rows(database) == before


def test_what_an_undone_transaction_wrote_to_free_pages(database):
    with database.writing() as db:
        db.execute("INSERT INTO notes VALUES (1, zeroblob(1000000))")
        db.execute("DELETE FROM notes")
    with pytest.raises(KeyboardInterrupt), database.writing() as db:
        db.execute("PRAGMA cache_size = 10")
        db.execute("INSERT INTO notes VALUES (1, ?)", (b"<never_stored>" * 50000,))
        raise KeyboardInterrupt
    assert tags_on_disk(database)
    database.scrub()
    assert (tags_on_disk(database), rows(database)) == (set(), [])


@pytest.mark.parametrize(
    ("offset", "wrong"),
    [
        (0, b"\0"),
        (5, b"\x0f\xff"),
        (1, b"\x0f\xf0"),
        (3, b"\xff\xff"),
        (8, bytes(4)),
        (8, b"\0\0\0\2"),
        (8, b"\1\0\0\0"),
    ],
)
def test_a_damaged_page_stops_it_before_it_writes(database, offset, wrong):
    with database.writing() as db:
        churn(db, 0)
    content = bytearray(database.path.read_bytes())
    content[4096 + offset : 4096 + offset + len(wrong)] = wrong  # in the header of the first table's root
    database.path.write_bytes(content)
    with pytest.raises(StoreError, match="damaged"):
        database.scrub()
    assert database.path.read_bytes() == content


def test_it_waits_for_readers(database, monkeypatch):
    """It closes the file, which would drop their locks."""
    monkeypatch.setattr(module, "TIMEOUT_SECONDS", 0.01)
    with database.reading(), pytest.raises(StoreError, match="busy"):
        database.scrub()
