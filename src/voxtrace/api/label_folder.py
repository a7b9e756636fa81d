"""Putting names into the transcripts of a folder."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxtrace.api.label import label
from voxtrace.api.recognizer import Recognizer
from voxtrace.audio import Recording
from voxtrace.core.errors import Failure, StoreError, UsageError, VoxtraceError, VoxtraceWarning, no_such
from voxtrace.core.files import PathLike
from voxtrace.core.lists import listed
from voxtrace.transcripts import WRITABLE, write_transcript
from voxtrace.transcripts.episodes import episodes

if TYPE_CHECKING:
    from voxtrace.archive.archive import Archive


@dataclass(frozen=True)
class Labelled:
    """A transcript of a folder that was named and written."""

    transcript: str
    audio: str
    output: str
    speakers: tuple[str, ...]


def label_folder(
    transcripts: PathLike,
    output: PathLike,
    recognizer: "Recognizer | Archive",
    speakers: Iterable[str] | None = None,
    *,
    audio: PathLike | None = None,
    format: str | None = None,
    overwrite: bool = False,
    channel: int | None = None,
    track: int | None = None,
    **options: Any,
) -> Iterator[Labelled | Failure]:
    """Label each transcript in a folder into the folder `output`, as the results are taken.

    Its recording is the one of the same name, there or in the folder `audio`. One that fails stops no other. Only
    with `overwrite` may a result replace one of the transcripts. The `options` are those of `label`.
    """
    if format is not None and format not in WRITABLE:
        raise no_such("format", format, WRITABLE)
    if not os.fspath(output):
        raise UsageError("the output folder's name is empty")
    names = None if speakers is None else listed(speakers, str)
    found, unpaired = episodes(transcripts, transcripts if audio is None else audio, Path(output).resolve())
    if not found:
        raise UsageError(f"{transcripts}: the folder holds no transcripts")
    if unpaired:
        more = f" and {len(unpaired) - 1} more" if unpaired[1:] else ""
        warnings.warn(f"no transcript has the name of {unpaired[0]}{more}", VoxtraceWarning, stacklevel=2)
    if isinstance(recognizer, Recognizer):
        recognizer.naming_setup(names)  # what is wrong for every episode is said once
    inputs, written = {episode.transcript.resolve() for episode in found}, set()
    for episode in found:
        target = Path(output, episode.transcript.relative_to(transcripts))
        target = target.with_suffix(f".{format}") if format else target
        try:
            if (real := target.resolve()) in written or (real in inputs and real != episode.transcript.resolve()):
                raise UsageError(f"{episode.transcript}: its result would replace another transcript, {target}")
            if real in inputs and not overwrite:
                raise UsageError(f"{target}: its result would replace it", "replaces_transcript")
            recording = Recording(episode.audio, channel=channel, track=track)
            result = label(episode.transcript, recording, recognizer, names, **options)
            _make_folder(target.parent)
            write_transcript(target, result)
        except VoxtraceError as error:
            yield Failure(str(episode.transcript), error)
        else:
            written.add(real)
            heard = dict.fromkeys(run.speaker for run in result.runs() if run.speaker)
            yield Labelled(str(episode.transcript), recording.name, str(target), tuple(heard))


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"{folder}: can't make the folder: {error.strerror}") from error
