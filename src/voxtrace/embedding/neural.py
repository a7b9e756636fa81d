"""A pretrained network on ONNX Runtime as an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxtrace.core.arrays import Floats, directions
from voxtrace.core.errors import StoreError
from voxtrace.embedding.encoder import SpeakerStats
from voxtrace.features.filterbank import FRAMES_PER_SECOND, HOP, RATE, WINDOW, Filterbank
from voxtrace.features.speech import Speech
from voxtrace.runtime.sessions import one_line, session

_BANDS = 80
_FLOOR = np.finfo(np.float32).eps  # Kaldi's
_LEAST_PEAK = 0.1  # fainter audio is turned up, or it would sink below the floor
_FEWEST_FRAMES = FRAMES_PER_SECOND // 2  # a network strides and then takes a deviation, which needs some frames
_MOST_FRAMES = 15 * FRAMES_PER_SECOND
_SAME_NETWORK = 0.995  # the cosine between fingerprints
# CAM++ pools over every 200 frames. Older ONNX Runtimes get the remainder wrong, which only the longer signal shows.
_FINGERPRINT_FRAMES, _SHORT_FINGERPRINT_FRAMES = 250, 200


@dataclass(frozen=True)
class Family:
    """The front end that a toolkit trains its networks with."""

    filterbank: Filterbank
    full_scale: float

    def log_bands(self, samples: Floats) -> Floats:
        """(frames, 80)"""
        gain = self.full_scale * max(1.0, _LEAST_PEAK / max(float(abs(samples).max()), 1e-9))
        return np.log(np.maximum(self.filterbank(samples * np.float32(gain)), _FLOOR))


FAMILIES = {
    "3d-speaker": Family(Filterbank(_BANDS, "povey"), 1),
    "wespeaker": Family(Filterbank(_BANDS, "hamming"), 32768),
}
_OWN_EXPORTS: dict[tuple[str, ...], str] = {("feature", "embedding"): "3d-speaker", ("feats", "embs"): "wespeaker"}


@dataclass(frozen=True, eq=False, repr=False)
class NeuralEncoder:
    """One vector serves both bands. Their cohorts and calibrations differ, and take care of the telephone."""

    graph: bytes
    family: Family
    fingerprint: Floats
    """The vector of a fixed signal. Exports of one network differ in their bytes, but not in this."""

    @classmethod
    def load(cls, graph: bytes) -> "NeuralEncoder":
        family = _family(session(graph))
        return cls(graph, family, _embedded(graph, family.log_bands(_fixed_signal(_FINGERPRINT_FRAMES))))

    def matches(self, fingerprint: Floats) -> bool:
        return _alike(fingerprint, self.fingerprint)

    def short_fingerprint(self) -> Floats:
        return _embedded(self.graph, self.family.log_bands(_fixed_signal(_SHORT_FINGERPRINT_FRAMES)))

    def matches_short(self, fingerprint: Floats) -> bool:
        return _alike(fingerprint, self.short_fingerprint())

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.fingerprint), len(self.fingerprint)

    @property
    def novelty_size(self) -> int:
        return 0

    def novelty(self, stats: Sequence[SpeakerStats], band: int) -> Floats:
        return np.zeros((len(stats), 0), np.float32)

    def accumulate(self, speech: Speech) -> SpeakerStats:
        total = nothing = np.zeros_like(self.fingerprint)
        if speech.seconds:
            frames = self.family.log_bands(speech.frames.samples)[speech.speech_mask]
            for part in np.array_split(frames, -(-len(frames) // _MOST_FRAMES)):
                total = total + _embedded(self.graph, part) * (len(part) / FRAMES_PER_SECOND)
        if speech.narrow:
            return SpeakerStats((nothing, total), (0.0, speech.seconds), speech.pauses)
        return SpeakerStats((total, total), (speech.seconds, speech.seconds), speech.pauses)

    def vectors(self, stats: Sequence[SpeakerStats], band: int) -> Floats:
        return directions(np.stack([each.sums[band] for each in stats]))


def _embedded(graph: bytes, log_bands: Floats) -> Floats:
    frames = np.resize(log_bands - log_bands.mean(0), (1, max(len(log_bands), _FEWEST_FRAMES), _BANDS))
    network = session(graph)
    try:
        (vector,) = network.run(None, {network.get_inputs()[0].name: frames})
    except Exception as error:  # ONNX Runtime's errors have no base of their own
        raise StoreError(f"the network fails on {frames.shape[1]} frames: {one_line(error)}") from error
    if np.ndim(vector) != 2 or len(vector) != 1 or not np.isfinite(vector).all():
        raise StoreError("the network doesn't give one vector of finite numbers for a recording")
    return np.asarray(directions(vector.astype(np.float32))[0])


def _alike(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and bool(first @ second > _SAME_NETWORK)


def _fixed_signal(frames: int) -> Floats:
    """A buzz whose pitch, brightness and loudness wander."""
    time, harmonics = np.arange((frames - 1) * HOP + WINDOW) / RATE, np.arange(1, 41, dtype=np.float32)[:, None]
    phase = (2 * np.pi * 150 * time + 30 * np.sin(2 * np.pi * time)) % (2 * np.pi)
    time, phase = time.astype(np.float32), phase.astype(np.float32)  # whose sines take a fraction of the time
    buzz = (np.sin(harmonics * phase) / harmonics * (1.2 + np.sin(harmonics / 2 + 11 * time))).sum(0)
    return np.asarray(0.05 * buzz * (1.2 + np.sin(25 * time)), np.float32)


def _family(network: Any) -> Family:
    """By sherpa-onnx's metadata. The toolkits' own exports have none, and are known by their tensors' names."""
    metadata, inputs, outputs = network.get_modelmeta().custom_metadata_map, network.get_inputs(), network.get_outputs()
    tensors = [tensor.name for tensor in (*inputs, *outputs)]
    name = metadata.get("framework", _OWN_EXPORTS.get(tuple(tensors)))
    if name not in FAMILIES:
        found = f"its framework is {name!r}" if name else f"it names no framework, and its tensors are {tensors[:4]}"
        raise StoreError(f"a network of an unknown family: {found}; voxtrace knows 3D-Speaker's and WeSpeaker's")
    if (rate := metadata.get("sample_rate", str(RATE))) != str(RATE):
        raise StoreError(f"the network is made for a sample rate of {rate!r}, and voxtrace feeds it {RATE}")
    if len(inputs) != 1 or len(outputs) != 1 or len(inputs[0].shape) != 3 or isinstance(inputs[0].shape[1], int):
        raise StoreError(f"the network must take (batch, any number of frames, {_BANDS}) alone, and give one tensor")
    return FAMILIES[name]
