"""Whose turns a stretch of text lies in."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from voxtrace.timeline import Turn

Span = tuple[float, float]

CLEAR_SHARE = 0.7
"""A cue is one speaker's if they have this much of its speech..."""
LEAST_COVER = 0.3
"""...and this much of its length, which may hold long pauses: a turn that only grazes a cue doesn't name it."""
_SHORTEST = 0.01  # Whisper gives some words no length


class Overlaps:
    def __init__(self, turns: Iterable[Turn]) -> None:
        self._turns = sorted(turns, key=lambda turn: turn.start)
        self._starts = [turn.start for turn in self._turns]
        self._reach = list(accumulate((turn.end for turn in self._turns), max))  # sorted even where turns overlap

    def main_speaker(self, word: Span) -> str | None:
        """Who has most of a word. One person says a word, so a boundary inside it is only slightly misplaced."""
        seconds = self._seconds([word])
        return next((name for name, own in seconds.items() if own > sum(seconds.values()) / 2), None)

    def clear_speaker(self, spans: Sequence[Span]) -> str | None:
        """Who clearly has a cue, if anyone."""
        seconds = self._seconds(spans)
        length = sum(max(end - start, _SHORTEST) for start, end in spans)
        needed = max(CLEAR_SHARE * sum(seconds.values()), LEAST_COVER * length)
        return next((name for name, own in seconds.items() if own >= needed), None)

    def _seconds(self, spans: Sequence[Span]) -> dict[str, float]:
        seconds: dict[str, float] = defaultdict(float)
        for start, given_end in spans:
            end = max(given_end, start + _SHORTEST)
            for turn in self._turns[bisect_right(self._reach, start) : bisect_left(self._starts, end)]:
                seconds[turn.speaker] += max(0.0, min(end, turn.end) - max(start, turn.start))
        return seconds
