"""Which components of a mixture each frame belongs to. Only a few dozen of hundreds matter."""

import numpy as np

from voxtrace.core.arrays import Floats

_PRUNING_NATS = 9  # below a frame's best component. Those beyond it hold about 0.03% of speech's weight
_FEWEST_SPARSE_SUMS = 20_000  # for fewer, a sparse product gains little, and SciPy takes 0.15 s to load


def weighed(log_densities: Floats, values: Floats) -> tuple[Floats, Floats]:
    """(K, frames) of log wₖ N(x; μₖ, σₖ²) and (frames, W) → (K, W) of Σₜ γₜₖ valuesₜ, and (frames,) of log p(x).

    It overwrites the densities.
    """
    best = log_densities.max(0)
    weigh = _dense if len(log_densities) * values.shape[1] < _FEWEST_SPARSE_SUMS else _sparse
    sums, totals = weigh(log_densities, best, values)
    return sums, best + np.log(totals)


def _dense(log_densities: Floats, best: Floats, values: Floats) -> tuple[Floats, Floats]:
    log_densities -= best
    kept = log_densities >= -_PRUNING_NATS
    shares = np.exp(log_densities, out=log_densities)
    shares *= kept
    totals = shares.sum(0)
    return shares @ (values / totals[:, None]), totals


def _sparse(log_densities: Floats, best: Floats, values: Floats) -> tuple[Floats, Floats]:
    from scipy.sparse import csr_array

    places = np.flatnonzero(log_densities >= best - _PRUNING_NATS)
    frames = places - places // len(best) * len(best)  # several times faster than %
    shares = np.exp(log_densities.take(places) - best.take(frames))
    totals = np.bincount(frames, shares, len(best)).astype(np.float32)
    rows = places.searchsorted(np.arange(len(log_densities) + 1) * len(best))
    return csr_array((shares / totals.take(frames), frames, rows), log_densities.shape) @ values, totals
