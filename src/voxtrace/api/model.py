"""A model, and the scoring methods that it offers."""

import hashlib
import os
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtrace.errors import StoreError, UsageError
from voxtrace.files import PathLike, replacing
from voxtrace.scoring.system import Backend, System
from voxtrace.spaces.base import Space
from voxtrace.spaces.neural import NeuralEncoder
from voxtrace.spaces.supervector import SupervectorEncoder
from voxtrace.store.model import ModelFile, write_model
from voxtrace.store.networks import PRESETS, fetched, read_network, shipped_constants

if TYPE_CHECKING:
    from voxtrace.scoring.methods import Method

BUNDLED = Path(__file__).parent.parent / "data" / "model.safetensors"
_VOICEPRINTS = 1  # raise it when the same model would give other voiceprints, so that galleries' caches are made anew


class Model:
    """A model file, an ONNX network, a preset's name, or with no argument the bundled model.

    Its parts load when they are first needed.
    """

    def __init__(self, reference: PathLike | None = None) -> None:
        preset = reference if isinstance(reference, str) and reference in PRESETS else None
        self.path = BUNDLED if reference is None else fetched(preset) if preset else _existing(Path(reference))
        self.reference = None if reference is None else preset or os.fspath(self.path.resolve())
        """What a gallery stores to find this model again."""
        self._graph = read_network(self.path)
        self._file = ModelFile(self.path) if self._graph is None else None

    @cached_property
    def system(self) -> System | None:
        """The default way to score. A model from one of the papers' recipes has none."""
        if not self._network and not self._has("encoder"):
            return None
        encoder = self._network or self._part("encoder", SupervectorEncoder)
        try:
            return System(encoder, self._constants.part("backend", Backend) if self._constants else None)
        except ValueError as error:
            raise StoreError(f"{self.path}: the model is damaged: {error}") from error

    def require_system(self) -> System:
        if self.system is None:
            raise UsageError(
                f"{self.path}: a model with only the papers' methods has no compact voiceprints, and so no archive"
            )
        return self.system

    @cached_property
    def digest(self) -> str:
        """Hexadecimal. It changes with anything that would change a voiceprint."""
        if self._file:
            return self._file.digest
        digest = hashlib.sha256(self._graph or b"")
        digest.update(self._constants.digest.encode() if self._constants else b"")
        return digest.hexdigest()

    @property
    def provenance(self) -> dict[str, Any]:
        return self._file.provenance if self._file else self._constants.provenance if self._constants else {}

    def space(self, method: "Method | str | None" = None) -> tuple[Space[Any], str]:
        """How to score by this method, or by the model's best; and the key under which its voiceprints are cached."""
        key = f"{_VOICEPRINTS} {self.digest[:32]}"
        if method is None and self.system:
            return self.system, key
        if self._network:
            raise UsageError(f"{self.reference}: the papers' methods need a Gaussian mixture, and this is a network")
        from voxtrace.scoring.methods import Method, papers_space
        from voxtrace.spaces.papers import Papers

        chosen = method if isinstance(method, Method) else Method(method or "model-space")
        return papers_space(self._part("papers", Papers), chosen), f"{key} {chosen.key}"

    def save(self, path: PathLike) -> None:
        """Write a model file that needs no other, and gives the same voiceprints."""
        if self._file:
            with replacing(path) as scratch:
                shutil.copyfile(self.path, scratch)
        else:
            write_model(path, self.parts(), self.provenance)

    def parts(self) -> dict[str, object]:
        """By name, as `write_model` takes them."""
        from voxtrace.spaces.papers import Papers

        parts: dict[str, object] = {"papers": self._part("papers", Papers)} if self._has("papers") else {}
        if self._network:
            parts["network"] = np.frombuffer(self._network.graph, np.uint8)
        elif self.system:
            parts["encoder"] = self.system.encoder
        if self.system:
            parts |= {"backend": self.system.backend} if self.system.backend else {}
        return parts

    @cached_property
    def _network(self) -> NeuralEncoder | None:
        graph = self._part("network", np.ndarray).tobytes() if self._has("network") else self._graph
        try:
            return None if graph is None else NeuralEncoder.load(graph)
        except StoreError as error:
            raise StoreError(f"{self.path}: {error}") from error

    @cached_property
    def _constants(self) -> ModelFile | None:
        """The file that holds the backend. A model file keeps to what it was written with."""
        if self._file:
            return self._file if self._has("backend") else None
        network = self._network
        fitting = (
            each for each in shipped_constants() if network and network.matches(each.part("fingerprint", np.ndarray))
        )
        return next(fitting, None)

    def _has(self, part: str) -> bool:
        return self._file is not None and part in self._file

    def _part(self, name: str, cls: type) -> Any:
        assert self._file
        return self._file.part(name, cls)


def as_model(model: Model | PathLike | None) -> Model:
    return model if isinstance(model, Model) else Model(model)


def _existing(path: Path) -> Path:
    if os.fspath(path) == path.stem and not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise StoreError(f"{path}: no such model file, and the presets are {' and '.join(PRESETS)}")
    return path
