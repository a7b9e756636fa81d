"""One SQLite file of a known kind, private to its owner, changed only in whole transactions."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType

from voxtrace.errors import StoreError
from voxtrace.files import PathLike

PATIENCE = 120.0  # seconds to wait for another process's transaction
CHECKED_SIZE = 1 << 28  # a file up to this size is checked throughout before it is first changed
_creating = threading.Lock()  # closing any descriptor of a file drops every lock that this process holds on it


class UnwritableError(StoreError):
    """The file is sound but can't be changed now: it is read-only or busy, or the disk is full."""


@dataclass(frozen=True)
class Schema:
    kind: str
    """What messages call the file, such as "gallery"."""
    application_id: int
    version: int
    statements: tuple[str, ...]
    types: Mapping[str, type | UnionType] = field(default_factory=dict)
    """What a result column of each name must hold. In a damaged file, any column can hold anything."""


class Database:
    """Each transaction has its own connection, so one of these may be shared by threads or sent to another process."""

    def __init__(self, path: PathLike, schema: Schema, name: str | None = None) -> None:
        self.name = name or os.fspath(path)
        self.path = Path(os.path.realpath(path))
        self._schema = schema
        self._checked = False

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. A file that was never written reads as empty tables, and is not created."""
        with self._explaining_errors():
            if self._identify():
                with self._connect("mode=rw") as connection:  # only a writable connection can undo a killed writer
                    connection.execute("BEGIN")
                    if self._has_tables(connection):
                        yield connection
                        return
            with closing(sqlite3.connect(":memory:")) as connection:
                self._create_tables(connection)
                yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, on disk when the block ends and undone if it fails. Creates the file and its folder."""
        with self._explaining_errors():
            if not self._identify():
                self._create_file()
            with self._connect("mode=rw") as connection:
                connection.execute("PRAGMA synchronous = EXTRA")  # the journal's removal is the commit: sync it too
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute("BEGIN IMMEDIATE")
                if not self._has_tables(connection):
                    self._create_tables(connection)
                    connection.execute("COMMIT")  # on its own, so that the id reaches the file before any data
                    connection.execute("BEGIN IMMEDIATE")
                self._check_once(connection)
                yield connection
                connection.execute("COMMIT")

    def compact(self) -> None:
        """Rewrite the file. Deleted rows are already zeroed, but moving a row between pages can leave a copy behind."""
        with self._explaining_errors(), self._connect("mode=rw") as connection:
            connection.execute("VACUUM")

    def damaged(self, detail: object) -> StoreError:
        return StoreError(f"{self.name}: the {self._schema.kind} is damaged: {' '.join(str(detail).split())}")

    @contextmanager
    def _connect(self, query: str) -> Iterator[sqlite3.Connection]:
        uri = f"{self.path.as_uri()}?{query}"
        with closing(sqlite3.connect(uri, uri=True, timeout=PATIENCE, isolation_level=None)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.row_factory = self._checked_row
            try:
                yield connection
            finally:
                with suppress(sqlite3.Error):
                    connection.rollback()

    def _checked_row(self, cursor: sqlite3.Cursor, row: tuple[object, ...]) -> tuple[object, ...]:
        for column, value in zip(cursor.description, row, strict=True):
            if not isinstance(value, self._schema.types.get(column[0], object)):
                raise self.damaged(f"a {column[0]} can't be read")
        return row

    def _identify(self) -> bool:
        """Whether there is anything in the file. Refuses a foreign one before SQLite can replay its journal into it."""
        if self.path.is_dir():
            raise StoreError(f"{self.name}: it is a folder, not a {self._schema.kind} file")
        if not self.path.exists():
            return False
        if not self.path.is_file():
            raise self._foreign()
        if not os.access(self.path, os.R_OK):
            raise StoreError(f"{self.name}: can't open the {self._schema.kind}: permission denied")
        if not self.path.stat().st_size:
            return False
        with self._connect("mode=ro&immutable=1") as connection:
            connection.execute("PRAGMA writable_schema = ON")  # accepts a file that a writer is part way through
            self._has_tables(connection)
        return True

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        schema = self._schema
        (application_id,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if not application_id and not self.path.stat().st_size:
            return False
        if application_id != schema.application_id:
            raise self._foreign()
        if version > schema.version:
            raise StoreError(
                f"{self.name}: a newer voxtrace wrote this {schema.kind} "
                f"(format {version}; this one reads {schema.version}): upgrade to open it"
            )
        if version < schema.version:
            raise self.damaged(f"there is no format {version}")
        return True

    def _create_file(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with _creating, suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        with suppress(PermissionError):  # an empty file that was already there; some file systems have no modes
            self.path.chmod(0o600)  # SQLite gives journals the mode of their database

    def _create_tables(self, connection: sqlite3.Connection) -> None:
        connection.execute(f"PRAGMA application_id = {self._schema.application_id}")
        connection.execute(f"PRAGMA user_version = {self._schema.version}")
        for statement in self._schema.statements:
            connection.execute(statement)

    def _check_once(self, connection: sqlite3.Connection) -> None:
        if not self._checked and self.path.stat().st_size <= CHECKED_SIZE:
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise self.damaged(verdict)
        self._checked = True

    def _foreign(self) -> StoreError:
        return StoreError(f"{self.name}: it is not a voxtrace {self._schema.kind}, or it is damaged")

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        kind = self._schema.kind
        try:
            yield
        except OSError as error:
            raise StoreError(f"{self.name}: can't open the {kind}: {error.strerror or error}") from error
        except UnicodeDecodeError as error:  # SQLite's message quotes the broken bytes
            raise self.damaged("its tables can't be read") from error
        except (sqlite3.ProgrammingError, sqlite3.InterfaceError):
            raise
        except sqlite3.Error as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_NOTADB:
                    raise self._foreign() from error
                case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                    raise UnwritableError(f"{self.name}: another process is keeping the {kind} busy") from error
                case sqlite3.SQLITE_FULL:
                    raise UnwritableError(f"{self.name}: can't write the {kind}: the disk is full") from error
                case sqlite3.SQLITE_READONLY:
                    raise UnwritableError(f"{self.name}: the {kind} or its folder is read-only") from error
                case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                    raise UnwritableError(f"{self.name}: can't use the {kind}: {error}") from error
            raise self.damaged(error) from error
