"""Samples at any rate → float32 mono at 16 kHz."""

from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from voxtrace.arrays import Floats

RATE = 16000


class Converter:
    def __init__(self, rate: float, channel: int | None = None, name: str = "<array>") -> None:
        self._channel = channel
        self._resampler = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1)

    def feed(self, block: NDArray[Any]) -> Floats:
        samples = block.astype(np.float32)
        if block.dtype.kind == "i":
            samples /= 2.0 ** (8 * block.itemsize - 1)
        if samples.ndim == 2:
            samples = samples[:, self._channel - 1].copy() if self._channel else samples.mean(axis=1)
        return self._resampler.resample_chunk(samples) if self._resampler else samples

    def finish(self) -> Floats:
        nothing = np.empty(0, np.float32)
        return self._resampler.resample_chunk(nothing, last=True) if self._resampler else nothing
