"""A model, and the scoring methods that it offers."""

import hashlib
import os
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtrace.core.errors import StoreError, UsageError
from voxtrace.core.files import PathLike, replacing
from voxtrace.diarization.pipeline import Pipeline
from voxtrace.embedding.config import ANY_NETWORK, SUPERVECTORS, EncoderConfig
from voxtrace.embedding.neural import NeuralEncoder
from voxtrace.embedding.supervector import SupervectorEncoder
from voxtrace.features.learned_vad import LearnedVad
from voxtrace.models import networks, tuned
from voxtrace.runtime.presets import CAMPPLUS, PRESETS, SEGMENTATION, Preset
from voxtrace.scoring.scorer import AnyScorer, RawScorer
from voxtrace.scoring.system import Backend, System
from voxtrace.store.model import MODEL_FILE, ModelFile, write_model
from voxtrace.store.networks import constants_for, read_network

if TYPE_CHECKING:
    from voxtrace.scoring.methods import Method

BUNDLED = Path(__file__).parent.parent / "data" / "model.safetensors"
_EARLIER_BUNDLED = {"1ed141b153ece8ad498b02bc098091541d3dd6bab854b668edb9efe20b4544aa"}
_VOICEPRINTS = 3
"""Raise it when the same model would give other voiceprints, as with a new bundled `vad`. Caches are then made anew."""


class Model:
    """A model file, an ONNX network, a preset's name, or "bundled". The default is CAM++ if it can be had.

    `fast` uses no networks, so its default is the bundled model. Parts are fetched and loaded when first needed.
    """

    def __init__(self, reference: PathLike | None = None, *, fast: bool = False) -> None:
        self.fast = fast
        self.reference: str | None = None
        """What a gallery stores to find this model again. The default has none."""
        if isinstance(reference, str) and reference in ("bundled", *PRESETS):
            self.reference = reference
        elif reference is not None:
            self.reference = os.fspath(_existing(Path(reference)).resolve())
        self._given = reference
        if reference is not None:
            if fast and (self.reference in PRESETS or self.is_network):
                raise UsageError(f"{reference}: it is a network, and fast mode uses none", "fast_network")
            _ = self._file  # a wrong name fails here

    @property
    def path(self) -> Path:
        return self._source[0]

    @property
    def is_network(self) -> bool:
        """Whether a network makes the voiceprints."""
        return self._graph is not None or self._has("network")

    @cached_property
    def segmentation(self) -> bytes | None:
        """The segmentation network's graph, or None if `fast` or if it can't be had."""
        copy = self._defaults.get(SEGMENTATION)
        return copy.graph if copy else None

    @cached_property
    def vad(self) -> LearnedVad:
        """Its own speech detector, or else the bundled model's."""
        return (self._file if self._file and "vad" in self._file else ModelFile(BUNDLED)).part("vad", LearnedVad)

    def pipeline(self) -> Pipeline:
        """How it diarizes."""
        system = self.require_system()
        return Pipeline.of(system, self.segmentation and tuned.segmentation_graph(self.segmentation), self.vad)

    @cached_property
    def system(self) -> System | None:
        """The default way to score. A model from one of the papers' recipes has none."""
        if not self._network and not self._has("encoder"):
            return None
        encoder = self._network or self._part("encoder", SupervectorEncoder)
        try:
            return System(encoder, self._constants.part("backend", Backend) if self._constants else None, self._config)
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
        digest.update(self._constants.part("identity", str).encode() if self._constants else b"")
        return digest.hexdigest()

    @property
    def provenance(self) -> dict[str, Any]:
        return self._file.provenance if self._file else self._constants.provenance if self._constants else {}

    def succeeds(self, other: "Model") -> bool:
        """Whether this is what an earlier release meant by the same name or network, fitted anew."""
        if self._network and not self._file:
            return other._published == self._published
        return self.reference == "bundled" and other.digest in _EARLIER_BUNDLED

    def scorer(self, method: "Method | str | None" = None) -> tuple[AnyScorer, str]:
        """How to score by this method, or by the model's best; and the key under which its voiceprints are cached."""
        if method is not None and self.reference is None:
            return Model("bundled").scorer(method)
        key = f"{_VOICEPRINTS} {self.digest[:32]}"
        if method is None and self.system:
            return self.system, key
        if self._network:
            raise UsageError(f"{self.reference}: the papers' methods need a Gaussian mixture, and this is a network")
        from voxtrace.scoring.methods import Method, papers_space
        from voxtrace.spaces.papers import Papers

        chosen = method if isinstance(method, Method) else Method(method or "model-space")
        return RawScorer(papers_space(self._part("papers", Papers), chosen)), f"{key} {chosen.key}"

    def save(self, path: PathLike) -> None:
        """Write a model file that needs no other, and gives the same voiceprints."""
        MODEL_FILE.check(path)
        if self._file:
            with replacing(path) as scratch:
                shutil.copyfile(self.path, scratch)
        else:
            write_model(path, self.parts(), self.provenance)

    def parts(self) -> dict[str, object]:
        """By name, as `write_model` takes them."""
        from voxtrace.spaces.papers import Papers

        parts: dict[str, object] = {"papers": self._part("papers", Papers)} if self._has("papers") else {}
        if self._has("vad"):
            parts["vad"] = self.vad
        if self._published:
            parts["network"] = np.frombuffer(self._published, np.uint8)
        elif self.system:
            parts["encoder"] = self.system.encoder
        if self.system:
            parts["config"] = self.system.config
        if self.system and self.system.backend:
            parts["backend"] = self.system.backend
        return parts

    @cached_property
    def _defaults(self) -> dict[Preset, networks.Copy]:
        """Got together, so that failing costs one wait and one warning."""
        if self.fast:
            return {}
        return networks.defaults(*networks.DEFAULTS) if self.reference is None else networks.defaults(SEGMENTATION)

    @cached_property
    def _source(self) -> tuple[Path, bytes | None]:
        """The file, and its bytes if it is ONNX."""
        if self._given is None:
            return self._defaults.get(CAMPPLUS, (BUNDLED, None))
        if self.reference == "bundled":
            return BUNDLED, None
        if self.reference in PRESETS:
            return networks.named(PRESETS[self.reference])
        return Path(self._given), read_network(Path(self._given))

    @property
    def _graph(self) -> bytes | None:
        return self._source[1]

    @cached_property
    def _file(self) -> ModelFile | None:
        return ModelFile(self.path) if self._graph is None else None

    @cached_property
    def _published(self) -> bytes | None:
        """The graph of the network that makes the voiceprints, as its makers gave it."""
        return self._part("network", np.ndarray).tobytes() if self._has("network") else self._graph

    @cached_property
    def _network(self) -> NeuralEncoder | None:
        try:
            return None if self._published is None else tuned.encoder(self._published)
        except StoreError as error:
            raise StoreError(f"{self.path}: {error}") from error

    @cached_property
    def _shipped(self) -> ModelFile | None:
        """The constants for a network that was measured."""
        return constants_for(self._network) if self._network else None

    @cached_property
    def _constants(self) -> ModelFile | None:
        """The file that holds the backend. A model file keeps to what it was written with."""
        shipped = self._shipped  # a faulty runtime fails here, in either case
        if self._file:
            return self._file if self._has("backend") else None
        return shipped

    @property
    def _config(self) -> EncoderConfig:
        for file in (self._file, self._shipped):
            if file and "config" in file:
                return file.part("config", EncoderConfig)
        return ANY_NETWORK if self._network else SUPERVECTORS

    def _has(self, part: str) -> bool:
        return self._file is not None and part in self._file

    def _part(self, name: str, cls: type) -> Any:
        assert self._file
        return self._file.part(name, cls)


def as_model(model: Model | PathLike | None, fast: bool = False) -> Model:
    if not isinstance(model, Model):
        return Model(model, fast=fast)
    return Model(model.reference, fast=True) if fast and not model.fast else model


def gallery_model(reference: str | None, fast: bool = False) -> Model:
    """The model that a gallery has stored. If that is a network, `fast` takes the bundled model in its place."""
    if fast and reference is not None and (reference in PRESETS or Model(reference).is_network):
        reference = "bundled"
    return Model(reference, fast=fast)


def _existing(path: Path) -> Path:
    if os.fspath(path) == path.stem and not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise StoreError(f"{path}: no such model file, and the presets are bundled, {' and '.join(PRESETS)}")
    return path
