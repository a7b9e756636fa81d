"""Picks a transcript's reader or writer by its extension, or by its type in memory."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, is_dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from voxtrace.core.errors import FormatError, UsageError, no_such
from voxtrace.core.files import Kind, PathLike, is_text, replacing
from voxtrace.core.timeline import Timeline, Turn
from voxtrace.formats import timelines
from voxtrace.formats.lines import blocks
from voxtrace.transcripts import diarization, documents, prose, rewriting, subtitles, table
from voxtrace.transcripts.transcript import Transcript
from voxtrace.transcripts.turns import Turns, as_turns

Source = PathLike | Transcript | Mapping[str, Any] | Iterable[Any] | Turns
"""A file, a recogniser's result in memory, or turns."""

_WRITERS: dict[str, Callable[[Transcript], str]] = {
    "json": rewriting.render,
    "srt": partial(subtitles.render, format="srt"),
    "vtt": partial(subtitles.render, format="vtt"),
    **{format: partial(diarization.render, format=format) for format in ("rttm", "jsonl")},
    "csv": table.render,
    "txt": prose.text,
    "md": prose.markdown,
}
READABLE = ("json", "srt", "vtt", "rttm", "jsonl", "csv")
WRITABLE = tuple(_WRITERS)
_AS_TURNS = {"json": "json", "txt": "audacity"}  # what these mean for a timeline


def _may_be_transcript(head: bytes) -> bool:
    text = head.decode("utf-8-sig", "replace")
    other_json = re.match(r'\s*\[?\s*\{\s*"', text) and not re.search(
        r'"(text|segments|start(_time)?|transcript(s|ion)?)"\s*:', text
    )
    return is_text(head) and not other_json and timelines.format_of(text) is None


_TRANSCRIPT = Kind("a transcript", tuple(f".{format}" for format in WRITABLE), _may_be_transcript)


def read_transcript(path: PathLike, audio: PathLike | None = None) -> Transcript:
    """`audio` picks the recording from a timeline that has several, and its stem is the file id if one is written."""
    recording = Path(audio or path)
    match _extension(path):
        case "json" if not timelines.holds_turns(path):
            return replace(documents.read(path), file_id=recording.stem)
        case "srt" | "vtt" as format:
            return replace(subtitles.read(path, format), file_id=recording.stem)
        case "csv" if table.has_text(path, text := "".join(block for _, block in blocks(path))):
            return replace(table.read(path, text), file_id=recording.stem)
        case format if format in READABLE or timelines.holds_turns(path):
            return diarization.read(path, recording)
    raise FormatError(f"{path}: not a transcript: its name should end in one of .{', .'.join(READABLE)}")


def as_transcript(source: Source, audio: PathLike | None = None) -> Transcript:
    if isinstance(source, Transcript):
        return source
    if isinstance(source, str | os.PathLike):
        return read_transcript(source, audio)
    given = _plain(source)
    file_id = Path(audio or (source.file if isinstance(source, Timeline) else None) or "audio").stem
    if isinstance(given, Iterable) and not isinstance(given, Mapping) and not hasattr(given, "itertracks"):
        given = list(map(_plain, given))
    if isinstance(given, Mapping) or (isinstance(given, list) and all(isinstance(each, Mapping) for each in given)):
        return replace(documents.parse(given, "<transcript>"), file_id=file_id)
    return diarization.of_turns(as_turns(given), file_id)


def _plain(value: Any) -> Any:
    """faster-whisper's segments are dataclasses, and the results of OpenAI's client are Pydantic's models."""
    if is_dataclass(value) and not isinstance(value, Turn | Timeline | type):
        return asdict(value)
    return value.model_dump() if hasattr(value, "model_dump") else value


def output_format(path: PathLike) -> str:
    """The format that `write_transcript` would use. Ask before long work, to fail early."""
    if (format := _extension(path)) not in WRITABLE:
        raise UsageError(f"{path}: the extension picks the format, so it should be one of .{', .'.join(WRITABLE)}")
    Kind("a transcript", _TRANSCRIPT.suffixes).check(path)  # it is not yet known whether there is text, or only turns
    return format


def format_transcript(transcript: Source, format: str | None = None) -> str:
    """The text of a file in `format`, by default the one that was read."""
    transcript = as_transcript(transcript)
    if (format := format or transcript.format) not in WRITABLE:
        raise no_such("format", format, WRITABLE)
    if diarization.is_timeline(transcript) and (
        format == "csv" or (transcript.format != "rttm" and format in ("json", transcript.format))
    ):
        text = diarization.render(transcript, _AS_TURNS.get(format, format))
    else:
        text = _WRITERS[format](transcript)
    # JSON can hold half a surrogate pair, which UTF-8 can't. It is written as JSON's own escape.
    return text.encode(errors="backslashreplace").decode()


def write_transcript(path: PathLike, transcript: Source) -> None:
    text = format_transcript(transcript, output_format(path))
    turns = timelines.format_of(text) or _extension(path) in ("rttm", "jsonl", "csv")
    (timelines.kind_of(path) if turns else _TRANSCRIPT).check(path)
    with replacing(path, private=False) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _extension(path: PathLike) -> str:
    return Path(path).suffix.lower().removeprefix(".")
