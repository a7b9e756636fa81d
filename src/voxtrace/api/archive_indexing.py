"""Bringing an archive up to date with some folders."""

import hashlib
import os
import stat
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from voxtrace.api.recognizer import Failure
from voxtrace.audio import Recording, audio_files
from voxtrace.errors import AudioError, VoxtraceWarning
from voxtrace.files import PathLike
from voxtrace.scoring.system import System
from voxtrace.store.archive import ArchiveFolder, Heard, Sighting, Stamp
from voxtrace.store.archive_index import VectorIndex
from voxtrace.tracking.diarization import diarize
from voxtrace.workers import Workers

_ROUND = 64  # files for each core that are hashed, and then listened to, before the vector index catches up
_TASK = "Indexing"


@dataclass
class Indexed:
    """How many files met each fate."""

    added: int = 0
    """New or changed."""
    unchanged: int = 0
    relinked: int = 0
    """Moved, copied or touched: the archive already had their content."""
    forgotten: int = 0
    failures: list[Failure] = field(default_factory=list)


def location(path: PathLike) -> str:
    """The one spelling under which a file or a folder is known. A link to a file keeps its own name."""
    if os.path.isfile(path):  # noqa: PTH113 (never raises)
        return str(Path(os.path.realpath(Path(path).parent), Path(path).name))
    return os.path.realpath(path)


@dataclass(eq=False)
class Indexer:
    """One run. Each recording is stored as soon as it is heard, so running again resumes."""

    archive: ArchiveFolder
    index: VectorIndex
    system: System
    workers: Workers
    on_failure: Callable[[Failure], object] | None
    done: Indexed = field(default_factory=Indexed)
    _vanished: dict[bytes, list[str]] = field(default_factory=dict)
    """For each recording met so far, its files that are no longer there."""

    def run(self, roots: Sequence[str], prune: bool) -> Indexed:
        known = {path: stamp for root in roots for path, stamp in self.archive.files(root).items()}
        present = sorted({path for root in roots for path in self._walk(root, prune)})
        due = [path for path in present if path not in known or known[path] != _stamp(path)]
        self.done.unchanged = len(present) - len(due)
        size = _ROUND * self.workers.cores
        for at in range(0, len(due), size):
            self.workers.report(_TASK, at, len(due))
            new = self._link(due[at : at + size], known)
            finished = min(at + size, len(due)) - len(new)
            results = self.workers.map(partial(_listened, self.system), [each[0] for each in new])
            for count, (result, sightings) in enumerate(zip(results, new, strict=True), finished + 1):
                self._store(sightings, result)
                self.workers.report(_TASK, count, len(due))
            self.index.update()
        self._forget(known.keys() - set(present), present, prune)
        self.index.update(verify=True)
        return self.done

    def _walk(self, root: str, prune: bool) -> list[str]:
        if os.path.isdir(root):  # noqa: PTH112 (never raises)
            errors: list[AudioError] = []
            found = list(map(str, audio_files(root, errors.append)))
        elif _is_gone(root):
            errors, found = [] if prune else [AudioError(f"{root}: no such file or folder")], []
        else:
            return [root]
        if not (found or errors or prune):
            warnings.warn(f"{root}: the folder holds no audio files", VoxtraceWarning, stacklevel=2)
        for error in errors:
            self._fail(root, error)
        return found

    def _link(self, paths: Sequence[str], known: dict[str, Stamp]) -> list[list[Sighting]]:
        """Enter the files whose content the archive has. Returns the others, with copies together."""
        sightings = []
        for result, path in zip(self.workers.map(_sighted, paths), paths, strict=True):
            if isinstance(result, AudioError):
                self._fail(path, result)
            else:
                sightings.append(result)
        for digest, copies in self.archive.copies({each.digest for each in sightings} - self._vanished.keys()).items():
            self._vanished[digest] = list(filter(_is_gone, copies))
        moved_from = [
            gone.pop() for each in sightings if each.path not in known and (gone := self._vanished[each.digest])
        ]
        unknown = self.archive.link(sightings, moved_from)
        for path in moved_from:
            known.pop(path, None)
        self.done.relinked += len(sightings) - len(unknown)
        by_digest = defaultdict(list)
        for sighting in unknown:
            by_digest[sighting.digest].append(sighting)
        return list(by_digest.values())

    def _store(self, sightings: Sequence[Sighting], result: tuple[float, Heard] | AudioError) -> None:
        if isinstance(result, AudioError):
            for each in sightings:
                self._fail(each.path, AudioError(str(result).replace(sightings[0].path, each.path)))
        else:
            self.archive.add(sightings, *result)
            self.done.added += len(sightings)

    def _forget(self, unseen: Iterable[str], present: Sequence[str], prune: bool) -> None:
        """A file counts as deleted only if its folder still holds audio: otherwise a drive may not be mounted."""
        alive = {above for folder in {Path(path).parent for path in present} for above in (folder, *folder.parents)}
        gone = sorted(filter(_is_gone, unseen))
        deleted = [path for path in gone if prune or Path(path).parent in alive]
        self.archive.forget(deleted)
        self.done.forgotten = len(deleted)
        if kept := sorted(set(gone) - set(deleted)):
            message = (
                f"the archive keeps {len(kept)} missing file{'s' * (len(kept) > 1)}, such as {kept[0]}, "
                "since the whole folder is missing or empty; --prune forgets them"
            )
            warnings.warn(message, VoxtraceWarning, stacklevel=2)

    def _fail(self, path: str, error: AudioError) -> None:
        self.done.failures.append(failure := Failure(path, error))
        if self.on_failure:
            self.on_failure(failure)


def _stamp(path: str) -> Stamp | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns)


def _is_gone(path: str) -> bool:
    """Not merely out of reach, as it is behind a folder that can't be read."""
    try:
        Path(path).lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _sighted(path: str) -> Sighting | AudioError:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            return AudioError(f"{path}: it is not an ordinary file")
        with Path(path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        return AudioError(f"{path}: can't read it: {error.strerror or error}")
    return Sighting(path, Stamp(status.st_size, status.st_mtime_ns), digest)


def _listened(system: System, file: Sighting) -> tuple[float, Heard] | AudioError:
    """The recording's length in seconds, and its voices."""
    try:
        found = diarize(Recording(file.path).blocks(), system)
    except AudioError as error:
        return error.with_traceback(None)
    if _stamp(file.path) != file.stamp:
        return AudioError(f"{file.path}: it changed while it was being read; index it again")
    turns = defaultdict(list)
    for turn in found.turns:
        turns[turn.speaker].append((turn.start, turn.end))
    spoke = [at for at, label in enumerate(found.labels) if label in turns]
    return found.end, Heard(found.prints[spoke], [turns[found.labels[at]] for at in spoke])
