"""Which cells of a window are which voice: join segments that are alike, then move the boundaries."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from voxtrace.arrays import Floats, Ints
from voxtrace.tracking.cells import CELL, Cells
from voxtrace.tracking.gaussians import Gaussians, usual_covariance

NEAR = 3.5
"""Groups closer than this are joined. It errs towards too many, which the encoder can still merge."""
_SWITCH, _SWITCH_AT_PAUSE = 120.0, 50.0  # nats; frames overlap, so their likelihoods count everything many times
_LONG_PAUSE = 20  # frames


def cluster(cells: Cells, cuts: Ints, known: Sequence[Floats]) -> Ints:
    """For each cell, the index of a voice in `known`, which holds their moments so far, or a higher number."""
    pauses = np.diff(cells.centres, prepend=0) - CELL
    costs = np.interp(pauses, [0, _LONG_PAUSE], [_SWITCH, _SWITCH_AT_PAUSE])
    moments = np.array([*known, *_segment_moments(cells, cuts)], np.float64)
    return resegment(agglomerate(moments, usual_covariance(moments), len(known), NEAR).gains(cells.moments), costs)


def _segment_moments(cells: Cells, cuts: Ints) -> list[Floats]:
    count = len(cells.moments)
    edges = np.union1d([0, count], np.minimum((cuts + CELL // 2) // CELL, count))
    return [cells.moments[first:last].sum(0) for first, last in pairwise(edges)]


def agglomerate(moments: Floats, usual: Floats, settled: int, near: float) -> Gaussians:
    """The groups that remain. The first `settled` keep their places, and never join each other."""
    groups = Gaussians.of(moments, usual)
    while True:
        distances = groups.distances()
        distances[:settled, :settled] = np.inf
        first, second = nearest_pairs(distances, near)
        if not len(first):
            return groups
        groups = groups.joined(first, second, usual)


def nearest_pairs(distances: Floats, limit: float) -> tuple[Ints, Ints]:
    """The pairs within `limit` that are each other's nearest, the closest first.

    Joining them all at once takes a few rounds, where joining the best pair alone would take one for each group.
    """
    rows = np.arange(len(distances))
    distances = np.where(rows[:, None] == rows, np.inf, np.maximum(distances, distances.T))
    nearest, gaps = distances.argmin(1), distances.min(1)
    first = rows[(nearest[nearest] == rows) & (rows < nearest) & (gaps < limit)]
    first = first[np.argsort(gaps[first], kind="stable")]
    return first, nearest[first]


def resegment(gains: Floats, costs: Floats) -> Ints:
    """The likeliest group for each cell, by Viterbi. `costs` is that of a change before each cell."""
    totals = (gains - gains.max(1, keepdims=True)).astype(np.float64)
    if gains.shape[1] > 1:
        for before, now, cost in zip(totals, totals[1:], costs[1:].tolist(), strict=False):
            now += np.maximum(before, before.item(before.argmax()) - cost)
    switched = totals[:-1] < totals[:-1].max(1, keepdims=True) - costs[1:, None]
    path, end = np.empty(len(gains), int), len(gains)
    while end:
        group = totals[end - 1].argmax()
        starts = np.flatnonzero(switched[: end - 1, group])
        start = starts[-1] + 1 if len(starts) else 0
        path[start:end], end = group, start
    return path
