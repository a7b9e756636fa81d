"""Cutting speech at pauses, and where the Bayesian information criterion finds a change of speaker."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtrace.arrays import Floats, Ints
from voxtrace.tracking.cells import CELL, Cells

PENALTY = 1.7  # a segment that must carry its own evidence is cut only by clear changes
CEPSTRA = 12  # a second of speech can't fill a larger covariance
_REACH = 12  # cells compared on each side of a candidate
_SHORTEST = 6  # cells between changes
_PAUSE = 50  # frames of silence that always end a segment


def segments(cells: Cells, penalty: float = PENALTY) -> list[tuple[int, int]]:
    """The (start, stop) frames of each stretch that seems to be one voice."""
    ends = [*cuts(cells, penalty).tolist(), len(cells.voiced)]
    return [(int(cells.voiced[first]), int(cells.voiced[last - 1]) + 1) for first, last in pairwise([0, *ends]) if last]


def cuts(cells: Cells, penalty: float) -> Ints:
    """Where each segment but the first begins, counted in speech frames."""
    changes = CELL * speaker_changes(cells.moments[:, : 1 + CEPSTRA, : 1 + CEPSTRA], penalty)
    pauses = np.flatnonzero(np.diff(cells.voiced) > _PAUSE) + 1
    # A change that is found close to a pause is that pause.
    return np.union1d(changes[(abs(changes[:, None] - pauses) > _SHORTEST * CELL // 2).all(1)], pauses)


def speaker_changes(moments: Floats, penalty: float) -> Ints:
    """The cells at which two Gaussians explain the neighbourhood better than one, after paying for their parameters."""
    cells, size = len(moments), moments.shape[1] - 1
    if cells < 2 * _SHORTEST:
        return np.zeros(0, int)
    # Empty cells shorten the windows at the ends. Each half serves before one candidate and after another.
    padded = np.zeros((cells + 2 * (_REACH - _SHORTEST), 1 + size, 1 + size))
    padded[_REACH - _SHORTEST :][:cells] = moments
    halves = np.einsum("wijc->wij", sliding_window_view(padded, _REACH, axis=0))
    whole = halves[:-_REACH] + halves[_REACH:]
    price = penalty * size * (size + 3) / 2 * np.log(whole[:, 0, 0])
    both, each = _spread(whole), _spread(halves)
    gain = (both - each[:-_REACH] - each[_REACH:] - price) / 2

    nearby = sliding_window_view(np.pad(gain, _SHORTEST - 1), 2 * _SHORTEST - 1)
    return _SHORTEST + np.flatnonzero((gain > 0) & (nearby.argmax(1) == _SHORTEST - 1))


def _spread(sums: Floats) -> Floats:
    """n log |Σ| of each window. The Cholesky factor's first column takes out the count and the mean."""
    counts, size = sums[:, 0, 0].copy(), sums.shape[1] - 1
    np.einsum("wdd->wd", sums)[:, 1:] += 1e-3 * counts[:, None]  # a steady tone has no spread at all
    diagonal = np.einsum("wdd->wd", np.linalg.cholesky(sums))[:, 1:]
    return np.asarray(counts * (2 * np.log(diagonal).sum(1) - size * np.log(counts)))
