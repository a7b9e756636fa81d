"""The part of a model that the papers' methods need. Speaker models are stored as offsets δ, in float16."""

from dataclasses import dataclass

from voxtrace.arrays import Floats
from voxtrace.features.cepstra import FrontEnd
from voxtrace.gmm.mixture import Mixture
from voxtrace.spaces.anchors import Prior


@dataclass(frozen=True, eq=False)
class Anchors:
    offsets: Floats
    """(E, K, D)"""
    priors: dict[str, Prior]
    """For each of `anchors.CHARACTERISATIONS`."""
    cohorts: dict[str, Floats]
    """Likewise, the (C, E) characterisation vectors of the cohort."""


@dataclass(frozen=True, eq=False)
class Population:
    """A background model and the speakers adapted from it."""

    background: Mixture
    cohort: Floats
    """(C, K, D)"""
    impostors: tuple[Floats, ...]
    """(frames, D) from some of the cohort, since Z-norm of the likelihood ratio needs tests."""
    anchors: Anchors | None = None


@dataclass(frozen=True, eq=False)
class Papers:
    front_end: FrontEnd
    relevance: float
    populations: tuple[Population, ...]
    """One, or one for each sex."""

    def __post_init__(self) -> None:
        for population in self.populations:
            shape = len(population.background.weights), self.front_end.dimensions
            models = [population.cohort, *([population.anchors.offsets] if population.anchors else [])]
            if population.background.means.shape != shape or any(each.shape[1:] != shape for each in models):
                raise ValueError("its arrays don't fit its front end and each other")
