"""Picks a transcript's reader or writer by its extension."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from voxtrace.errors import FormatError, UsageError, no_such
from voxtrace.files import PathLike, replacing
from voxtrace.formats.transcripts import diarization, prose, subtitles, whisper
from voxtrace.formats.transcripts.transcript import Transcript

_WRITERS: dict[str, Callable[[Transcript], str]] = {
    "json": whisper.render,
    "srt": partial(subtitles.render, format="srt"),
    "vtt": partial(subtitles.render, format="vtt"),
    "rttm": diarization.render,
    "txt": prose.text,
    "md": prose.markdown,
}
READABLE = ("json", "srt", "vtt", "rttm")
WRITABLE = tuple(_WRITERS)


def read_transcript(path: PathLike, audio: PathLike | None = None) -> Transcript:
    """The stem of `audio` picks the recording from an RTTM that has several, and is the file id if one is written."""
    file_id = Path(audio or path).stem
    match _extension(path):
        case "json":
            return replace(whisper.read(path), file_id=file_id)
        case "srt" | "vtt" as format:
            return replace(subtitles.read(path, format), file_id=file_id)
        case "rttm":
            return diarization.read(path, file_id)
    raise FormatError(f"{path}: not a transcript: its name should end in one of .{', .'.join(READABLE)}")


def output_format(path: PathLike) -> str:
    """The format that `write_transcript` would use. Ask before long work, to fail early."""
    if (format := _extension(path)) not in WRITABLE:
        raise UsageError(f"{path}: the extension picks the format, so it should be one of .{', .'.join(WRITABLE)}")
    return format


def format_transcript(transcript: Transcript, format: str | None = None) -> str:
    """The text of a file in `format`, by default the one that was read."""
    if (format := format or transcript.format) not in WRITABLE:
        raise no_such("format", format, WRITABLE)
    # JSON can hold half a surrogate pair, which UTF-8 can't. It is written as JSON's own escape.
    return _WRITERS[format](transcript).encode(errors="backslashreplace").decode()


def write_transcript(path: PathLike, transcript: Transcript) -> None:
    text = format_transcript(transcript, output_format(path))
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _extension(path: PathLike) -> str:
    return Path(path).suffix.lower().removeprefix(".")
