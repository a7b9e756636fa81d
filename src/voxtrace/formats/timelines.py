"""Turns as lines of RTTM, JSON, CSV or Audacity labels, one at a time so that live output can use them too."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable
from pathlib import Path

from voxtrace.errors import no_such
from voxtrace.formats.rttm import rttm_line
from voxtrace.timeline import Turn

FORMATS = ("rttm", "json", "csv", "audacity")


def header(format: str, calibrated: bool = True) -> str:
    """What comes once, before the first turn. Only CSV has anything."""
    return _csv_line(_record(Turn(0, 0, ""), "", calibrated)) if format == "csv" else ""


def format_turn(format: str, turn: Turn, file: str, calibrated: bool = True, file_id: str | None = None) -> str:
    """One line, with its newline. RTTM's `file_id` defaults to the file's stem."""
    match format:
        case "rttm":
            return rttm_line(turn, file_id or Path(file).stem or file)
        case "json":
            return json.dumps(_record(turn, file, calibrated)) + "\n"
        case "csv":
            return _csv_line(_record(turn, file, calibrated).values())
        case "audacity":
            label = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", turn.speaker)
            return f"{turn.start:.6f}\t{turn.end:.6f}\t{label}\n"
    raise no_such("format", format, FORMATS)


def _record(turn: Turn, file: str, calibrated: bool) -> dict[str, object]:
    score = round(float(turn.score), 4) if turn.score is not None and math.isfinite(turn.score) else None
    return {
        "file": file,
        "start": round(float(turn.start), 3),
        "end": round(float(turn.end), 3),
        "speaker": turn.speaker,
        "known": bool(turn.known),
        "llr" if calibrated else "score": score,
    }


def _csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_inert, cells))  # the default line ending makes it quote both CR and LF
    return line.getvalue().removesuffix("\r\n") + "\n"


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[-=+@]|[\t\r]", cell) else cell
