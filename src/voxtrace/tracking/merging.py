"""Joining the voices of one recording that the encoder hears as one."""

from collections.abc import Sequence

import numpy as np

from voxtrace.arrays import Ints
from voxtrace.scoring.system import Prints, System
from voxtrace.tracking.clustering import nearest_pairs
from voxtrace.tracking.gaussians import Gaussians, usual_covariance
from voxtrace.tracking.voice import Voice

# A room can make strangers alike to the encoder, and different words make one voice unlike itself to the Gaussians.
# So both have a say: each unit of distance beyond _EVEN asks for _NATS more of the encoder's log-likelihood ratio.
_EVEN = 3.8
_NATS = 3.0
_BESIDE_A_NETWORK = -1.0, 0.0  # the least and the most that is asked of a network, which knows far better


def merge(system: System, voices: Sequence[Voice], speakers: int | None = None) -> tuple[Ints, Prints]:
    """Which merged voice each one belongs to, and the merged voices' prints. With `speakers`, that many remain."""
    pooled, groups = list(voices), np.arange(len(voices))
    prints = system.prints([voice.evidence for voice in voices])
    usual = usual_covariance(np.array([voice.moments for voice in voices]))
    while (spare := len(pooled) - (speakers or 1)) > 0:
        distances = Gaussians.of(np.array([voice.moments for voice in pooled]), usual).distances()
        asked = _NATS * (distances - _EVEN)
        if system.encoder.costly:
            asked = asked.clip(*_BESIDE_A_NETWORK)
        doubts = asked - system.within_recording(prints, prints)
        first, second = (side[:spare] for side in nearest_pairs(doubts, 0))
        if speakers and not len(first):
            first, second = (side[:1] for side in nearest_pairs(doubts, np.inf))
        if not len(first):
            break
        for kept, gone in zip(first, second, strict=True):
            pooled[kept] += pooled[gone]
        prints[first] = system.prints([pooled[kept].evidence for kept in first])
        joined = np.arange(len(pooled))
        joined[second] = first
        remaining, renumbered = np.unique(joined, return_inverse=True)
        pooled, prints, groups = [pooled[kept] for kept in remaining], prints[remaining], renumbered[groups]
    return groups, prints
