"""Which of an archive's voices to believe are one person's.

`Rule.needed` suits a person who is in one recording or none. But people recur, so the share of the archive that is
theirs gets a beta prior, and each voice is judged given the others that are believed. With k of those among N voices,
its prior odds are (a + k) / (b + N − 1 − k), where a and b are such that k = 0 gives `Rule.needed(N)`.
"""

import numpy as np

from voxtrace.arrays import Floats
from voxtrace.scoring.decisions import Rule

_RECURRENCE = 9  # 1 / a, which is the rule's number of strangers for each speaker


def needed(rule: Rule, scores: Floats, voices: int) -> float:
    """The score from which a voice is believed, given the best `scores` of so many `voices`.

    It is that of the largest set whose members all reach it. It never falls below what one trial needs, since a
    look-alike who recurs is not fresh evidence each time.
    """
    if rule.threshold is not None:
        return rule.threshold
    others = np.arange(len(scores))
    alone = np.array([rule.needed(voices - count) for count in range(len(scores))])
    bars = np.maximum(alone - np.log1p(_RECURRENCE * others), rule.needed())
    reached = np.flatnonzero(np.sort(scores)[::-1] >= bars)
    return float(bars[reached[-1]]) if len(reached) else rule.needed(voices)
