"""Blocks of samples → overlapping windows, analysed as far as they can be without knowing any voice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from voxtrace.arrays import Floats, Ints
from voxtrace.features.activity import detect_speech
from voxtrace.features.filterbank import FRAMES_PER_SECOND, HOP, RATE, WINDOW
from voxtrace.features.frames import Frames
from voxtrace.features.speech import Speech
from voxtrace.tracking.cells import Cells
from voxtrace.tracking.changes import cuts

_LEVEL_MEMORY = 30 * FRAMES_PER_SECOND  # speech is detected against at least this much of the past
_PENALTY = 1.3  # needless cuts are cheap, since grouping follows


@dataclass(frozen=True)
class Pace:
    step: float
    """Seconds of audio between decisions."""
    hold: float
    """The last seconds of each window wait for the next one."""
    context: float
    """Seconds of settled audio that begin each window."""
    live: bool = False
    """Whether turns are wanted after each window, and not at the end."""


OFFLINE = Pace(step=150.0, hold=2.0, context=3.0)
LIVE = Pace(step=1.0, hold=1.8, context=24.0, live=True)


@dataclass(frozen=True, eq=False)
class Window:
    speech: Speech
    cells: Cells
    cuts: Ints
    """Where the speaker may change, counted in speech frames."""
    offset: int
    """The number of its first frame in the recording."""
    first: int
    last: int
    """Its own frames from `first` to `last` are to be settled now."""


class Windows:
    """Cuts are at fixed times, whatever the size of the blocks."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self.samples = 0
        """How many have been fed."""
        self._waiting: list[Floats] = []
        self._waiting_samples = 0
        self._kept: Frames | None = None
        self._offset = self._first = 0
        self._past_energy: Floats = np.zeros(0, np.float32)

    def feed(self, blocks: Iterable[Floats]) -> Iterator[Window]:
        step = round(self._pace.step * RATE)
        for samples in blocks:
            self._waiting.append(samples)
            self._waiting_samples += len(samples)
            self.samples += len(samples)
            while self._waiting_samples >= step + WINDOW - HOP:
                waiting = np.concatenate(self._waiting) if len(self._waiting) > 1 else self._waiting[0]
                self._waiting, self._waiting_samples = [waiting[step:]], len(waiting) - step
                yield from self._next(waiting[: step + WINDOW - HOP], round(self._pace.hold * FRAMES_PER_SECOND))

    def finish(self) -> Iterator[Window]:
        waiting, self._waiting, self._waiting_samples = self._waiting, [], 0
        return self._next(np.concatenate([np.zeros(0, np.float32), *waiting]), hold=0)

    def _next(self, samples: Floats, hold: int) -> Iterator[Window]:
        """One window, unless there is not a frame to put in it."""
        if not (parts := [part for part in (self._kept, Frames.of(samples)) if part]):
            return
        frames = Frames.joined(parts) if len(parts) > 1 else parts[0]
        energy = np.concatenate([self._past_energy, frames.log_energy])[-max(len(frames), _LEVEL_MEMORY) :]
        speech = Speech(frames, detect_speech(energy)[-len(frames) :])
        cells, last = Cells.of(speech), max(self._first, len(frames) - hold)
        window = Window(speech, cells, cuts(cells, _PENALTY), self._offset, self._first, last)
        dropped = max(0, last - round(self._pace.context * FRAMES_PER_SECOND))
        self._past_energy = energy[: len(energy) - len(frames) + dropped][-_LEVEL_MEMORY:]
        self._kept, self._offset, self._first = frames.cut(dropped, len(frames)), self._offset + dropped, last - dropped
        yield window
