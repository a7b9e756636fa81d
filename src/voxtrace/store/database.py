"""One SQLite file of a known kind, private to its owner, changed only in whole transactions."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from types import UnionType

from voxtrace.core.errors import StoreError
from voxtrace.core.files import PathLike
from voxtrace.store.pages import DamagedPageError, leftovers

TIMEOUT_SECONDS = 120.0  # to wait for another process's transaction
CHECKED_BYTES = 1 << 28  # a file up to this size is checked throughout before it is first changed
_creating = threading.Lock()  # closing any descriptor of a file drops every lock that this process holds on it

_Row = tuple[object, ...]


class UnwritableError(StoreError):
    """The file is sound but can't be changed now: it is read-only or busy, or the disk is full."""


@dataclass(frozen=True)
class Migration:
    """From one format to the next. Only a writer migrates a file: a reader sees it through views, and leaves it be."""

    statements: tuple[str, ...]
    """They run with foreign keys off, so that a table can be rebuilt."""
    views: Mapping[str, str]
    """For each table that they change or add, a SELECT of the rows it would then have. `{table}` is an earlier one."""


@dataclass(frozen=True)
class Schema:
    kind: str
    """What messages call the file, such as "gallery"."""
    application_id: int
    version: int
    statements: tuple[str, ...]
    types: Mapping[str, type | UnionType] = field(default_factory=dict)
    """What a result column of each name must hold. In a damaged file, any column can hold anything."""
    migrations: tuple[Migration, ...] = ()
    """In order. The last leads to `version`, whose tables `statements` make afresh."""

    def migrations_from(self, version: int) -> tuple[Migration, ...]:
        return self.migrations[len(self.migrations) - (self.version - version) :]


class Database:
    """Each transaction has its own connection, so one of these may be shared by threads or sent to another process."""

    def __init__(self, path: PathLike, schema: Schema, name: str | None = None) -> None:
        self.name = name or os.fspath(path)
        self.path = Path(os.path.realpath(path))
        self._schema = schema
        self._checked = False

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view, in today's format. A file that was never written reads as empty, and is not created."""
        with self._explaining_errors():
            if self._identify():
                with self._connect("mode=rw") as connection:  # only a writable connection can undo a killed writer
                    connection.execute("BEGIN")
                    if version := self._version(connection):
                        self._create_views(connection, version)
                        yield connection
                        return
            with closing(sqlite3.connect(":memory:")) as connection:
                self._create_tables(connection)
                yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, on disk when the block ends and undone if it fails. Creates or migrates the file first."""
        with self._explaining_errors():
            if not self._identify():
                self._create_file()
            with self._connect("mode=rw") as connection:
                connection.execute("PRAGMA synchronous = EXTRA")  # the journal's removal is the commit: sync it too
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute("BEGIN IMMEDIATE")
                if self._version(connection) != self._schema.version:
                    connection.execute("ROLLBACK")
                    self._bring_up_to_date(connection)
                    connection.execute("BEGIN IMMEDIATE")
                    self._version(connection)  # a newer voxtrace may have come between
                self._check_once(connection)
                yield connection
                connection.execute("COMMIT")

    def scrub(self) -> None:
        """Zero the stray copies of rows that SQLite leaves in unused space, so that nothing stays of deleted ones.

        It changes no byte that SQLite reads, so it needs no journal, and an interruption harms nothing.
        """
        with self._explaining_errors(), self._connect("mode=rw") as connection:
            connection.execute("PRAGMA journal_mode = DELETE")  # another program may have given it a write-ahead log
            connection.execute("BEGIN EXCLUSIVE")  # closing our descriptor will then cost no other thread its lock
            roots = [root for (root,) in connection.execute("SELECT rootpage FROM sqlite_master WHERE rootpage")]
            with self.path.open("r+b") as file:
                for part in leftovers(file, roots):
                    file.seek(part.start)
                    file.write(bytes(part.stop - part.start))
                file.flush()
                os.fsync(file.fileno())

    def damaged(self, detail: object) -> StoreError:
        return StoreError(f"{self.name}: the {self._schema.kind} is damaged: {' '.join(str(detail).split())}")

    @contextmanager
    def _connect(self, query: str) -> Iterator[sqlite3.Connection]:
        uri = f"{_uri(self.path)}?{query}"
        with closing(sqlite3.connect(uri, uri=True, timeout=TIMEOUT_SECONDS, isolation_level=None)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain sync stops at the drive's cache
            connection.row_factory = self._row_checker()
            try:
                yield connection
            finally:
                with suppress(sqlite3.Error):
                    connection.rollback()

    def _row_checker(self) -> Callable[[sqlite3.Cursor, _Row], _Row]:
        """For one connection. The types are looked up once for each query, since that costs more than checking does."""
        columns, types = None, list[type | UnionType]()

        def checked(cursor: sqlite3.Cursor, row: _Row) -> _Row:
            nonlocal columns, types
            if cursor.description is not columns:
                columns = cursor.description
                types = [self._schema.types.get(column[0], object) for column in columns]
            if False in (sound := list(map(isinstance, row, types))):
                raise self.damaged(f"a {cursor.description[sound.index(False)][0]} can't be read")
            return row

        return checked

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
            self._version(connection)
        return True

    def _version(self, connection: sqlite3.Connection) -> int:
        """The file's format, or 0 if it is empty."""
        schema = self._schema
        (application_id,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if not application_id and not self.path.stat().st_size:
            return 0
        if application_id != schema.application_id:
            raise self._foreign()
        if version > schema.version:
            raise StoreError(
                f"{self.name}: a newer voxtrace wrote this {schema.kind} "
                f"(format {version}; this one reads {schema.version}): upgrade to open it"
            )
        if version < schema.version - len(schema.migrations):
            raise self.damaged(f"there is no format {version}")
        return int(version)

    def _bring_up_to_date(self, connection: sqlite3.Connection) -> None:
        """In a transaction of its own, so that a new file's id reaches it before any data."""
        connection.execute("PRAGMA foreign_keys = OFF")  # or dropping a table would delete the rows that refer to it
        connection.execute("BEGIN IMMEDIATE")
        if version := self._version(connection):
            self._check_once(connection)
            for migration in self._schema.migrations_from(version):
                for statement in migration.statements:
                    connection.execute(statement)
            if connection.execute("PRAGMA foreign_key_check").fetchone():
                raise self.damaged("a row refers to one that is missing")
            connection.execute(f"PRAGMA user_version = {self._schema.version}")
        else:
            self._create_tables(connection)
        connection.execute("COMMIT")
        connection.execute("PRAGMA foreign_keys = ON")

    def _create_views(self, connection: sqlite3.Connection, version: int) -> None:
        """Temporary views hide the tables of their names, and need no right to write to the file."""
        tables = _Tables()
        for migration in self._schema.migrations_from(version):
            tables.update({name: f"({select.format_map(tables)})" for name, select in migration.views.items()})
        for name, rows in tables.items():
            connection.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {rows}")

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
        if not self._checked and self.path.stat().st_size <= CHECKED_BYTES:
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
        except DamagedPageError as error:
            raise self.damaged(error) from error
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


class _Tables(dict[str, str]):
    """What to select each table's rows from."""

    def __missing__(self, name: str) -> str:
        return f"main.{name}"


def _uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so a network drive's server goes in the path: `file:////server/share`."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
