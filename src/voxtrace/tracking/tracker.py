"""The one tracker. It is fed blocks, and keeps the frames of one window and the times of past turns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from voxtrace.arrays import Floats
from voxtrace.features.activity import detect_speech
from voxtrace.features.filterbank import FRAMES_PER_SECOND, HOP, RATE, WINDOW
from voxtrace.features.frames import Frames
from voxtrace.features.speech import Speech
from voxtrace.scoring.decisions import Decision
from voxtrace.timeline import Turn

_LEVEL_MEMORY = 30 * FRAMES_PER_SECOND  # speech is detected against at least this much of the past
_LONGEST_PAUSE = 2.0  # seconds within one turn
_FRAME_OFFSET = (WINDOW - HOP) / 2 / RATE  # a frame stands for the hop at its centre


@dataclass(frozen=True)
class Pace:
    step: float
    """Seconds of audio between decisions."""
    hold: float
    """The last seconds of each window wait for the next one."""
    context: float
    """Seconds of settled audio that begin each window."""


OFFLINE = Pace(step=150.0, hold=2.0, context=3.0)
LIVE = Pace(step=1.0, hold=1.8, context=24.0)


@dataclass(frozen=True)
class Stretch:
    start: int
    stop: int
    """In frames."""
    voice: int


class Labeller(Protocol):
    def label(self, speech: Speech, first: int, last: int) -> tuple[list[Stretch], int]:
        """Settle the frames from `first` to `last`, or to an earlier frame. Returns the stretches and that frame."""

    def verdicts(self, voices: Iterable[int]) -> Mapping[int, tuple[int, Decision]]:
        """For each voice, the one that it has turned out to be, and who that is."""


class Tracker:
    """Live, `feed` returns each piece of a turn as it is settled. Offline, all turns come from `finish`."""

    def __init__(self, labeller: Labeller, live: bool = False, start: float = 0.0) -> None:
        self._labeller, self._live, self._pace, self._start = labeller, live, LIVE if live else OFFLINE, start
        # Once so large a block has been freed, glibc reuses each window's memory, and doesn't map it afresh.
        np.empty(30 << 20, np.uint8)
        self._waiting: list[Floats] = []
        self._waiting_samples = self._samples = 0
        self._frames: Frames | None = None
        self._first_frame = self._settled = 0
        self._past_energy: Floats = np.zeros(0, np.float32)
        self._stretches: list[Stretch] = []
        self.strangers: dict[int, str] = {}
        """The label of each voice that got no name."""
        self._last: Turn | None = None

    @property
    def time(self) -> float:
        """The end of the audio so far, on the recording's clock."""
        return self._start + self._samples / RATE

    def feed(self, samples: Floats) -> list[Turn]:
        return [turn for window in self.windows([samples]) for turn in self.take(Frames.of(window))]

    def windows(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """The first half of `feed`, which may run ahead. Cuts are at fixed times, whatever the size of the blocks."""
        step = round(self._pace.step * RATE)
        for samples in blocks:
            self._waiting.append(samples)
            self._waiting_samples += len(samples)
            self._samples += len(samples)
            while self._waiting_samples >= step + WINDOW - HOP:
                waiting = np.concatenate(self._waiting) if len(self._waiting) > 1 else self._waiting[0]
                self._waiting, self._waiting_samples = [waiting[step:]], len(waiting) - step
                yield waiting[: step + WINDOW - HOP]

    def take(self, window: Frames) -> list[Turn]:
        """The second half: the frames of each of the `windows` in turn."""
        self._advance(window, round(self._pace.hold * FRAMES_PER_SECOND))
        return self._turns() if self._live else []

    def finish(self) -> list[Turn]:
        self._advance(Frames.of(np.concatenate([np.zeros(0, np.float32), *self._waiting])), hold=0)
        self._waiting, self._waiting_samples = [], 0
        return self._turns()

    def _advance(self, new: Frames, hold: int) -> None:
        parts = [part for part in (self._frames, new) if part]
        if not parts:
            return
        frames = Frames.joined(parts) if len(parts) > 1 else parts[0]
        energy = np.concatenate([self._past_energy, frames.log_energy])[-max(len(frames), _LEVEL_MEMORY) :]
        speech = Speech(frames, detect_speech(energy)[-len(frames) :])
        offset = self._first_frame
        stretches, settled = self._labeller.label(speech, self._settled - offset, max(0, len(frames) - hold))
        self._stretches += [Stretch(each.start + offset, each.stop + offset, each.voice) for each in stretches]
        dropped = max(0, settled - round(self._pace.context * FRAMES_PER_SECOND))
        self._past_energy = energy[: len(energy) - len(frames) + dropped][-_LEVEL_MEMORY:]
        self._frames = frames.cut(dropped, len(frames))
        self._first_frame, self._settled = offset + dropped, offset + settled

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
