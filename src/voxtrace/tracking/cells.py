"""Speech as cells of a tenth of a second, whose moments add up to a full-covariance Gaussian of any stretch.

Nothing is normalised: within one recording, the microphone helps to tell voices apart.
"""

from dataclasses import dataclass

import numpy as np

from voxtrace.arrays import Floats, Ints
from voxtrace.features.cepstra import FrontEnd
from voxtrace.features.speech import Speech

CELL = 10
"""Speech frames to a cell."""
FRONT_END = FrontEnd(cepstra=26, high=7600, scale="broad")
_LONGEST_GAP = 50  # frames of silence within a stretch


@dataclass(frozen=True, eq=False)
class Cells:
    voiced: Ints
    """The speech frames. The last few fill no cell."""
    moments: Floats
    """(cells, 1 + D, 1 + D): Σ [1, x] [1, x]ᵀ, which holds the count, the sum and the scatter."""

    @classmethod
    def of(cls, speech: Speech) -> "Cells":
        voiced = np.flatnonzero(speech.voiced)
        return cls(voiced, cell_moments(FRONT_END.static(speech.frames)[voiced, 1:]))

    @property
    def centres(self) -> Ints:
        """The frame in the middle of each cell."""
        return self.voiced[CELL // 2 :: CELL][: len(self.moments)]


def cell_moments(features: Floats) -> Floats:
    cells, size = len(features) // CELL, features.shape[1]
    padded = np.ones((cells, CELL, 1 + size), np.float32)
    padded[..., 1:] = features[: cells * CELL].reshape(cells, CELL, size)
    return np.asarray(np.ascontiguousarray(padded.transpose(0, 2, 1)) @ padded)


def spans_of(voiced: Ints, own: Ints) -> list[tuple[int, int]]:
    """The runs of the frames `voiced[own]` that no other speech, and no long pause, interrupts."""
    breaks = np.flatnonzero((np.diff(own) > 1) | (np.diff(voiced[own]) > _LONGEST_GAP)) + 1
    return [(int(run[0]), int(run[-1]) + 1) for run in np.split(voiced[own], breaks)]
