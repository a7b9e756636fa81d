"""Changes of speaker by the Bayesian information criterion, and the segmenter that needs nothing more."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtrace.core.arrays import Floats, Ints
from voxtrace.diarization.segmentation import Window
from voxtrace.features.frames import Frames
from voxtrace.features.learned_vad import LearnedVad
from voxtrace.features.vad import detect_speech

CEPSTRA = 12  # a second of speech can't fill a larger covariance
SHORTEST = 6
"""Cells between changes."""
_REACH = 12  # cells compared on each side of a candidate


@dataclass(frozen=True)
class BicSegmenter:
    """A `Segmenter` with no segmentation network. It leaves the speech whole, for `speaker_changes` to cut."""

    vad: LearnedVad | None = None
    """With none, speech is found by its energy, as in the papers."""

    def __call__(self, frames: Frames) -> list[Window]:
        speech_mask = self.vad(frames) if self.vad else detect_speech(frames.log_energy)
        return [Window(0, speech_mask[:, None].astype(np.float32))]


def speaker_changes(moments: Floats, penalty: float) -> Ints:
    """The cells at which two Gaussians explain the neighbourhood better than one, after paying for their parameters."""
    cells, size = len(moments), moments.shape[1] - 1
    if cells < 2 * SHORTEST:
        return np.zeros(0, int)
    # Empty cells shorten the windows at the ends. Each half serves before one candidate and after another.
    padded = np.zeros((cells + 2 * (_REACH - SHORTEST), 1 + size, 1 + size))
    padded[_REACH - SHORTEST :][:cells] = moments
    halves = _running_sums(padded, _REACH)
    whole = halves[:-_REACH] + halves[_REACH:]
    price = penalty * size * (size + 3) / 2 * np.log(whole[:, 0, 0])
    both, each = _spread(whole), _spread(halves)
    gain = (both - each[:-_REACH] - each[_REACH:] - price) / 2

    nearby = sliding_window_view(np.pad(gain, SHORTEST - 1), 2 * SHORTEST - 1)
    return SHORTEST + np.flatnonzero((gain > 0) & (nearby.argmax(1) == SHORTEST - 1))


def _running_sums(values: Floats, length: int) -> Floats:
    """Along the first axis. Halving the length spares most of the additions."""
    if length % 2:
        return reduce(add, (values[at : len(values) - length + 1 + at] for at in range(length)))
    halves = _running_sums(values, length // 2)
    return halves[: -length // 2] + halves[length // 2 :]


def _spread(sums: Floats) -> Floats:
    """n log |Σ| of each window. The Cholesky factor's first column takes out the count and the mean."""
    counts, size = sums[:, 0, 0].copy(), sums.shape[1] - 1
    np.einsum("wdd->wd", sums)[:, 1:] += 1e-3 * counts[:, None]  # a steady tone has no spread at all
    diagonal = np.einsum("wdd->wd", np.linalg.cholesky(sums))[:, 1:]
    return np.asarray(counts * (2 * np.log(diagonal).sum(1) - size * np.log(counts)))
