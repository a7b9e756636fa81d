"""Turns as RTTM, JSON, CSV or Audacity labels. They are written a line at a time, so live output can use them too."""

import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voxtrace.core.errors import FormatError, no_such
from voxtrace.core.files import Kind, PathLike, is_text
from voxtrace.core.spans import Span
from voxtrace.core.timeline import Turn
from voxtrace.formats.csv import csv_line, csv_records
from voxtrace.formats.lines import blocks, composed, error_at, lines_of, number, parsing, seconds, shown
from voxtrace.formats.rttm import RECORDS, UNKNOWN, file_ids, parse_rttm, rttm_line

FORMATS = ("rttm", "json", "jsonl", "csv", "audacity")
"""`json` is one document, a list of the objects that `jsonl` has on its lines."""
BY_EXTENSION = {".rttm": "rttm", ".json": "json", ".jsonl": "jsonl", ".csv": "csv"}
NO_ID = ""
"""Stands for the recording of a file that doesn't name it."""

_NEEDED = {"start", "end", "speaker"}
_LABEL = re.compile(r"\d+[.,]\d{6}\t\d+[.,]\d{6}\t")
_Row = tuple[int, Any]  # a line number, and what should be a turn's fields


@dataclass(frozen=True)
class TurnsFile:
    format: str
    turns: dict[str, list[Turn]]
    """By RTTM's file id, in order of their start."""
    files: dict[str, str] = field(default_factory=dict)
    """The path of each id, if the format has it."""
    calibrated: bool = True
    unscored: dict[str, list[Span]] = field(default_factory=dict)
    """RTTM's NOSCORE regions."""


def score_key(calibrated: bool) -> str:
    return "llr" if calibrated else "score"


def header(format: str, calibrated: bool = True) -> str:
    """What comes once, before the first turn. Only CSV has anything."""
    return csv_line(turn_record(Turn(0, 0, ""), "", calibrated)) if format == "csv" else ""


def format_turn(format: str, turn: Turn, file: str, calibrated: bool = True, file_id: str | None = None) -> str:
    """One line, with its newline. RTTM's `file_id` defaults to the file's stem."""
    match format:
        case "rttm":
            return rttm_line(turn, file_id or Path(file).stem or file)
        case "json" | "jsonl":
            return json.dumps(turn_record(turn, file, calibrated)) + "\n"
        case "csv":
            return csv_line(turn_record(turn, file, calibrated).values())
        case "audacity":
            label = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", turn.speaker)
            return f"{turn.start:.6f}\t{turn.end:.6f}\t{label}\n"
    raise no_such("format", format, FORMATS)


def format_turns(format: str, recordings: Iterable[tuple[str, str, Iterable[Turn]]], calibrated: bool) -> Iterator[str]:
    """The text of a whole file, in pieces. Each recording is its path, its RTTM file id and its turns."""
    lines = (format_turn(format, turn, file, calibrated, name) for file, name, turns in recordings for turn in turns)
    if format == "json":
        yield "[" + ",".join(f"\n  {line.rstrip()}" for line in lines) + "\n]\n"
    else:
        yield header(format, calibrated)
        yield from lines


def format_of(text: str) -> str | None:
    """The format of the turns that start with this text, or None if it is something else."""
    first = next((line for _, line in lines_of(1, text)), "").lstrip()
    if first.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            record, _ = json.JSONDecoder().raw_decode(text.lstrip().removeprefix("[").lstrip())
            keys = set(record) if isinstance(record, dict) else set()
            if keys == {"file", "error"} or (keys >= _NEEDED | {"file"} and not keys & {"text", "words"}):
                return "json" if first.startswith("[") else "jsonl"
        return None
    if _LABEL.match(first):
        return "audacity"
    if set(re.split(r'["\s]*[,;\t]["\s]*', first.casefold().strip('" \r'))) >= _NEEDED:
        return "csv"
    return "rttm" if len(fields := first.split()) >= 8 and fields[0].upper() in RECORDS else None


def holds_turns(path: PathLike) -> bool:
    """Whether a file starts like a timeline. A pipe is left unread."""
    with suppress(FormatError):
        return os.path.isfile(path) and format_of(next(blocks(path), (0, ""))[1]) is not None  # noqa: PTH113
    return False


def read_turns(path: PathLike) -> TurnsFile:
    """Any timeline that we write. Its content tells the format, or failing that its extension."""
    text = "".join(block for _, block in blocks(path))
    named = (BY_EXTENSION.get(suffix.lower()) for suffix in Path(path).suffixes[-2:])
    format = format_of(text) or next(filter(None, named), "audacity")
    if format == "rttm":
        turns, unscored = parse_rttm(path, lines_of(1, text))
        return TurnsFile(format, turns, unscored=unscored)
    rows = {"json": _json_rows, "jsonl": _json_rows, "csv": csv_records, "audacity": _label_rows}[format](path, text)
    by_file: dict[str, list[Turn]] = {}
    calibrated = True
    for line, record in rows:
        if isinstance(record, dict) and "error" in record:  # a file that failed
            continue
        with parsing(path, line):
            turn = _turn(record)
        by_file.setdefault(str(record.get("file") or NO_ID), []).append(turn)
        calibrated &= "score" not in record
    paths = [file for file in by_file if file not in (NO_ID, "-")]
    ids = {NO_ID: NO_ID, "-": "stdin", **dict(zip(paths, file_ids(paths), strict=True))}
    turns = {ids[file]: sorted(own, key=lambda turn: (turn.start, turn.end)) for file, own in by_file.items()}
    return TurnsFile(format, turns, {ids[file]: file for file in by_file}, calibrated)


def _is_other_data(head: bytes) -> bool:
    """Whether a file starts as JSON that holds no turns: a transcript, say, or voiceprints."""
    text = head.decode("utf-8-sig", "replace")
    return bool(re.match(r'\s*\[?\s*\{\s*"', text)) and format_of(text) is None


def _may_be_turns(head: bytes) -> bool:
    return is_text(head) and not _is_other_data(head)


def _may_be_csv_turns(head: bytes) -> bool:
    first = head.decode("utf-8-sig", "replace").partition("\n")[0]
    return _may_be_turns(head) and (format_of(first) is not None or not re.search("[,;\t]", first))


def kind_of(path: PathLike) -> Kind:
    """For a timeline under this name. Plain text may be in any format."""
    recognises = _may_be_csv_turns if Path(path).suffix.lower() == ".csv" else _may_be_turns
    return Kind("a timeline", (*BY_EXTENSION, ".txt", ""), recognises)


def turn_record(turn: Turn, file: str, calibrated: bool) -> dict[str, object]:
    score = round(float(turn.score), 4) if turn.score is not None and math.isfinite(turn.score) else None
    return {
        "file": file,
        "start": round(float(turn.start), 3),
        "end": round(float(turn.end), 3),
        "speaker": turn.speaker,
        "known": bool(turn.known),
        score_key(calibrated): score,
        "candidate": turn.candidate,
    }


def _turn(record: Any) -> Turn:
    if not isinstance(record, Mapping) or any(record.get(key) in (None, "") for key in _NEEDED):
        raise ValueError("a turn needs a start, an end and a speaker")
    start, end = (seconds(str(record[key]), decimal_comma=True) for key in ("start", "end"))
    if end < start:
        raise ValueError(f"the turn ends at {end:g} s, before its start at {start:g} s")
    given = record.get("llr", record.get("score"))
    score = None if given in (None, "") else number(str(given), decimal_comma=True)
    if score is not None and not math.isfinite(score):
        raise ValueError(f"the score {shown(str(given))} is not finite")
    name = composed(str(record["speaker"]))
    known = {"true": True, "false": False}.get(str(record.get("known")).lower(), not UNKNOWN.fullmatch(name))
    return Turn(start, end, name, known, score, str(record.get("candidate") or "") or None)


def _json_rows(path: PathLike, text: str) -> Iterator[_Row]:
    """Objects that follow each other, in a list or not."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,]*")
    if (whole := text.strip()).startswith("["):
        if not whole.endswith("]"):
            raise FormatError(f"{path}: not valid JSON: the list is not closed")
        text = text.replace("[", " ", 1).rstrip()[:-1]
    line, start, end = 1, 0, 0
    while (space := gap.match(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise error_at(path, line, f"not valid JSON: {getattr(error, 'msg', 'it is too large')}") from None
        yield line, record


def _label_rows(path: PathLike, text: str) -> Iterator[_Row]:
    for line, row in lines_of(1, text):
        if len(cells := row.split("\t", 2)) < 3:
            raise error_at(path, line, "expected turns as RTTM, JSON, CSV or Audacity labels")
        if cells[0] != "\\":  # the frequencies of the label above
            yield line, dict(zip(("start", "end", "speaker"), cells, strict=True))
