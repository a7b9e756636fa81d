"""A model, and the scoring methods that it offers."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxtrace.files import PathLike
from voxtrace.scoring.system import Backend, System
from voxtrace.spaces.base import Space
from voxtrace.spaces.sketch import Sketcher
from voxtrace.spaces.supervector import SupervectorEncoder
from voxtrace.store.model import ModelFile

if TYPE_CHECKING:
    from voxtrace.scoring.methods import Method

BUNDLED = Path(__file__).parent.parent / "data" / "model.safetensors"
_VOICEPRINTS = 1  # raise it when the same model would give other voiceprints, so that galleries' caches are made anew


class Model:
    """A model file, or with no argument the bundled one. Its parts load when they are first needed."""

    def __init__(self, reference: PathLike | None = None) -> None:
        self.file = ModelFile(BUNDLED if reference is None else reference)
        self.reference = None if reference is None else os.fspath(Path(reference).resolve())
        """What a gallery stores to find this model again."""

    @cached_property
    def system(self) -> System | None:
        """The default, calibrated way to score. A model from one of the papers' recipes has none."""
        if "encoder" not in self.file:
            return None
        return System(self.file.part("encoder", SupervectorEncoder), self.file.part("backend", Backend))

    @cached_property
    def sketcher(self) -> Sketcher:
        return self.file.part("sketcher", Sketcher)

    def space(self, method: "Method | str | None" = None) -> tuple[Space[Any], str]:
        """How to score by this method, or by the model's best; and the key under which its voiceprints are cached."""
        key = f"{_VOICEPRINTS} {self.file.digest[:32]}"
        if method is None and self.system:
            return self.system, key
        from voxtrace.scoring.methods import Method, papers_space
        from voxtrace.spaces.papers import Papers

        chosen = method if isinstance(method, Method) else Method(method or "model-space")
        return papers_space(self.file.part("papers", Papers), chosen), f"{key} {chosen.key}"


def as_model(model: Model | PathLike | None) -> Model:
    return model if isinstance(model, Model) else Model(model)
