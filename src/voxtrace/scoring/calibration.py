"""Normalised scores → log-likelihood ratios that don't take shared acoustics for a shared voice.

Two recordings are of one speaker or of two, and were made apart or in shared conditions. One softmax regression tells
the four cases apart, and the ratio sums over the conditions:

    LR = (p(x | same, apart) (1 − a) + p(x | same, shared) a) / (p(x | other, apart) (1 − b) + p(x | other, shared) b)

So a score that strangers in one room often reach earns a high ratio only if something shows that there is no such room:
the recordings' pauses differ, they are not strange in the same way, or other voices on one of them don't match too.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import mul

import numpy as np
from msgspec import field

from voxtrace.core.arrays import Floats, Ints
from voxtrace.core.stored import Stored

SAME_APART, SAME_SHARED, OTHER_APART, OTHER_SHARED = CASES = range(4)
_ENROLLED_SHARE = 0.1  # of a recording's other voices, that may be the enrolled speaker's own
_MOST_WITNESSES = 3  # other voices. They err together, so more are no more evidence


@dataclass(frozen=True, eq=False)
class Measures:
    """What is known of some trials. The arrays broadcast against each other."""

    score: Floats
    enrolled_seconds: Floats
    test_seconds: Floats
    compact_cosine: Floats
    leading_cosine: Floats
    """Along the few directions in which voices differ most, which a strange room touches less than the score."""
    shared_novelty: Floats
    """The dot product of the two sides' `Encoder.novelty`."""
    coarse_distance: Floats
    fine_distance: Floats
    """Between their pauses: see `conditions.pause_distances`."""
    pause_noise: Floats
    """Σ 1 / frames of pause. The fewer there are, the more they differ by chance."""


class CalibrationConfig(Stored, frozen=True):
    shared_if_same: float = field(name="shared_if_same", default=0.2)
    shared_if_other: float = field(name="shared_if_other", default=0.05)
    """The priors a and b."""
    shortest_seconds: float = field(name="shortest_seconds", default=0.5)
    longest_seconds: float = field(name="longest_seconds", default=30.0)
    """The fit has seen next to nothing beyond these."""
    half_noise_seconds: float = field(name="half_noise_seconds", default=12.0)
    """With so much speech, half of a voiceprint is still noise."""
    unrelated_score: float = field(name="unrelated_score", default=-3.0)
    """About that of two voiceprints at right angles."""
    knee_score: float = field(name="knee_score", default=1.0)
    """Where the lines may bend, since the cases differ in spread."""
    most_novelty: float = field(name="most_novelty", default=0.7)
    """The fit has seen little beyond it, where a higher score would come to count against a speaker."""
    same_sex_share: float = field(name="same_sex_share", default=1.0)
    """Of strangers. The fit's impostors are of the same sex, and the others hardly ever match."""
    guest_share: float = field(name="guest_share", default=0.1)
    """How often a voice was recorded somewhere else than the rest of its recording."""


@dataclass(frozen=True, eq=False)
class _Scaled:
    """The measures as the features take them."""

    measures: Measures
    config: CalibrationConfig

    @cached_property
    def score(self) -> Floats:
        """More speech sharpens every likeness, a stranger's too. This scales it back to the fitted lengths."""
        longest, half, unrelated = (
            self.config.longest_seconds,
            self.config.half_noise_seconds,
            self.config.unrelated_score,
        )
        first, second = ((1 + half / np.maximum(seconds, longest)) / (1 + half / longest) for seconds in self._seconds)
        return np.asarray(unrelated + (self.measures.score - unrelated) * np.sqrt(first * second))

    @cached_property
    def shorter(self) -> Floats:
        """How noisy the shorter side is, by its length."""
        return self._noise(np.minimum(*self._seconds))

    @cached_property
    def longer(self) -> Floats:
        return self._noise(np.maximum(*self._seconds))

    @cached_property
    def novelty(self) -> Floats:
        return np.asarray(np.arcsinh(5 * np.minimum(self.measures.shared_novelty, self.config.most_novelty)))

    @property
    def _seconds(self) -> tuple[Floats, Floats]:
        return self.measures.enrolled_seconds, self.measures.test_seconds

    def _noise(self, seconds: Floats) -> Floats:
        return np.asarray(np.clip(seconds, self.config.shortest_seconds, self.config.longest_seconds) ** -0.5)


FEATURES: dict[str, Callable[[_Scaled], Floats]] = {
    "constant": lambda x: np.ones(1, np.float32),
    "shorter": lambda x: x.shorter,
    "longer": lambda x: x.longer,
    "score": lambda x: x.score,
    "score*shorter": lambda x: x.score * x.shorter,
    "score*longer": lambda x: x.score * x.longer,
    "knee": lambda x: np.logaddexp(0, x.score - x.config.knee_score),
    "compact": lambda x: x.measures.compact_cosine,
    "compact*shorter": lambda x: x.measures.compact_cosine * x.shorter,
    "leading": lambda x: x.measures.leading_cosine,
    "novelty": lambda x: x.novelty,
    "novelty*score": lambda x: x.novelty * x.score,
    "coarse": lambda x: x.measures.coarse_distance,
    "fine": lambda x: x.measures.fine_distance,
    "fine*score": lambda x: x.measures.fine_distance * x.score,
    "pause_noise": lambda x: np.log(x.measures.pause_noise),
}
"""Model files name them, so a name keeps its meaning."""
_FORMAT_1 = tuple(FEATURES)[:9]


def feature_values(measures: Measures, features: tuple[str, ...], config: CalibrationConfig) -> list[Floats]:
    scaled = _Scaled(measures, config)
    return [FEATURES[name](scaled) for name in features]


class Calibration(Stored, frozen=True):
    weights: Floats = field(name="weights")
    """(cases, features): the log-likelihood of each case is linear in the features."""
    features: tuple[str, ...] = field(name="features", default=_FORMAT_1)
    """Format 1 names none, and has further columns that count for nothing between two recordings."""
    config: CalibrationConfig = field(name="config", default=CalibrationConfig())

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or len(self.weights) != len(CASES) or not self.weights.size:
            raise ValueError("its calibration has the wrong shape")
        if unknown := set(self.features) - FEATURES.keys():
            raise ValueError(f"its calibration has the unknown feature {min(unknown)!r}")

    def log_likelihoods(self, measures: Measures) -> Floats:
        """(cases, ...), up to a term that they share."""
        values = feature_values(measures, self.features, self.config)
        return np.stack(np.broadcast_arrays(*(sum(map(mul, row, values)) for row in self.weights.tolist())))


def llrs(logs: Floats, config: CalibrationConfig, doubt: Floats | float = 1.0) -> Floats:
    """From each case's log-likelihoods. `doubt` scales the prior that strangers share their conditions."""
    same = _mixed(logs[SAME_APART], logs[SAME_SHARED], config.shared_if_same)
    other = _mixed(logs[OTHER_APART], logs[OTHER_SHARED], config.shared_if_other * doubt)
    return np.asarray(same - other - math.log(config.same_sex_share), np.float32)


def doubt_in_recording(logs: Floats, config: CalibrationConfig, homes: Ints) -> Floats:
    """(cases, enrolled, voices) and the number of each voice's recording → the `doubt` of each pair.

    A room that an enrolment shares with a recording would show in the recording's other voices too.
    """
    shared = _mixed(logs[OTHER_SHARED], logs[SAME_SHARED], _ENROLLED_SHARE)
    evidence = shared - _mixed(logs[OTHER_APART], logs[SAME_APART], _ENROLLED_SHARE)
    sizes = np.bincount(homes).astype(np.float32)
    sums = evidence @ (homes[:, None] == np.arange(len(sizes)))
    total = (sums[:, homes] - evidence) * (_MOST_WITNESSES / np.maximum(sizes[homes] - 1, _MOST_WITNESSES))
    return np.asarray(np.exp(total.clip(math.log(config.guest_share), 0)))


def _mixed(first: Floats, second: Floats, share: Floats | float) -> Floats:
    """Of two log-likelihoods, the second with this prior."""
    return np.asarray(
        np.logaddexp(first + np.log1p(-share, dtype=np.float32), second + np.log(share, dtype=np.float32))
    )
