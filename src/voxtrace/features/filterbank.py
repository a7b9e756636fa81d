"""Samples → mel filterbank energies, framed and filtered as Kaldi does, so that networks can share them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxtrace.core.arrays import Floats

RATE = 16000
WINDOW = 400
HOP = 160
FRAMES_PER_SECOND = RATE // HOP
_FFT = 512
_PRE_EMPHASIS = 0.97
_BLOCK = 768  # frames at a time: few enough to stay in cache, and enough that threads seldom wait for each other
_BANDS_AT_ONCE = 8


def frame_count(samples: int) -> int:
    return max(0, (samples - WINDOW) // HOP + 1)


def frame_time(frame: int) -> float:
    """The seconds at which a frame begins. It stands for the hop at its centre."""
    return (frame * HOP + (WINDOW - HOP) / 2) / RATE


def frames_in(seconds: float) -> int:
    return round(seconds * FRAMES_PER_SECOND)


@dataclass(frozen=True)
class Filterbank:
    bands: int = 80
    window: Literal["povey", "hamming"] = "povey"
    knee: float = 700.0
    """Bands are evenly spaced below this frequency and logarithmically above it. 700 Hz gives the mel scale."""

    def _warp(self, hertz: Floats) -> Floats:
        return np.asarray(np.log1p(hertz / self.knee))

    @cached_property
    def _edges(self) -> Floats:
        low, high = self._warp(np.array([20, RATE / 2]))
        return np.linspace(low, high, self.bands + 2)

    @cached_property
    def centres(self) -> Floats:
        """Each band's centre in hertz."""
        return self.knee * np.expm1(self._edges[1:-1])

    @cached_property
    def _triangles(self) -> list[tuple[slice, slice, Floats]]:
        """For each few bands: their place, the real and imaginary parts that they cover, and those parts' weights."""
        distance = self._warp(np.fft.rfftfreq(_FFT, 1 / RATE)).repeat(2)[:, None] - self._edges[1:-1]
        weights = _FFT * np.maximum(0, 1 - abs(distance) / (self._edges[1] - self._edges[0]))  # undoes the FFT's norm
        groups = []
        for bands in (slice(at, at + _BANDS_AT_ONCE) for at in range(0, self.bands, _BANDS_AT_ONCE)):
            first, *_, last = np.flatnonzero(weights[:, bands].any(1))
            groups.append((bands, slice(first, last + 1), weights[first : last + 1, bands].astype(np.float32)))
        return groups

    @cached_property
    def _taper(self) -> Floats:
        """Its zeros pad each frame to the length of the FFT."""
        taper = np.hanning(WINDOW) ** 0.85 if self.window == "povey" else np.hamming(WINDOW)
        return np.asarray(np.pad(taper, (0, _FFT - WINDOW)), np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """(samples,) float32 → (frames, bands) of power."""
        power = np.empty((frame_count(len(samples)), self.bands), np.float32)
        size = min(_BLOCK, len(power))
        # Work arrays are made once: fresh memory costs as much as the arithmetic.
        emphasised, tapered = np.zeros(size * HOP + _FFT, np.float32), np.empty((size, _FFT), np.float32)
        spectra: NDArray[Any] = np.empty((size, _FFT // 2 + 1), np.complex64)
        frames = sliding_window_view(emphasised, _FFT)[::HOP]
        for start in range(0, len(power), _BLOCK):
            count = min(_BLOCK, len(power) - start)
            raw = samples[start * HOP : (start + count - 1) * HOP + WINDOW]
            # Pre-emphasis is linear, so overlapping frames share it, and each frame's mean is taken out after it.
            np.subtract(raw[1:], _PRE_EMPHASIS * raw[:-1], out=emphasised[1 : len(raw)])
            offsets = _frame_sums(raw) * ((1 - _PRE_EMPHASIS) / WINDOW)
            block = np.subtract(frames[:count], offsets[:, None], out=tapered[:count])
            block[:, 0] = (1 - _PRE_EMPHASIS) * raw[: count * HOP : HOP] - offsets
            block *= self._taper
            # NumPy's FFT stays in float32, eight times faster, only when it is given a norm.
            parts = np.fft.rfft(block, norm="ortho", out=spectra[:count]).view(np.float32)
            parts *= parts
            for bands, covered, weights in self._triangles:
                np.matmul(parts[:, covered], weights, out=power[start : start + count, bands])
        return power


def _frame_sums(samples: Floats) -> Floats:
    """Frames overlap by whole runs of samples, which are summed once."""
    run = math.gcd(WINDOW, HOP)
    runs = samples.reshape(-1, run) @ np.ones(run, np.float32)
    return np.convolve(runs, np.ones(WINDOW // run, np.float32), "valid")[:: HOP // run]
