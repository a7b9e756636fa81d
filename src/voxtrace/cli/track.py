"""`voxtrace track`"""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import voxtrace
from voxtrace.cli import console
from voxtrace.cli.options import (
    Deciding,
    GalleryPath,
    Json,
    NumSpeakers,
    Part,
    Speakers,
    argument,
    option,
    speaker_list,
)
from voxtrace.cli.paths import check_output, walked
from voxtrace.cli.timeline import print_timeline, print_turn
from voxtrace.errors import UsageError, no_such, require
from voxtrace.files import replacing
from voxtrace.timeline import Timeline, Turn

if TYPE_CHECKING:
    from voxtrace import LiveTracker, Recording

_FORMATS = ("table", "rttm", "json", "csv", "audacity")
_BY_EXTENSION = {".rttm": "rttm", ".json": "json", ".jsonl": "json", ".csv": "csv"}


def track(
    audio: Annotated[list[str], argument("Recordings or folders, or - to follow standard input live.", "AUDIO")],
    *,
    format: Annotated[str | None, option("table, rttm, json, csv or audacity.", "NAME", "--format", "-f")] = None,
    output: Annotated[
        str | None, option("Write here. .rttm, .json or .csv picks the format.", "FILE", "--output", "-o")
    ] = None,
    report: Annotated[str | None, option("Also write a page to look at and listen to.", "PAGE.html")] = None,
    speakers: Speakers = None,
    num_speakers: NumSpeakers = None,
    by_segment: Annotated[bool, option("Decide each segment alone, as in paper A.", None, "--by-segment")] = False,
    gallery: GalleryPath = None,
    as_json: Json = False,
    part: Part,
    deciding: Deciding,
) -> None:
    """Who speaks when."""
    format = _format(format, output, as_json)
    source, failures = voxtrace.Gallery(gallery), console.Failures(format == "json")
    recognizer, names = deciding.recognizer(source), speaker_list(speakers, source)
    console.note_if_empty(source)
    if "-" in audio:
        if len(audio) > 1 or output or report or num_speakers is not None:
            raise UsageError(
                "`track -` prints turns as they come: no other audio, --output, --report or --num-speakers"
            )
        turns = _live(recognizer.live(speakers=names, by_segment=by_segment), part.of("-"))
        _print_live(turns, format, recognizer.calibrated)
        return
    files = walked(audio, failures)
    if format == "audacity" and len(files) > 1:
        raise UsageError("Audacity labels describe one recording; track one file at a time, or use another format")
    check_output(output, [*files, source, recognizer.model.reference, report])
    check_output(report, [*files, source, recognizer.model.reference])
    if report:
        require("jinja2", "report")
    results = recognizer.track_each(map(part.of, files), names, num_speakers=num_speakers, by_segment=by_segment)
    timelines: Iterable[Timeline] = failures.sift(results)
    if output or report:
        timelines = list(timelines)
    if timelines:  # if every file failed, earlier results stay as they are
        with _printing_to(output):
            _print(timelines, files, format, recognizer.calibrated)
        if report:
            done = list(timelines)
            named = gallery or os.environ.get("VOXTRACE_GALLERY") or None
            voxtrace.write_report(report, done, [part.of(timeline.file) for timeline in done], named)
    failures.exit()


def _format(format: str | None, output: str | None, as_json: bool) -> str:
    if as_json and format not in (None, "json"):
        raise UsageError(f"--json and --format {format} ask for different things")
    if format is None:
        return "json" if as_json else _BY_EXTENSION.get(Path(output or "").suffix.lower(), "table")
    if format.lower() not in _FORMATS:
        raise no_such("format", format, _FORMATS)
    return format.lower()


@contextmanager
def _printing_to(output: str | None) -> Iterator[None]:
    if output is None:
        yield
        return
    with (
        replacing(output) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace") as file,
        redirect_stdout(file),
    ):
        yield


def _print(timelines: Iterable[Timeline], files: Sequence[str], format: str, calibrated: bool) -> None:
    from voxtrace.formats.rttm import file_ids
    from voxtrace.formats.timelines import format_turn, header

    ids = zip(files, file_ids(files), strict=True)
    print(header(format, calibrated), end="")
    for number, timeline in enumerate(timelines):
        console.erase_progress()
        if format == "table":
            print(end="\n" if number else "")
            print_timeline(timeline)
        else:
            file_id = next(name for file, name in ids if file == timeline.file)
            lines = (format_turn(format, turn, timeline.file, calibrated, file_id) for turn in timeline.turns)
            sys.stdout.writelines(map(console.for_stdout, lines))
        sys.stdout.flush()


def _live(tracker: "LiveTracker", recording: "Recording") -> Iterator[Turn]:
    def settled() -> Iterator[Turn]:
        for block in recording.blocks():
            yield from tracker.feed(block)
        yield from tracker.finish()

    if sys.stdin.isatty():
        raise UsageError("`track -` reads audio from a pipe, as in `ffmpeg ... -f wav - | voxtrace track -`")
    return (replace(turn, start=turn.start + recording.start, end=turn.end + recording.start) for turn in settled())


def _print_live(turns: Iterable[Turn], format: str, calibrated: bool) -> None:
    from voxtrace.formats.timelines import format_turn, header

    print(header(format, calibrated), end="", flush=True)
    for turn in turns:
        if format == "table":
            print_turn(turn)
        else:
            print(format_turn(format, turn, "-", calibrated, "stdin"), end="")
        sys.stdout.flush()
