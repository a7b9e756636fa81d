"""Which stretches of a window of speech are which voice."""

from dataclasses import dataclass

import numpy as np

from voxtrace.arrays import Floats, Ints
from voxtrace.features.speech import Speech
from voxtrace.spaces.sketch import CELL, CELL_SECONDS, Sketcher
from voxtrace.tracking.changes import segments
from voxtrace.tracking.clustering import agglomerate, resegment

THRESHOLD = 0.0
PASSES = 2
_LONG_PAUSE = 20  # frames


@dataclass(frozen=True, eq=False)
class Grouping:
    sketches: Floats
    """(cells, size)"""
    labels: Ints
    """(cells,): a voice that was already known, or a higher number for a new one."""
    frames: Ints
    """(cells, CELL): the speech frames in each cell."""


def group(speech: Speech, sketcher: Sketcher, sums: Floats, seconds: Floats, caution: float = 0.0) -> Grouping:
    """`sums` and `seconds` describe the voices known so far. `caution` makes joining harder."""
    sketches, voiced = sketcher(speech), np.flatnonzero(speech.voiced)
    frames = voiced[: len(sketches) * CELL].reshape(-1, CELL)
    if not len(sketches):
        return Grouping(sketches, np.zeros(0, int), frames)
    known = len(seconds)
    starts = [start for start, _ in segments(speech)]
    labels = known + np.searchsorted(starts, frames[:, CELL // 2], "right") - 1
    skipped = np.diff(frames[:, CELL // 2], prepend=0) - CELL
    at_pause = np.minimum(skipped / _LONG_PAUSE, 1)

    def totals(labels: Ints) -> tuple[Ints, Floats, Floats]:
        """The labels renumbered without gaps, and each one's sum and seconds, the past included."""
        labels = np.unique(np.concatenate([np.arange(known), labels]), return_inverse=True)[1][known:]
        shares = (labels == np.arange(max(known, labels.max() + 1))[:, None]) * np.float32(CELL_SECONDS)
        all_sums, all_seconds = shares @ sketches, shares.sum(1)
        all_sums[:known] += sums
        all_seconds[:known] += seconds
        return labels, all_sums, all_seconds

    for _ in range(PASSES):
        labels, all_sums, all_seconds = totals(labels)
        labels = agglomerate(all_sums, all_seconds, known, sketcher.spread, THRESHOLD + caution)[labels]
        labels, all_sums, all_seconds = totals(labels)
        labels = resegment(sketches, all_sums / all_seconds[:, None], all_seconds, at_pause)
    return Grouping(sketches, labels, frames)
