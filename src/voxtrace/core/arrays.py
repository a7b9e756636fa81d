"""Names for the array types, whose shapes are in the docstrings, and the geometry of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def directions(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    return np.asarray(vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-20)[..., None])


def squared_distances(first: Floats, second: Floats) -> Floats:
    """(M, E) and (N, E) → (M, N). Rounding may leave one just below zero."""
    return np.asarray(np.vecdot(first, first)[:, None] + np.vecdot(second, second) - 2 * first @ second.T)
