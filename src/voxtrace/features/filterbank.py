"""Samples → mel filterbank energies, framed and filtered as Kaldi does, so that networks can share them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtrace.arrays import Floats

RATE = 16000
WINDOW = 400
HOP = 160
FRAMES_PER_SECOND = RATE // HOP
_FFT = 512
_PRE_EMPHASIS = 0.97
_BLOCK = 128  # frames at a time, so that every intermediate array stays in cache


def frame_count(samples: int) -> int:
    return max(0, (samples - WINDOW) // HOP + 1)


@dataclass(frozen=True)
class Filterbank:
    bands: int = 80
    window: Literal["povey", "hamming"] = "povey"
    knee: float = 700.0
    """Bands are evenly spaced below this frequency and logarithmically above it. 700 Hz gives the mel scale."""

    def _warp(self, hertz: Floats) -> Floats:
        return np.log1p(hertz / self.knee)

    @cached_property
    def _edges(self) -> Floats:
        low, high = self._warp(np.array([20, RATE / 2]))
        return np.linspace(low, high, self.bands + 2)

    @cached_property
    def centres(self) -> Floats:
        """Each band's centre in hertz."""
        return self.knee * np.expm1(self._edges[1:-1])

    @cached_property
    def _triangles(self) -> Floats:
        """(FFT bins, bands), scaled to undo the orthonormal FFT."""
        distance = self._warp(np.fft.rfftfreq(_FFT, 1 / RATE))[:, None] - self._edges[1:-1]
        return (_FFT * np.maximum(0, 1 - abs(distance) / (self._edges[1] - self._edges[0]))).astype(np.float32)

    @cached_property
    def _taper(self) -> Floats:
        return (np.hanning(WINDOW) ** 0.85 if self.window == "povey" else np.hamming(WINDOW)).astype(np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """(samples,) float32 → (frames, bands) of power."""
        power = np.empty((frame_count(len(samples)), self.bands), np.float32)
        padded = np.zeros((_BLOCK, _FFT), np.float32)
        if not len(power):
            return power
        # Pre-emphasis is linear, so it is done once for all frames, and each frame's mean is taken out after it.
        emphasised = samples.copy()
        emphasised[1:] -= _PRE_EMPHASIS * samples[:-1]
        raw, frames = (sliding_window_view(signal, WINDOW)[::HOP] for signal in (samples, emphasised))
        offsets = np.einsum("tn->t", raw) * np.float32((1 - _PRE_EMPHASIS) / WINDOW)
        firsts = (1 - _PRE_EMPHASIS) * raw[:, 0] - offsets
        for start in range(0, len(power), _BLOCK):
            block = slice(start, start + _BLOCK)
            centred = frames[block] - offsets[block, None]
            centred[:, 0] = firsts[block]
            np.multiply(centred, self._taper, out=padded[: len(centred), :WINDOW])
            # NumPy's FFT stays in float32, eight times faster, only when it is given a norm.
            spectrum = np.abs(np.fft.rfft(padded[: len(centred)], norm="ortho"))
            np.matmul(np.square(spectrum, out=spectrum), self._triangles, out=power[block])
        return power
