"""Cutting speech at pauses, and where the Bayesian information criterion finds a change of speaker."""

from itertools import pairwise

import numpy as np

from voxtrace.arrays import Bools, Floats, Ints
from voxtrace.features.cepstra import FrontEnd
from voxtrace.features.speech import Speech

_FRONT_END = FrontEnd(cepstra=12, scale="broad")
_STEP = 10  # frames between candidate changes
_REACH = 12  # steps compared on each side of a candidate
_SHORTEST = 6  # steps between changes
_PAUSE = 50  # frames of silence that always end a segment


def segments(speech: Speech, penalty: float = 1.3) -> list[tuple[int, int]]:
    """The (start, stop) frames of each stretch that seems to be one voice."""
    voiced = np.flatnonzero(speech.voiced)
    if not len(voiced):
        return []
    changes = speaker_changes(_FRONT_END.static(speech.frames)[voiced, 1:], penalty)
    pauses = np.flatnonzero(np.diff(voiced) > _PAUSE) + 1
    # A change that is found close to a pause is that pause.
    apart: Bools = (abs(changes[:, None] - pauses) > _SHORTEST * _STEP // 2).all(1)
    cuts = sorted({0, *changes[apart].tolist(), *pauses.tolist(), len(voiced)})
    return [(int(voiced[first]), int(voiced[last - 1]) + 1) for first, last in pairwise(cuts)]


def speaker_changes(features: Floats, penalty: float) -> Ints:
    """(frames, D) → the frames at which two full-covariance Gaussians explain the neighbourhood better than one."""
    steps, size = len(features) // _STEP, features.shape[1]
    if steps < 2 * _SHORTEST:
        return np.zeros(0, int)
    # With a 1 before each frame, one running sum of outer products holds the count, the sum and the scatter.
    padded = np.ones((steps, _STEP, 1 + size))
    padded[..., 1:] = (features - features.mean(0))[: steps * _STEP].reshape(steps, _STEP, size)
    running = np.zeros((steps + 1, 1 + size, 1 + size))
    np.cumsum(padded.transpose(0, 2, 1) @ padded, axis=0, out=running[1:])

    at = np.arange(_SHORTEST, steps - _SHORTEST + 1)
    first, last = np.maximum(at - _REACH, 0), np.minimum(at + _REACH, steps)
    # Most windows serve twice: after one candidate and before another.
    windows, which = np.unique(np.stack([first, first, at]) * (steps + 1) + [last, at, last], return_inverse=True)
    both, before, after = _spread(running[windows % (steps + 1)] - running[windows // (steps + 1)])[which]
    parameters = size * (size + 3) / 2
    gain = (both - before - after - penalty * parameters * np.log((last - first) * _STEP)) / 2

    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(gain, _SHORTEST - 1), 2 * _SHORTEST - 1)
    return np.asarray(at[(gain > 0) & (nearby.argmax(1) == _SHORTEST - 1)] * _STEP)


def _spread(sums: Floats) -> Floats:
    """n log |Σ| of each window. The Cholesky factor's first column takes out the count and the mean."""
    counts, size = sums[:, 0, 0].copy(), sums.shape[1] - 1
    np.einsum("wdd->wd", sums)[:, 1:] += 1e-3 * counts[:, None]  # a steady tone has no spread at all
    diagonal = np.einsum("wdd->wd", np.linalg.cholesky(sums))[:, 1:]
    return np.asarray(counts * (2 * np.log(diagonal).sum(1) - size * np.log(counts)))
