"""From the ids of a trial list to audio files."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from voxtrace.audio import audio_files
from voxtrace.errors import AudioError
from voxtrace.formats.lines import composed


class Locator:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._spellings: dict[str, Path] = {}

    def find(self, name: str) -> Path:
        """An id is a path from the root, with or without its extension, or the stem of one file anywhere below it.

        Ids that lead to the same file give the same path.
        """
        path = self._root / name
        if not os.path.exists(path):  # noqa: PTH110 (never raises)
            found = self._by_path.get(composed(str(path))) or self._by_stem.get(composed(name))
            if not found and path.is_absolute() and path.parent.is_dir():
                found = [file for file in audio_files(path.parent) if file.with_suffix("") == path]
            if not found:
                raise AudioError(f"{path}: no such file; ids are relative to the list's folder, or to --root")
            if len(found) > 1:
                raise AudioError(f"{name}: it could be {found[0]} or {found[1]}; give the path with its extension")
            path = found[0]
        return self._spellings.setdefault(os.path.realpath(path), path)

    @cached_property
    def _files(self) -> list[Path]:
        return audio_files(self._root, on_error=lambda _: None)

    @cached_property
    def _by_path(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for file in self._files:
            for spelling in (file, file.with_suffix("")):
                found[composed(str(spelling))].append(file)
        return found

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for file in self._files:
            found[composed(file.stem)].append(file)
        return found
