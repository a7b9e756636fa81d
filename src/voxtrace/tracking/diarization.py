"""The voices of a recording, with nobody enrolled."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from voxtrace.arrays import Floats
from voxtrace.scoring.decisions import Judge, Rule
from voxtrace.scoring.roster import Roster
from voxtrace.scoring.system import Prints, System
from voxtrace.timeline import Turn
from voxtrace.tracking.tracker import Tracker
from voxtrace.tracking.voices import Voices


@dataclass(frozen=True, eq=False)
class Diarization:
    turns: list[Turn]
    labels: list[str]
    prints: Prints
    """One for each label."""
    end: float


def diarize(blocks: Iterable[Floats], system: System, start: float = 0.0) -> Diarization:
    voices = Voices(system, Judge(system, Roster.of([], np.zeros((0, 0))), Rule()))
    tracker = Tracker(voices, start=start)
    for block in blocks:
        tracker.feed(block)
    turns = tracker.finish()
    prints = np.concatenate([system.prints([]), *(voices.prints[voice] for voice in tracker.strangers)])
    return Diarization(turns, list(tracker.strangers.values()), prints, tracker.time)
