"""Which cells of a window are which voice: join segments that are alike, then move the boundaries."""

import numpy as np

from voxtrace.arrays import Floats, Ints
from voxtrace.tracking.cells import CELL, Cells
from voxtrace.tracking.changes import cuts
from voxtrace.tracking.gaussians import Gaussians, log_densities, usual_covariance

NEAR = 3.5
"""Groups closer than this are joined. It errs towards too many, which the encoder can still merge."""
_PENALTY = 1.3  # needless cuts are cheap here
_PASSES = 2
_SWITCH, _SWITCH_AT_PAUSE = 120.0, 50.0  # nats; frames overlap, so their likelihoods count everything many times
_LONG_PAUSE = 20  # frames


def cluster(cells: Cells, known: Floats, near: float = NEAR) -> Ints:
    """For each cell, the index of a voice in `known`, which holds their moments so far, or a higher number."""
    labels = len(known) + np.searchsorted(cuts(cells, _PENALTY), np.arange(len(cells.moments)) * CELL + CELL // 2)
    pauses = np.diff(cells.centres, prepend=0) - CELL
    costs = np.interp(pauses, [0, _LONG_PAUSE], [_SWITCH, _SWITCH_AT_PAUSE])
    usual = None
    for _ in range(_PASSES):
        labels, moments = _totals(labels, cells.moments, known)
        usual = usual_covariance(moments) if usual is None else usual
        labels = resegment(agglomerate(moments, usual, len(known), near).gains(cells.moments), costs)
    return labels


def _totals(labels: Ints, cells: Floats, known: Floats) -> tuple[Ints, Floats]:
    """The labels renumbered without gaps, and the moments of each, the past included."""
    used, labels = np.unique(np.concatenate([np.arange(len(known)), labels]), return_inverse=True)
    labels = labels[len(known) :]
    members = (labels == np.arange(len(used))[:, None]).astype(np.float32)
    moments = (members @ cells.reshape(len(cells), -1)).astype(np.float64).reshape(-1, *cells.shape[1:])
    moments[: len(known)] += known
    return labels, moments


def agglomerate(moments: Floats, usual: Floats, settled: int, near: float) -> Gaussians:
    """The groups that remain. The first `settled` keep their places, and never join each other."""
    groups = Gaussians.of(moments.copy(), usual)
    while True:
        distances = groups.distances()
        distances[:settled, :settled] = np.inf
        first, second = nearest_pairs(distances, near)
        if not len(first):
            return groups
        groups.moments[first] += groups.moments[second]
        groups.densities[first] = log_densities(groups.moments[first], usual)
        groups = Gaussians(np.delete(groups.moments, second, 0), np.delete(groups.densities, second, 0))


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
            now += np.maximum(before, max(before.tolist()) - cost)
    switched = totals[:-1] < totals[:-1].max(1, keepdims=True) - costs[1:, None]
    path, end = np.empty(len(gains), int), len(gains)
    while end:
        group = totals[end - 1].argmax()
        starts = np.flatnonzero(switched[: end - 1, group])
        start = starts[-1] + 1 if len(starts) else 0
        path[start:end], end = group, start
    return path
