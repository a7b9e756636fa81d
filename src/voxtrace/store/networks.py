"""ONNX networks: the presets that are fetched by name, and the constants that ship for those that were measured."""

import os
from collections.abc import Iterator
from pathlib import Path

from voxtrace.errors import StoreError, require
from voxtrace.store.model import ModelFile

PRESETS = {
    "campplus": ("csukuangfj/speaker-embedding-models", "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"),
    "resnet34": ("Wespeaker/wespeaker-voxceleb-resnet34-LM", "voxceleb_resnet34_LM.onnx"),
}
"""A repository on Hugging Face and a file in it."""
CONSTANTS = Path(__file__).parent.parent / "data" / "networks"
_MOST_BYTES = 2 << 30  # protobuf's limit


def fetched(preset: str) -> Path:
    """The preset's file in Hugging Face's cache. Once it is there, no connection is made."""
    hub, (repository, name) = require("huggingface_hub", "neural"), PRESETS[preset]
    if isinstance(cached := hub.try_to_load_from_cache(repository, name), str):
        return Path(cached)
    try:
        return Path(hub.hf_hub_download(repository, name))
    except Exception as error:  # the hub's, the HTTP client's or the disk's
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise StoreError(
            f"{preset}: can't download {name} from {repository} on Hugging Face: {cause}; "
            "a copy of that file works as --model too"
        ) from error


def read_network(path: Path) -> bytes | None:
    """The file's bytes, or None if it is not ONNX. A cached download has no extension to go by."""
    try:
        with path.open("rb") as file:
            start = file.read(9)
            if start[8:] == b"{" or not (start.startswith(b"\x08") or path.suffix.lower() == ".onnx"):
                return None
            if os.fstat(file.fileno()).st_size > _MOST_BYTES:
                raise StoreError(f"{path}: beyond the {_MOST_BYTES >> 30} GiB that an ONNX file can hold")
            return start + file.read()
    except OSError as error:
        raise StoreError(f"{path}: can't read the model: {error.strerror or error}") from error


def shipped_constants() -> Iterator[ModelFile]:
    """Each has a `backend`, and the `fingerprint` of the network that it was fitted for."""
    return map(ModelFile, sorted(CONSTANTS.glob("*.safetensors")))
