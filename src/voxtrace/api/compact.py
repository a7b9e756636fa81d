"""Compact voiceprints, for scoring elsewhere."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxtrace.audio import Audio, as_recording
from voxtrace.core.arrays import Ints
from voxtrace.core.errors import StoreError, no_such
from voxtrace.core.files import Kind, PathLike, replacing
from voxtrace.core.lists import listed
from voxtrace.gallery.cache import VoiceprintCache
from voxtrace.gallery.gallery import Gallery
from voxtrace.gallery.names import speaker_name
from voxtrace.gallery.tables import GalleryFile
from voxtrace.models.extractor import Extractor
from voxtrace.models.model import Model, as_model, gallery_model
from voxtrace.runtime.workers import Workers

_VOICEPRINTS = Kind("a file of voiceprints", (".jsonl", ".json", ""))


def compact_voiceprint(audio: Audio, model: Model | PathLike | None = None, *, fast: bool = False) -> Ints:
    """(512,) of int8, for the main voice of a clip."""
    chosen = as_model(model, fast)
    chosen.require_system()
    voiceprints, _ = Extractor.of(chosen).voiceprint(as_recording(audio))
    return np.array(voiceprints.compact[0])


def export_compact(
    path: PathLike, gallery: PathLike | None = None, speakers: Iterable[str] | None = None, *, fast: bool = False
) -> list[str]:
    """Write a new file with a line of JSON for each of these speakers, or for all. Returns their names.

    In a `.json` file, the objects make one list.
    """
    file = GalleryFile(Gallery(gallery).require())
    model, names = gallery_model(file.model, fast), file.names()
    model.require_system()
    if speakers is not None:
        wanted = [speaker_name(name) for name in listed(speakers, str)]
        if missing := sorted(set(wanted) - set(names)):
            raise no_such("speaker", missing[0], names)
        names = list(dict.fromkeys(wanted))
    if os.path.lexists(path):
        raise StoreError(f"{os.fspath(path)}: it already exists; export writes a new file")
    _VOICEPRINTS.check(path)
    voiceprints = VoiceprintCache(file, Extractor.of(model), Workers()).compact(names)
    lines = [
        json.dumps({"speaker": name, "model": model.digest, "voiceprint": compact.tobytes().hex()})
        for name, compact in zip(names, voiceprints, strict=True)
    ]
    if Path(path).suffix.lower() == ".json":
        lines = ["[", ",\n".join(lines), "]"]
    with replacing(path) as scratch:
        scratch.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return names
