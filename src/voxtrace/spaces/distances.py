"""Paper B's three distances (eqs. 3, 5 and 7). Each takes (M, E) and (N, E), and gives (M, N)."""

from collections.abc import Callable

import numpy as np

from voxtrace.arrays import Floats

Distance = Callable[[Floats, Floats], Floats]


def directions(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    return np.asarray(vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-20)[..., None])


def euclidean(first: Floats, second: Floats) -> Floats:
    squares = np.vecdot(first, first)[:, None] + np.vecdot(second, second) - 2 * first @ second.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def angular(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.arccos(np.clip(directions(first) @ directions(second).T, -1, 1)))


def correlation(first: Floats, second: Floats) -> Floats:
    first, second = (directions(vectors - vectors.mean(1, keepdims=True)) for vectors in (first, second))
    return 1 - first @ second.T
