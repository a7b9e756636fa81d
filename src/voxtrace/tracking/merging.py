"""Joining the voices of one recording that the encoder hears as one."""

from collections.abc import Sequence

import numpy as np

from voxtrace.arrays import Ints
from voxtrace.scoring.system import Prints, System
from voxtrace.spaces.encoder import Evidence

MERGE = 2.0


def merge(system: System, evidence: Sequence[Evidence], speakers: int | None = None) -> tuple[Ints, Prints]:
    """Which merged voice each one belongs to, and the merged voices' prints. With `speakers`, that many remain."""
    pooled, prints, groups = list(evidence), system.prints(evidence), np.arange(len(evidence))
    while len(pooled) > (speakers or 1):
        llrs = system.within_recording(prints, prints)
        np.fill_diagonal(llrs, -np.inf)
        best, voices = llrs.argmax(1), np.arange(len(pooled))
        mutual = voices[(best[best] == voices) & (voices < best)]
        mutual = mutual[np.argsort(-llrs[mutual, best[mutual]])][: len(pooled) - (speakers or 1)]
        joining = mutual[llrs[mutual, best[mutual]] > MERGE]
        if not len(joining) and not (speakers and len(joining := mutual[:1])):
            break
        for voice in joining:
            pooled[voice] += pooled[best[voice]]
        prints[joining] = system.prints([pooled[voice] for voice in joining])
        voices[best[joining]] = joining
        kept, renumbered = np.unique(voices, return_inverse=True)
        pooled, prints, groups = [pooled[voice] for voice in kept], prints[kept], renumbered[groups]
    return groups, prints
