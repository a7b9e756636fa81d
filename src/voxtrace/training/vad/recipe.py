"""The `[vad]` table of a recipe."""

from voxtrace.core.stored import Stored


class VadRecipe(Stored, frozen=True):
    width: int = 48
    layers: int = 6
    """Each one doubles how far the detector hears."""
    updates: int = 5000
    """Each learns from 160 s of new scenes."""
    speech_takes: int = 1500
    other_takes: int = 3000
    """The scenes are cut from so many takes, of up to 15 s each."""

    def __post_init__(self) -> None:
        if not (1 <= self.width <= 512 and 1 <= self.layers <= 8):
            raise ValueError("width must be from 1 to 512, and layers from 1 to 8")
        if self.updates < 1 or not all(10 <= takes <= 20_000 for takes in (self.speech_takes, self.other_takes)):
            raise ValueError("updates must be at least 1, and each number of takes from 10 to 20000")
