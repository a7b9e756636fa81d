"""A few numbers for each tenth of a second, enough to tell apart the voices within one recording.

Nothing is normalised, so sketches of any stretch simply add, and the microphone helps instead of misleading.
"""

from dataclasses import dataclass

import numpy as np

from voxtrace.arrays import Floats
from voxtrace.features.cepstra import FrontEnd
from voxtrace.features.filterbank import FRAMES_PER_SECOND
from voxtrace.features.speech import Speech
from voxtrace.gmm.mixture import Mixture, moments

CELL = 10
"""Speech frames to a sketch."""
CELL_SECONDS = CELL / FRAMES_PER_SECOND
_STRIDE = 2
_CELLS_AT_ONCE = 128


def cell_sums(features: Floats, background: Mixture) -> Floats:
    """(cells, frames, D) → (cells, K × (1 + D)): each cell's mean of γₜₖ [1, x]."""
    cells, length, size = features.shape
    powers = moments(features.reshape(-1, size))
    shares, totals, _ = background.responsibilities(powers)
    weighted = powers[:, : 1 + size] / (totals[:, None] * np.float32(length))
    by_cell = np.ascontiguousarray(shares.T).reshape(cells, length, -1).transpose(0, 2, 1)
    return np.asarray(by_cell @ weighted.reshape(cells, length, -1)).reshape(cells, -1)


def in_cells(features: Floats) -> Floats:
    """(frames, D) → (cells, frames, D), leaving out a last cell that isn't full."""
    return features[: len(features) // CELL * CELL : _STRIDE].reshape(-1, CELL // _STRIDE, features.shape[1])


@dataclass(frozen=True, eq=False)
class Sketcher:
    front_end: FrontEnd
    background: Mixture
    projection: Floats
    """(K × (1 + D), size), to axes along which the mean of one second of one voice varies by 1."""
    spread: Floats
    """(size,): the variance between voices along each axis."""

    def __call__(self, speech: Speech) -> Floats:
        """(cells, size)"""
        cells = in_cells(self.front_end(speech))
        sketches = np.empty((len(cells), len(self.spread)), np.float32)
        for at in range(0, len(cells), _CELLS_AT_ONCE):
            block = slice(at, at + _CELLS_AT_ONCE)
            np.matmul(cell_sums(cells[block], self.background), self.projection, out=sketches[block])
        return sketches
