"""NIST's RTTM (who speaks when) and UEM (which spans to score)."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from voxtrace.core.files import PathLike
from voxtrace.core.spans import Span
from voxtrace.core.timeline import Turn
from voxtrace.formats.lines import composed, lines, number, parsing, seconds, shown, split

NA = "<NA>"
UNKNOWN = re.compile(r"unknown(-\d+)?|voice-\d+")
"""The labels of people with no name: in one recording, and in an archive."""
RECORDS = {
    *("SPEAKER", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P", "SPKR-INFO"),
}
# What would split or hide a field, bytes of a file name that are not UTF-8, and text that looks escaped already.
_UNSAFE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff\udc80-\udcff]|%(?=[0-9A-Fa-f]{2})|^<(?=NA>$)")


def escape(name: str) -> str:
    """One RTTM field for any name: `Ada Lovelace` becomes `Ada%20Lovelace`, and `Zoë` stays as it is."""
    return _UNSAFE.sub(lambda unsafe: "%" + unsafe[0].encode(errors="surrogateescape").hex("%").upper(), name)


def unescape(field: str) -> str:
    return composed(unquote(field, errors="surrogateescape"))


def file_ids(paths: Sequence[PathLike]) -> list[str]:
    """Each file's stem. Files that share one are told apart by drive and folders, then extensions, then a count."""
    files = [Path(composed(os.path.abspath(path))) for path in paths]  # noqa: PTH100 (links keep their own names)
    by_stem: dict[str, list[Path]] = {}
    for file in files:
        by_stem.setdefault(file.stem, []).append(file)
    names = {}
    for group in by_stem.values():
        shared = len(os.path.commonprefix([file.parent.parts for file in group]))  # noqa: RUF071 (of parts)
        in_folder = Counter(file.parent for file in set(group))
        for file in group:
            last = file.stem if in_folder[file.parent] == 1 else file.name
            drive = re.sub(r"\W+", "_", file.drive).strip("_")
            names[file] = "_".join([drive, *file.parent.parts[1:], last][shared:])
    wanted = set(names.values())
    ids: dict[str, None] = {}
    for file in files:
        name, count = names[file], 1
        while name in ids or (count > 1 and name in wanted):
            count += 1
            name = f"{names[file]}_{count}"
        ids[name] = None
    return list(ids)


def rttm_line(turn: Turn, file_id: str) -> str:
    """A ten-field SPEAKER record, with the score as its confidence."""
    name = escape(turn.speaker)
    if turn.known and UNKNOWN.fullmatch(name):
        name = name.replace("-", "%2D")  # someone was enrolled under such a name
    start, end = round(turn.start, 3), round(turn.end, 3)  # rounded first, so that turns that touch still do
    score = f"{turn.score:.4f}" if turn.score is not None and math.isfinite(turn.score) else NA
    return f"SPEAKER {escape(file_id)} 1 {start:.3f} {end - start:.3f} {NA} {NA} {name} {score} {NA}\n"


def noscore_line(span: Span, file_id: str) -> str:
    return f"NOSCORE {escape(file_id)} 1 {span[0]:.3f} {span[1] - span[0]:.3f}{f' {NA}' * 5}\n"


def read_rttm(path: PathLike) -> dict[str, list[Turn]]:
    """The SPEAKER records of each file id, in order of their start. Channels are not told apart."""
    return parse_rttm(path, lines(path))[0]


def parse_rttm(
    path: PathLike, numbered: Iterable[tuple[int, str]]
) -> tuple[dict[str, list[Turn]], dict[str, list[Span]]]:
    """Each file id's turns, and its NOSCORE regions."""
    turns: dict[str, list[Turn]] = {}
    unscored: dict[str, list[Span]] = {}
    for line, text in numbered:
        fields = _fields(text, range(8, 11))
        with parsing(path, line):
            if (record := fields[0].upper()) == "SPEAKER":
                turn = _turn(fields)
                turns.setdefault(unescape(fields[1]), []).append(turn)
            elif record == "NOSCORE":
                span = _span(fields)
                unscored.setdefault(unescape(fields[1]), []).append(span)
            elif record not in RECORDS and record[0] not in "#;":
                raise ValueError(f"{shown(fields[0])} is not an RTTM record type")
    return {name: sorted(own, key=lambda turn: (turn.start, turn.end)) for name, own in turns.items()}, unscored


def read_uem(path: PathLike) -> dict[str, list[Span]]:
    """The (start, end) spans of each file id."""
    spans: dict[str, list[Span]] = {}
    for line, text in lines(path):
        fields = _fields(text, range(4, 5))
        with parsing(path, line):
            if len(fields) != 4:
                raise ValueError(f"expected 4 fields (file, channel, start, end), found {len(fields)}")
            start, end = map(seconds, fields[2:])
            if end < start:
                raise ValueError(f"the span ends at {end:g} s, before its start at {start:g} s")
        spans.setdefault(unescape(fields[0]), []).append((start, end))
    return spans


def _fields(text: str, widths: range) -> list[str]:
    """Tabs, where they separate every field, leave spaces inside names."""
    words = text.split()
    by_tab = [field for field in split(text, "\t") if field]
    return by_tab if len(by_tab) in widths and len(words) not in widths else words


def _span(fields: list[str]) -> Span:
    if len(fields) < 5:
        raise ValueError(f"expected 10 fields, found {len(fields)}")
    start, duration = (seconds(field.removesuffix("*")) for field in fields[3:5])  # NIST stars estimated times
    return start, round(start + duration, 9)


def _turn(fields: list[str]) -> Turn:
    if not 8 <= len(fields) <= 10:
        hint = "; write a space in a name as %20" if len(fields) > 10 else ""
        raise ValueError(f"expected 10 fields, found {len(fields)}{hint}")
    name, confidence = (*fields, NA)[7:9]
    if name == NA:
        raise ValueError("the turn has no speaker")
    score = None if confidence.upper() in (NA, "NA") else number(confidence.removesuffix("*"))
    if score is not None and not math.isfinite(score):
        raise ValueError(f"the confidence {shown(confidence)} is not finite")
    return Turn(*_span(fields), unescape(name), not UNKNOWN.fullmatch(name), score)
