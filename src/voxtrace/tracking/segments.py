"""Paper A's tracking: every segment is scored on its own."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from voxtrace.features.filterbank import FRAMES_PER_SECOND
from voxtrace.scoring.decisions import Decision, Judge
from voxtrace.tracking.changes import segments
from voxtrace.tracking.tracker import Stretch
from voxtrace.tracking.windows import LIVE, OFFLINE, Window

_SHORTEST = 0.2  # seconds of speech
_LONGEST_WAIT = 30  # seconds, for a segment to end
_SLIVER = 20  # frames by which a change may move when it is found again in the next window


class Segments:
    """A `Labeller`. Nothing links one segment to another, so all strangers share one label."""

    def __init__(self, judge: Judge, live: bool = False) -> None:
        self.pace = LIVE if live else replace(OFFLINE, context=OFFLINE.context + _LONGEST_WAIT)
        self._judge, self._patience = judge, 0 if live else _LONGEST_WAIT * FRAMES_PER_SECOND
        self._open = 0  # frames of a segment that had not ended in the last window
        self._decisions: dict[int, Decision] = {}
        self._numbers = count()

    def label(self, window: Window) -> list[Stretch]:
        first, last = window.first - self._open, window.last
        earliest = first + (_SLIVER if self._open else 0)
        spans = [(start, stop) for start, stop in segments(window.cells) if stop > earliest and start < last]
        if spans and spans[-1][1] > last and last - spans[-1][0] < self._patience:
            last = max(first, spans.pop()[0])
        self._open = window.last - last
        heard = [(span, piece) for span in spans if (piece := window.speech.cut(*span)).seconds >= _SHORTEST]
        decisions = self._judge.decide([self._judge.space.probe([piece]) for _, piece in heard])
        stretches = [Stretch(max(start, first), min(stop, last), next(self._numbers)) for (start, stop), _ in heard]
        self._decisions.update(zip((stretch.voice for stretch in stretches), decisions, strict=True))
        return [stretch for stretch in stretches if stretch.start < stretch.stop]

    def verdicts(self, voices: Iterable[int]) -> dict[int, tuple[int, Decision]]:
        decisions, self._decisions = self._decisions, {}
        return {voice: (0, decisions[voice]) for voice in voices}
