"""What is kept of one voice in a recording. Its size doesn't grow."""

from dataclasses import dataclass

from voxtrace.arrays import Floats
from voxtrace.features.filterbank import FRAMES_PER_SECOND
from voxtrace.spaces.encoder import Evidence


@dataclass(frozen=True, eq=False)
class Voice:
    moments: Floats
    """Of its cells."""
    evidence: Evidence

    @property
    def seconds(self) -> float:
        return float(self.moments[0, 0]) / FRAMES_PER_SECOND

    def __add__(self, other: "Voice") -> "Voice":
        return Voice(self.moments + other.moments, self.evidence + other.evidence)
