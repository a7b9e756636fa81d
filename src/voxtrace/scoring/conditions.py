"""How alike the pauses of two recordings sound: side information on whether they share a room."""

from functools import cache

import numpy as np

from voxtrace.core.arrays import Floats, squared_distances
from voxtrace.embedding.encoder import NARROW, WIDE

_BANDS = {WIDE: slice(0, 114), NARROW: slice(4, 54)}  # of the pauses' spectrum: up to 7.1 kHz, and 250 to 3,400 Hz


def pause_distances(first: Floats, second: Floats, band: int) -> tuple[Floats, Floats]:
    """Log spectra → two (first, second) of log mean squared differences: in their slopes, and in their ripples."""
    coarse, fine = (
        _log_distances(first[:, _BANDS[band]] @ part, second[:, _BANDS[band]] @ part) for part in _cosines(band)
    )
    return coarse, fine


@cache
def _cosines(band: int) -> tuple[Floats, Floats]:
    """Two parts of a DCT. The level is left out, and so is the finest half, which is mostly chance."""
    size = _BANDS[band].stop - _BANDS[band].start
    cosines = np.cos(np.pi * np.outer(np.arange(size) + 0.5, np.arange(size // 2)) / size) * np.sqrt(2 / size)
    return cosines[:, 1 : size // 11], cosines[:, size // 11 :]


def _log_distances(first: Floats, second: Floats) -> Floats:
    # No two stretches of one noise are closer than the floor, and the same audio must not be an outlier.
    return np.asarray(np.log(np.maximum(squared_distances(first, second) / first.shape[1], 0.03)), np.float32)
