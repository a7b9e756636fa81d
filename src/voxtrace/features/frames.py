"""A stretch of audio as frames: the one analysis that every later step shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import soxr

from voxtrace.core.arrays import Floats
from voxtrace.features.filterbank import FRAMES_PER_SECOND, HOP, RATE, WINDOW, Filterbank

FILTERBANK = Filterbank(bands=40, knee=4000)
"""The mel scale was made for telling words apart. Voices differ in the high band too, and this resolves it better."""
MEL_FILTERBANK = Filterbank(bands=40)
_FLOOR = 1e-20  # far below the noise of any real recording, so that a recording's level changes nothing
_STEADY = 0.01
_HUM = 64, 80  # hertz: from above the mains to below a voice
_HUM_RATE = 500
SILENT = np.log(_FLOOR) + 6
"""A log energy below this is digital silence."""


def _loudness_weights() -> Floats:
    """Undo the pre-emphasis, and keep to the band that even a telephone carries, away from hum and hiss."""
    hertz = FILTERBANK.centres
    emphasis = np.sin(np.pi * np.maximum(hertz, 500) / RATE) ** 2
    return np.asarray(((hertz > 100) & (hertz < 3500)) * emphasis.min() / emphasis, np.float32)


LOUDNESS = _loudness_weights()


def _hums(power: Floats) -> bool:
    """Whether the lowest band stays up while the others come and go. Such hum makes strangers sound alike."""
    heard = power[::4][power[::4, 0] > 0]
    if len(heard) < 20:
        return False
    ordered = np.sort([heard[:, 0], heard @ LOUDNESS])
    (lowest, all_bands) = ordered[:, len(heard) // 10] / ordered[:, -len(heard) // 10]
    return bool(lowest > _STEADY and all_bands < 0.5)


def _without_hum(samples: Floats) -> Floats:
    """The hum is found at a low rate, where that takes a sixth of the time."""
    margin = RATE // 4  # mirrored, so that the ends don't ring
    slow = soxr.resample(np.pad(samples, margin, "reflect", reflect_type="odd"), RATE, _HUM_RATE)
    size = 1 << len(slow).bit_length()
    spectrum = np.fft.rfft(slow, size) * np.interp(np.fft.rfftfreq(size, 1 / _HUM_RATE), _HUM, [1, 0])
    hum = soxr.resample(np.fft.irfft(spectrum)[: len(slow)].astype(np.float32), _HUM_RATE, RATE)
    return np.asarray(samples - hum[margin:][: len(samples)])


@dataclass(frozen=True, eq=False)
class Frames:
    samples: Floats
    """From the first frame's start to the last one's end, for whatever needs a filterbank of its own."""
    log_bands: Floats
    """(frames, 40), from `FILTERBANK`."""
    log_energy: Floats
    """(frames,)"""

    @classmethod
    def of(cls, samples: Floats) -> "Frames":
        power = FILTERBANK(samples)
        if _hums(power):
            power = FILTERBANK(samples := _without_hum(samples))
        power += _FLOOR
        log_energy = np.log(power @ LOUDNESS)
        return cls(samples, np.log(power, out=power), log_energy)

    @classmethod
    def joined(cls, parts: Sequence["Frames"]) -> "Frames":
        samples = [part.samples[: len(part) * HOP] for part in parts[:-1]]
        return cls(
            np.concatenate([*samples, parts[-1].samples]),
            np.concatenate([part.log_bands for part in parts]),
            np.concatenate([part.log_energy for part in parts]),
        )

    @cached_property
    def log_mel(self) -> Floats:
        """(frames, 40), from `MEL_FILTERBANK`."""
        return np.asarray(np.log(MEL_FILTERBANK(self.samples) + _FLOOR))

    def __len__(self) -> int:
        return len(self.log_energy)

    @property
    def seconds(self) -> float:
        return len(self) / FRAMES_PER_SECOND

    def cut(self, start: int, stop: int) -> "Frames":
        samples = self.samples[start * HOP : (stop - 1) * HOP + WINDOW]
        return Frames(samples, self.log_bands[start:stop], self.log_energy[start:stop])
