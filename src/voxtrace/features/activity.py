"""Speech detection by a two-Gaussian model of log energy."""

import numpy as np

from voxtrace.arrays import Bools, Floats
from voxtrace.features.frames import SILENT

_RANGE = 16.0  # nats (70 dB) below the loud frames; anything fainter is silence and takes no part in the fit
_BINS = 64
_LEAST_CONTRAST = 1.4  # nats (6 dB) between the two means. Hum, tones and steady noise have less
_THRESHOLD = 0.3  # of the way from the quiet mean to the loud one
_HANGOVER = 18  # frames kept on each side: weak consonants say much about a speaker
_SHORTEST = 5  # frames in a row; fewer is a click


def detect_speech(log_energy: Floats) -> Bools:
    """(frames,) → which are speech. The answer is the same at any recording level."""
    audible = log_energy > SILENT
    if audible.sum() < 2 * _SHORTEST:
        return np.zeros(len(log_energy), bool)
    quiet, loud = _two_means(log_energy[audible])
    if loud - quiet < _LEAST_CONTRAST:
        return np.zeros(len(log_energy), bool)
    sustained = _count_near(log_energy > quiet + _THRESHOLD * (loud - quiet), _SHORTEST // 2) == _SHORTEST
    return (_count_near(sustained, _HANGOVER) > 0) & audible & (log_energy > loud - _RANGE)


def _count_near(flags: Bools, reach: int) -> Floats:
    return np.convolve(flags, np.ones(2 * reach + 1, np.float32))[reach:-reach]


def _two_means(values: Floats) -> tuple[float, float]:
    """EM with one shared variance, on a histogram so that its cost doesn't grow with the audio."""
    ordered = np.sort(values)
    top = ordered[int(0.99 * len(ordered))]
    ordered = ordered[np.searchsorted(ordered, top - _RANGE) :]
    counts = np.bincount(np.maximum((top - ordered) * (_BINS / _RANGE), 0).astype(int), minlength=_BINS + 1)
    centres = top - (np.arange(len(counts)) + 0.5) * (_RANGE / _BINS)
    means, weights, variance = np.array([[ordered[len(ordered) // 10]], [top - 1]]), np.ones((2, 1)), 2.0
    for _ in range(8):
        shares = weights * np.exp(-((centres - means) ** 2) / (2 * variance)) + 1e-100
        shares *= counts / shares.sum(0)
        weights = shares.sum(1, keepdims=True)
        means = shares @ centres[:, None] / weights
        variance = ((centres - means) ** 2 * shares).sum() / len(ordered) + 0.05
    return float(means.min()), float(means.max())
