"""A mixture of diagonal Gaussians."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxtrace.arrays import Floats

BLOCK = 1024
"""Frames at a time: about as many as stay in cache."""
_LOG_FLOOR = -30  # below it, posteriors turn subnormal and slow the products that follow tenfold


def moments(frames: Floats) -> Floats:
    """(frames, D) → (frames, 1 + 2D) holding [1, x, x²], on which log densities are linear."""
    size = frames.shape[1]
    powers = np.empty((len(frames), 1 + 2 * size), np.float32)
    powers[:, 0] = 1
    powers[:, 1 : 1 + size] = frames
    np.square(frames, out=powers[:, 1 + size :])
    return powers


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Floats
    """(K,)"""
    means: Floats
    """(K, D)"""
    deviations: Floats
    """(K, D)"""

    @cached_property
    def _natural(self) -> Floats:
        """(K, 1 + 2D): the coefficients of [1, x, x²] in log wₖ N(x; μₖ, σₖ²)."""
        precision = self.deviations.astype(np.float64) ** -2
        constant = np.log(self.weights) - (np.log(2 * np.pi / precision) + self.means**2 * precision).sum(1) / 2
        return np.column_stack([constant, self.means * precision, -precision / 2]).astype(np.float32)

    def log_densities(self, powers: Floats) -> Floats:
        """`moments` of some frames → (K, frames) of log wₖ N(x; μₖ, σₖ²)."""
        return self._natural @ powers.T

    def responsibilities(self, powers: Floats) -> tuple[Floats, Floats, Floats]:
        """Unnormalised posteriors (K, frames), their sums (frames,), and log p(x) (frames,).

        Dividing is left to the caller, who can do it to a smaller array.
        """
        shares = self.log_densities(powers)
        best = shares.max(0)
        shares -= best
        np.exp(shares.clip(_LOG_FLOOR, 0, out=shares), out=shares)
        totals = np.ones(len(shares), np.float32) @ shares
        return shares, totals, best + np.log(totals)

    def log_likelihoods(self, frames: Floats) -> Floats:
        """(frames, D) → (frames,) of log p(x)."""
        starts = range(0, len(frames), BLOCK)
        return np.concatenate([self.responsibilities(moments(frames[at : at + BLOCK]))[2] for at in starts])

    def weighted_sums(self, frames: Floats, order: int) -> tuple[Floats, float]:
        """Σₜ γₜₖ [1, x] or, at order 2, Σₜ γₜₖ [1, x, x²], in float64; and Σₜ log p(x)."""
        width = 1 + order * frames.shape[1]
        sums, log_likelihood = np.zeros((len(self.weights), width)), 0.0
        for at in range(0, len(frames), BLOCK):
            powers = moments(frames[at : at + BLOCK])
            shares, totals, frame_likelihoods = self.responsibilities(powers)
            sums += shares @ (powers[:, :width] / totals[:, None])
            log_likelihood += float(frame_likelihoods.sum(dtype=np.float64))
        return sums, log_likelihood
