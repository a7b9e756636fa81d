"""The page for the places where a voice was found."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, Protocol

import numpy as np

from voxtrace.audio import RATE, Audio, Recording, as_recording
from voxtrace.audio.playback import Jumping
from voxtrace.core.arrays import Floats
from voxtrace.core.errors import AudioError
from voxtrace.core.files import PathLike, stamp
from voxtrace.core.spans import Span
from voxtrace.report.page import folders, reason, write_page
from voxtrace.report.sound import embedded

_BEST_SECONDS = 20
"""Of the wanted voice, and of each hit's clearest stretch."""
_TURNS, _TURN_SECONDS = 5, 6
"""How many of a hit's longest turns can be heard too, and how much of each."""


class Hit(Protocol):
    @property
    def file(self) -> str: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def llr(self) -> float: ...
    @property
    def believed(self) -> bool: ...
    @property
    def turns(self) -> Sequence[Span]: ...


def write_search_report(path: PathLike, query: str, hits: Sequence[Hit], sample: Audio | None = None) -> None:
    """Write one page that lists the hits, each with excerpts if its file is as it was.

    `sample` is the wanted voice, to compare them with.
    """
    folder, sounds = folders(hit.file for hit in hits), list[str]()
    shown: list[dict[str, Any]] = []
    for hit in hits:
        excerpts, problem = _excerpts(hit)
        numbered = enumerate(excerpts, len(sounds))
        shown.append(
            {name: getattr(hit, name) for name in ("start", "end", "llr", "believed", "turns")}
            | {"title": PurePath(hit.file).name, "folder": folder[hit.file], "problem": problem}
            | {"excerpts": [{"start": start, "end": end, "sound": number} for number, (start, end) in numbered]}
        )
        sounds += excerpts.values()
    wanted = None if sample is None else "".join(embedded(Recording(_head(as_recording(sample)), RATE)))
    write_page(path, "search.html", shown, query=query, sounds=sounds, sample=wanted)


def _excerpts(hit: Hit) -> tuple[dict[Span, str], str]:
    """The first seconds of some of the hit's spans, or why they can't be heard."""
    if (then := getattr(hit, "stamp", None)) and stamp(hit.file) not in (then, None):
        return {}, "the file has changed since it was indexed"
    longest = sorted(hit.turns, key=lambda turn: turn[0] - turn[1])[:_TURNS]
    most = dict.fromkeys(longest, _TURN_SECONDS) | {(hit.start, hit.end): _BEST_SECONDS}
    heads = {span: Jumping(hit.file, start=span[0], end=min(span[1], span[0] + most[span])) for span in most}
    try:
        return {span: "".join(embedded(head)) for span, head in heads.items()}, ""
    except AudioError as error:
        return {}, reason(error, hit.file)


def _head(recording: Recording) -> Floats:
    samples: Floats = np.zeros(0, np.float32)
    for block in recording.blocks():
        if len(samples := np.concatenate([samples, block])) >= _BEST_SECONDS * RATE:
            break
    return samples[: _BEST_SECONDS * RATE]
