"""A mixture of diagonal Gaussians."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import field

from voxtrace.core.arrays import Floats
from voxtrace.core.stored import Stored
from voxtrace.gmm.posteriors import weighed

BLOCK_FRAMES = 1536
"""About as many as stay in cache."""


def moments(frames: Floats) -> Floats:
    """(frames, D) → (frames, 1 + 2D) holding [1, x, x²], on which log densities are linear."""
    size = frames.shape[1]
    powers = np.empty((len(frames), 1 + 2 * size), np.float32)
    powers[:, 0] = 1
    powers[:, 1 : 1 + size] = frames
    np.square(frames, out=powers[:, 1 + size :])
    return powers


class Mixture(Stored, frozen=True):
    weights: Floats = field(name="weights")
    """(K,)"""
    means: Floats = field(name="means")
    """(K, D)"""
    deviations: Floats = field(name="deviations")
    """(K, D)"""

    def check(self, dimensions: int) -> None:
        """For one that comes from a file. Raises ValueError."""
        shape = self.weights.size, dimensions
        if (self.weights.shape, self.means.shape, self.deviations.shape) != (shape[:1], shape, shape):
            raise ValueError("its arrays don't fit its front end and each other")
        if not (shape[0] and self.weights.min() > 0 and self.deviations.min() > 0):
            raise ValueError("its mixture needs positive weights and deviations")

    @cached_property
    def _natural(self) -> Floats:
        """(K, 1 + 2D): the coefficients of [1, x, x²] in log wₖ N(x; μₖ, σₖ²)."""
        precision = self.deviations.astype(np.float64) ** -2
        constant = np.log(self.weights) - (np.log(2 * np.pi / precision) + self.means**2 * precision).sum(1) / 2
        return np.column_stack([constant, self.means * precision, -precision / 2]).astype(np.float32)

    def tempered(self, power: float) -> "Mixture":
        """One whose posteriors are these to a power, normalised. Below 1, each frame is shared more widely."""
        logs = power * np.log(self.weights, dtype=np.float64) + (1 - power) * np.log(self.deviations).sum(1)
        weights = np.exp(logs - np.logaddexp.reduce(logs)).astype(np.float32)
        return Mixture(weights, self.means, self.deviations / np.float32(power**0.5))

    def log_densities(self, powers: Floats) -> Floats:
        """`moments` of some frames → (K, frames) of log wₖ N(x; μₖ, σₖ²)."""
        return self._natural @ powers.T

    def _weighed(self, frames: Floats, width: int) -> Iterator[tuple[Floats, Floats]]:
        """Block by block, the weighted sums of so many of the `moments`, and the frames' log-likelihoods."""
        for at in range(0, len(frames), BLOCK_FRAMES):
            powers = moments(frames[at : at + BLOCK_FRAMES])
            yield weighed(self.log_densities(powers), powers[:, :width])

    def log_likelihoods(self, frames: Floats) -> Floats:
        """(frames, D) → (frames,) of log p(x)."""
        return np.concatenate([log_likelihoods for _, log_likelihoods in self._weighed(frames, 0)])

    def weighted_sums(self, frames: Floats, order: int) -> tuple[Floats, float]:
        """Σₜ γₜₖ [1, x] or, at order 2, Σₜ γₜₖ [1, x, x²], in float64; and Σₜ log p(x)."""
        width = 1 + order * frames.shape[1]
        sums, log_likelihood = np.zeros((len(self.weights), width)), 0.0
        for block_sums, log_likelihoods in self._weighed(frames, width):
            sums += block_sums
            log_likelihood += float(log_likelihoods.sum(dtype=np.float64))
        return sums, log_likelihood
