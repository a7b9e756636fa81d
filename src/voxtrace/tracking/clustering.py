"""Grouping sketches by voice, and moving the boundaries between the groups. Arrays in, arrays out."""

import numpy as np

from voxtrace.arrays import Floats, Ints
from voxtrace.spaces.sketch import CELL_SECONDS

DRIFT = 0.12
"""How much a voice's mean wanders however long it is heard, as a share of the variance of one second."""
SAME_ROOM = 0.3
"""The share of the spread between voices that remains when they have one microphone."""
SWITCH = 6.0
"""What a change of voice costs in mid-speech, in nats."""
PAUSE_SHARE = 0.4


def _variance(seconds: Floats) -> Floats:
    return (1 / seconds + DRIFT).astype(np.float32)


def affinities(means: Floats, seconds: Floats, other_means: Floats, other_seconds: Floats, spread: Floats) -> Floats:
    """(groups, others): the log-likelihood ratio that two groups are one voice.

    It rests on their difference alone, so that a room which colours every voice alike is no evidence.
    """
    same = (_variance(seconds)[:, None] + _variance(other_seconds))[..., None]
    ratio = same / (same + np.float32(2 * SAME_ROOM) * spread)
    squares = np.square(means[:, None] - other_means)
    return np.asarray(-(np.einsum("abd,abd->ab", squares, 1 - ratio) / same[..., 0] + np.log(ratio).sum(2)) / 2)


def agglomerate(sums: Floats, seconds: Floats, settled: int, spread: Floats, threshold: float) -> Ints:
    """For each group, the first of those it has joined. The first `settled` groups never join each other.

    `sums` is (groups, size), each a mean sketch times its seconds.
    """
    sums, seconds, leader = sums.copy(), seconds.copy(), np.arange(len(seconds))
    alive, changed = leader.copy(), leader[settled:].copy()
    table = np.full((len(leader), len(leader)), -np.inf, np.float32)
    while len(changed):
        means = sums / seconds[:, None]
        fresh = affinities(means[changed], seconds[changed], means[alive], seconds[alive], spread)
        table[np.ix_(changed, alive)], table[np.ix_(alive, changed)] = fresh, fresh.T
        table[:settled, :settled] = table[changed, changed] = -np.inf
        # All pairs that prefer each other join at once, which takes a few rounds instead of one for each group.
        best = table.argmax(1)
        changed = alive[(best[best[alive]] == alive) & (alive < best[alive]) & (table[alive, best[alive]] > threshold)]
        gone = best[changed]
        sums[changed] += sums[gone]
        seconds[changed] += seconds[gone]
        table[gone], table[:, gone] = -np.inf, -np.inf
        joined = np.arange(len(leader))
        joined[gone] = changed
        leader = joined[leader]
        alive = np.unique(leader)
    return leader


def resegment(sketches: Floats, means: Floats, seconds: Floats, at_pause: Floats) -> Ints:
    """The likeliest voice for each cell, by Viterbi. `at_pause` is from 0 to 1, for the moment before each cell."""
    if len(means) == 1:
        return np.zeros(len(sketches), int)
    # The mean of a voice that was barely heard is mostly its own cells, and would hold on to them without this charge.
    doubt = (means.shape[1] / seconds).astype(np.float32)
    gains = (sketches @ means.T - (np.einsum("vd,vd->v", means, means) + doubt) / 2) * np.float32(CELL_SECONDS)
    totals = (gains - gains.max(1, keepdims=True)).astype(np.float64)
    costs = SWITCH * (1 - (1 - PAUSE_SHARE) * at_pause)
    for before, now, cost in zip(totals, totals[1:], costs[1:].tolist(), strict=False):
        now += np.maximum(before, max(before.tolist()) - cost)
    switched = totals[:-1] < totals[:-1].max(1, keepdims=True) - costs[1:, None]
    path, end = np.empty(len(sketches), int), len(sketches)
    while end:
        voice = totals[end - 1].argmax()
        starts = np.flatnonzero(switched[: end - 1, voice])
        start = starts[-1] + 1 if len(starts) else 0
        path[start:end], end = voice, start
    return path
