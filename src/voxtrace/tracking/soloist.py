"""Checking that audio meant for one speaker doesn't clearly hold several."""

from collections.abc import Iterable

from voxtrace.arrays import Floats
from voxtrace.scoring.system import System
from voxtrace.timeline import Turn
from voxtrace.tracking.diarization import diarize

_LEAST_SECONDS = 5.0
SHORTEST = 2 * _LEAST_SECONDS
"""Seconds. Less audio can't hold enough of two voices."""
_LEAST_SHARE = 0.08
_CLEARLY_OTHER = -4.5  # one person on two days seldom scores lower


def several_voices(blocks: Iterable[Floats], system: System, start: float = 0.0) -> list[Turn]:
    """The turns, if another voice that is clearly not the main one has a real share of them. Otherwise none."""
    found = diarize(blocks, system, start)
    if len(found.prints) < 2:
        return []
    seconds = found.prints["seconds"].max(1)
    llrs = system.within_recording(found.prints[[seconds.argmax()]], found.prints)[0]
    others = seconds[(llrs < _CLEARLY_OTHER) & (seconds >= _LEAST_SECONDS)]
    return found.turns if others.sum() >= _LEAST_SHARE * seconds.sum() else []
