"""Whose turns a stretch of text lies in, where turns may overlap and pauses part them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from voxtrace.core.spans import Span
from voxtrace.core.timeline import Turn, joined, stretches

CLEAR_SHARE = 0.7
"""A cue is one speaker's if they have this much of its speech, and of the part where only one speaks..."""
LEAST_COVER = 0.3
"""...and this much of its length, which may hold long pauses: a turn that only grazes a cue doesn't name it."""
_LEAST_ALONE = 0.2  # of a cue's speech: if two speak nearly throughout, it could be either's
_PAUSE = 1.5  # seconds between two turns of one speaker that still count as theirs
_SHORTEST = 0.01  # Whisper gives some words no length


class Overlaps:
    def __init__(self, turns: Iterable[Turn]) -> None:
        self._pieces = list(stretches(joined(turns, _PAUSE)))
        self._starts, self._ends = [piece[0] for piece in self._pieces], [piece[1] for piece in self._pieces]

    def clear_speaker(self, span: Span) -> str | None:
        """Who clearly has a cue, if anyone. An interjection doesn't take it from them."""
        own: dict[str, float] = defaultdict(float)
        alone: dict[str, float] = defaultdict(float)
        speech = 0.0
        for seconds, turns in self._within(span):
            speech += seconds
            for turn in turns:
                own[turn.speaker] += seconds
                alone[turn.speaker] += seconds * (len(turns) == 1)
        length = max(span[1] - span[0], _SHORTEST)
        needed = max(CLEAR_SHARE * speech, LEAST_COVER * length)
        needed_alone = max(CLEAR_SHARE * sum(alone.values()), _LEAST_ALONE * speech)
        return next((name for name in own if own[name] >= needed and alone[name] >= needed_alone), None)

    def shares(self, span: Span) -> dict[Turn, float]:
        """Each turn's overlap with a span, as a share of the shorter of the two."""
        shares: dict[Turn, float] = defaultdict(float)
        for seconds, turns in self._within(span):
            for turn in turns:
                shares[turn] += seconds / max(min(span[1] - span[0], turn.duration), _SHORTEST)
        return shares

    def seconds(self, span: Span) -> dict[str, float]:
        """How long each speaker speaks in a span, in the order in which they start."""
        own: dict[str, float] = defaultdict(float)
        for seconds, turns in self._within(span):
            for turn in turns:
                own[turn.speaker] += seconds
        return own

    def _within(self, span: Span) -> Iterator[tuple[float, tuple[Turn, ...]]]:
        """The seconds of each piece of a span in which the same turns go on."""
        start, end = span[0], max(span[1], span[0] + _SHORTEST)
        for first, last, turns in self._pieces[bisect_right(self._ends, start) : bisect_left(self._starts, end)]:
            yield min(end, last) - max(start, first), turns


def leader(amounts: Mapping[str | None, float], clearly: bool = True) -> str | None:
    """Who has the most, unless they must have it `clearly` and don't."""
    first = max(amounts, key=amounts.__getitem__, default=None)
    return None if clearly and amounts.get(first, 0) < CLEAR_SHARE * sum(amounts.values()) else first
