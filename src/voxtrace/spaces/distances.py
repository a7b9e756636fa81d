"""Collet et al.'s three distances (eqs. 3, 5 and 7). Each takes (M, E) and (N, E), and gives (M, N)."""

from collections.abc import Callable

import numpy as np

from voxtrace.core.arrays import Floats, directions, squared_distances

Distance = Callable[[Floats, Floats], Floats]


def euclidean(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.sqrt(np.maximum(squared_distances(first, second), 0)))


def angular(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.arccos(np.clip(directions(first) @ directions(second).T, -1, 1)))


def correlation(first: Floats, second: Floats) -> Floats:
    first, second = (directions(vectors - vectors.mean(1, keepdims=True)) for vectors in (first, second))
    return 1 - first @ second.T
