"""Checking that audio meant for one speaker doesn't clearly hold several."""

from collections.abc import Iterable

import numpy as np

from voxtrace.arrays import Floats
from voxtrace.scoring.decisions import Judge, Rule
from voxtrace.scoring.roster import Roster
from voxtrace.scoring.system import System
from voxtrace.spaces.sketch import Sketcher
from voxtrace.timeline import Turn
from voxtrace.tracking.tracker import Tracker
from voxtrace.tracking.voices import Voices

_LEAST_SECONDS = 3.0
_LEAST_SHARE = 0.08
CLEARLY_OTHER = -4.0


def several_voices(blocks: Iterable[Floats], system: System, sketcher: Sketcher, start: float = 0.0) -> list[Turn]:
    """The turns, if another voice that is clearly not the main one has a real share of them. Otherwise none."""
    voices = Voices(system, sketcher, Judge(system, Roster.of([], np.zeros((0, 0))), Rule()))
    tracker = Tracker(voices, start=start)
    for block in blocks:
        tracker.feed(block)
    turns = tracker.finish()
    if len(voices.prints) < 2:
        return []
    seconds = voices.prints["seconds"].max(1)
    llrs = system.within_recording(voices.prints[[seconds.argmax()]], voices.prints)[0]
    others = seconds[(llrs < CLEARLY_OTHER) & (seconds >= _LEAST_SECONDS)]
    return turns if others.sum() >= _LEAST_SHARE * seconds.sum() else []
