"""The one tracker. It is fed blocks, and keeps the frames of one window and the times of past turns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from voxtrace.arrays import Floats
from voxtrace.features.filterbank import FRAMES_PER_SECOND, HOP, RATE, WINDOW
from voxtrace.scoring.decisions import Decision
from voxtrace.timeline import Turn
from voxtrace.tracking.windows import Pace, Window, Windows

_LONGEST_PAUSE = 2.0  # seconds within one turn
_FRAME_OFFSET = (WINDOW - HOP) / 2 / RATE  # a frame stands for the hop at its centre


@dataclass(frozen=True)
class Stretch:
    start: int
    stop: int
    """In frames."""
    voice: int


class Labeller(Protocol):
    pace: Pace

    def label(self, window: Window) -> list[Stretch]:
        """Whose each stretch is, in the window's own frames."""

    def verdicts(self, voices: Iterable[int]) -> Mapping[int, tuple[int, Decision]]:
        """For each voice, the one that it has turned out to be, and who that is."""


class Tracker:
    """Live, `feed` returns each piece of a turn as it is settled. Offline, all turns come from `finish`."""

    def __init__(self, labeller: Labeller, start: float = 0.0) -> None:
        self._labeller, self._start = labeller, start
        self.windows = Windows(labeller.pace)
        """They don't depend on the labeller, so another thread may make them for `take`."""
        self._stretches: list[Stretch] = []
        self.strangers: dict[int, str] = {}
        """The label of each voice that got no name."""
        self._last: Turn | None = None

    @property
    def time(self) -> float:
        """The end of the audio so far, on the recording's clock."""
        return self._start + self.windows.samples / RATE

    def feed(self, samples: Floats) -> list[Turn]:
        return [turn for window in self.windows.feed([samples]) for turn in self.take(window)]

    def take(self, window: Window) -> list[Turn]:
        stretches, offset = self._labeller.label(window), window.offset
        self._stretches += [Stretch(each.start + offset, each.stop + offset, each.voice) for each in stretches]
        return self._turns() if self._labeller.pace.live else []

    def finish(self) -> list[Turn]:
        return [turn for window in self.windows.finish() for turn in self.take(window)] + self._turns()

    def _turns(self) -> list[Turn]:
        stretches, self._stretches = self._stretches, []
        verdicts = self._labeller.verdicts({stretch.voice for stretch in stretches})
        turns: list[Turn] = []
        for stretch in stretches:
            voice, decision = verdicts[stretch.voice]
            label = decision.speaker or self.strangers.setdefault(voice, f"unknown-{len(self.strangers) + 1}")
            start, end = (
                round(self._start + _FRAME_OFFSET + at / FRAMES_PER_SECOND, 3) for at in (stretch.start, stretch.stop)
            )
            turn = Turn(start, end, label, decision.speaker is not None, decision.score)
            last = self._last
            if last and last.speaker == turn.speaker and start - last.end <= _LONGEST_PAUSE:
                joins = bool(turns) and last.score == turn.score
                turn = replace(turn, start=turns.pop().start if joins else last.end)
            turns.append(turn)
            self._last = turn
        return turns
