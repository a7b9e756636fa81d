"""Pairs the transcripts in a folder with their recordings, by name."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from voxtrace.audio import audio_files
from voxtrace.core.errors import UsageError
from voxtrace.core.files import PathLike
from voxtrace.formats.lines import composed
from voxtrace.transcripts.files import READABLE


@dataclass(frozen=True)
class Episode:
    transcript: Path
    candidates: tuple[Path, ...]
    """The recordings that its name fits best."""

    @property
    def audio(self) -> Path:
        if not self.candidates:
            raise UsageError(f"{self.transcript}: no recording has its name")
        if len(self.candidates) > 1:
            raise UsageError(f"{self.transcript}: its recording could be {' or '.join(map(str, self.candidates[:3]))}")
        return self.candidates[0]


def episodes(transcripts: PathLike, audio: PathLike, without: Path) -> tuple[list[Episode], list[Path]]:
    """Each transcript that is not in the subfolder `without`, and the recordings that are left with none.

    `a.srt`, `a.en.srt` and `a.mp3.json` all belong to `a.mp3`. Of namesakes, the one in the same subfolder is meant.
    """
    recordings, beside, free = audio_files(audio), defaultdict(list), defaultdict(list)
    for recording in recordings:
        is_free = _is_free(recording, audio, transcripts)
        for name in map(_key, (recording.name, recording.stem)):
            beside[recording.parent, name].append(recording)
            if is_free:
                free[name].append(recording)

    def episode(path: Path) -> Episode:
        folder, names = Path(audio, path.parent.relative_to(transcripts)), list(map(_key, _stems(path)))
        fits = [beside[folder, name] for name in names] + [free[name] for name in names]
        return Episode(path, tuple(next(filter(None, fits), ())))

    found = list(map(episode, _transcripts(Path(transcripts), without)))
    paired = {recording for each in found for recording in each.candidates}
    return found, [recording for recording in recordings if recording not in paired]


def _is_free(recording: Path, audio: PathLike, transcripts: PathLike) -> bool:
    """Whether a recording has no transcript in its own subfolder, so that one from elsewhere may be its."""
    place = Path(transcripts, recording.relative_to(audio))
    return not any(place.with_suffix(f".{format}").exists() for format in READABLE)


def _transcripts(folder: Path, without: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() != without)
        for name in sorted(files):
            if name[0] != "." and Path(name).suffix.lower()[1:] in READABLE and not name.endswith(".info.json"):
                yield Path(parent, name)  # a video downloader's .info.json describes the video


def _stems(path: Path) -> Iterator[str]:
    """Without the extension, and then without a language's too. `talk.2.srt` is not `talk.mp3`'s."""
    yield path.stem
    if Path(path.stem).suffix[1:2].isalpha():
        yield Path(path.stem).stem


def _key(name: str) -> str:
    return composed(name).casefold()
