"""Rows of floats held as bytes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxtrace.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Quantised:
    codes: Ints
    """(rows, columns) of int8."""
    scales: Floats
    """(rows,)"""

    def __post_init__(self) -> None:
        if self.codes.ndim != 2 or self.scales.shape != self.codes.shape[:1]:
            raise ValueError("it needs one scale for each row")

    @classmethod
    def of(cls, rows: Floats) -> "Quantised":
        scales = np.maximum(abs(rows).max(1, initial=0), 1e-20).astype(np.float32) / 127
        return cls(np.rint(rows / scales[:, None]).astype(np.int8), scales)

    @cached_property
    def _floats(self) -> Floats:
        return self.codes.astype(np.float32)

    def dot(self, vectors: Floats) -> Floats:
        """(n, columns) → (n, rows): each vector's product with each row."""
        return (self._floats @ vectors.T).T * self.scales

    def combine(self, weights: Floats) -> Floats:
        """(n, rows) → (n, columns): weighted sums of the rows."""
        return (weights * self.scales) @ self._floats
