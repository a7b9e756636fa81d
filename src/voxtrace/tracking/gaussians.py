"""One full-covariance Gaussian for each group of cells, and how far apart two groups are."""

from dataclasses import dataclass

import numpy as np

from voxtrace.arrays import Floats

_PRIOR_FRAMES = 100  # each covariance leans this much on the recording's own
DRIFT_FRAMES = 1000  # beyond this, hearing more of a voice no longer pins it down: what it says matters as much


def _scatters(moments: Floats) -> Floats:
    return moments[:, 1:, 1:] - moments[:, 1:, :1] * moments[:, :1, 1:] / moments[:, :1, :1]


def usual_covariance(moments: Floats) -> Floats:
    """Within the groups, pooled."""
    return np.asarray(_scatters(moments).sum(0) / moments[:, 0, 0].sum() + 1e-2 * np.eye(moments.shape[1] - 1))


def log_densities(moments: Floats, usual: Floats) -> Floats:
    """Each group's log density as coefficients of the moments: its sum over any cells is one dot product."""
    counts = moments[:, :1, :1]
    covariances = (_scatters(moments) + _PRIOR_FRAMES * usual) / (counts + _PRIOR_FRAMES)
    means, form = moments[:, 1:, :1] / counts, np.empty_like(moments)
    form[:, 1:, 1:] = np.linalg.inv(covariances)
    form[:, 1:, :1] = -form[:, 1:, 1:] @ means
    form[:, 0, 1:] = form[:, 1:, 0]
    form[:, 0, 0] = np.linalg.slogdet(covariances)[1] - (form[:, 1:, :1] * means).sum((1, 2))
    return np.asarray(form.reshape(len(form), -1) / -2)


@dataclass(frozen=True, eq=False)
class Gaussians:
    moments: Floats
    """(groups, 1 + D, 1 + D), in float64."""
    densities: Floats
    """From `log_densities`."""

    @classmethod
    def of(cls, moments: Floats, usual: Floats) -> "Gaussians":
        return cls(moments, log_densities(moments, usual))

    @property
    def frames(self) -> Floats:
        return self.moments[:, 0, 0]

    @property
    def parameters(self) -> float:
        size = self.moments.shape[1] - 1
        return float(size * (size + 3) / 2)

    def distances(self) -> Floats:
        """(groups, groups): the symmetric divergence, scaled so that one voice gives much the same at any length.

        It rests on differences alone, so a room that colours every voice alike changes nothing.
        """
        fits = self.moments.reshape(len(self.moments), -1) @ self.densities.T / self.frames[:, None]
        losses = fits.diagonal()[:, None] - fits
        noise = 1 / self.frames[:, None] + 1 / self.frames + 1 / DRIFT_FRAMES
        return np.asarray((losses + losses.T) / (2 * self.parameters * noise))

    def gains(self, cells: Floats) -> Floats:
        """(cells, groups) of log-likelihoods. A small group fits its own cells too well, and is charged for that."""
        optimism = cells[:, :1, 0] * self.parameters / (self.frames + _PRIOR_FRAMES)
        return np.asarray(cells.reshape(len(cells), -1) @ self.densities.T.astype(np.float32) - optimism)
