"""NIST's RTTM (who speaks when) and UEM (which spans to score)."""

import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from voxtrace.files import PathLike
from voxtrace.formats.lines import composed, error_at, lines, number, seconds, shown, split
from voxtrace.timeline import Turn

NA = "<NA>"
_UNKNOWN = re.compile(r"unknown-\d+")
_OTHER_RECORDS = {
    *("SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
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
    """Each file's stem. Files that share one are told apart by their folders, then extensions, then a count."""
    files = [Path(composed(os.path.abspath(path))) for path in paths]  # noqa: PTH100 (links keep their own names)
    by_stem: dict[str, list[Path]] = {}
    for file in files:
        by_stem.setdefault(file.stem, []).append(file)
    names = {}
    for group in by_stem.values():
        root = os.path.commonpath([file.parent for file in group])
        in_folder = Counter(file.parent for file in set(group))
        for file in group:
            last = file.stem if in_folder[file.parent] == 1 else file.name
            names[file] = "_".join([*file.parent.relative_to(root).parts, last])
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
    if turn.known and _UNKNOWN.fullmatch(name):
        name = name.replace("-", "%2D")  # someone was enrolled under such a name
    start, end = round(turn.start, 3), round(turn.end, 3)  # rounded first, so that turns that touch still do
    score = f"{turn.score:.4f}" if turn.score is not None and math.isfinite(turn.score) else NA
    return f"SPEAKER {escape(file_id)} 1 {start:.3f} {end - start:.3f} {NA} {NA} {name} {score} {NA}\n"


def read_rttm(path: PathLike) -> dict[str, list[Turn]]:
    """The SPEAKER records of each file id, in order of their start. Channels are not told apart."""
    turns: dict[str, list[Turn]] = {}
    for line, text in lines(path):
        fields = _fields(text, range(8, 11))
        if fields[0].upper() in _OTHER_RECORDS or fields[0][0] in "#;":
            continue
        try:
            turn = _turn(fields)
        except ValueError as error:
            raise error_at(path, line, str(error)) from None
        turns.setdefault(unescape(fields[1]), []).append(turn)
    return {name: sorted(found, key=lambda turn: (turn.start, turn.end)) for name, found in turns.items()}


def read_uem(path: PathLike) -> dict[str, list[tuple[float, float]]]:
    """The (start, end) spans of each file id."""
    spans: dict[str, list[tuple[float, float]]] = {}
    for line, text in lines(path):
        fields = _fields(text, range(4, 5))
        try:
            if len(fields) != 4:
                raise ValueError(f"expected 4 fields (file, channel, start, end), found {len(fields)}")
            start, end = map(seconds, fields[2:])
            if end < start:
                raise ValueError(f"the span ends at {end:g} s, before its start at {start:g} s")
        except ValueError as error:
            raise error_at(path, line, str(error)) from None
        spans.setdefault(unescape(fields[0]), []).append((start, end))
    return spans


def _fields(text: str, widths: range) -> list[str]:
    """Tabs, where they separate every field, leave spaces inside names."""
    words = text.split()
    by_tab = [field for field in split(text, "\t") if field]
    return by_tab if len(by_tab) in widths and len(words) not in widths else words


def _turn(fields: list[str]) -> Turn:
    if fields[0].upper() != "SPEAKER":
        raise ValueError(f"{shown(fields[0])} is not an RTTM record type")
    if not 8 <= len(fields) <= 10:
        hint = "; write a space in a name as %20" if len(fields) > 10 else ""
        raise ValueError(f"expected 10 fields, found {len(fields)}{hint}")
    name, confidence = (*fields, NA)[7:9]
    if name == NA:
        raise ValueError("the turn has no speaker")
    start, duration = (seconds(field.removesuffix("*")) for field in fields[3:5])  # NIST stars estimated times
    score = None if confidence.upper() in (NA, "NA") else number(confidence.removesuffix("*"))
    if score is not None and not math.isfinite(score):
        raise ValueError(f"the confidence {shown(confidence)} is not finite")
    return Turn(start, round(start + duration, 9), unescape(name), not _UNKNOWN.fullmatch(name), score)
