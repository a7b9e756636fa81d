"""Tuned graphs on disk. Writing one takes longer than a short command does."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from voxtrace.core.errors import StoreError
from voxtrace.core.files import replacing
from voxtrace.runtime.sessions import onnx_runtime

_SEAL_BYTES = 32


def kept(published: bytes, write: Callable[[bytes], bytes]) -> bytes:
    """What `write` makes of the graph. A copy that is damaged, or was made by other code, is written again."""
    from platformdirs import user_cache_path

    path = user_cache_path("voxtrace", appauthor=False) / "graphs" / hashlib.sha256(published).hexdigest()[:32]
    with suppress(OSError), path.open("rb") as file:
        seal, graph = file.read(_SEAL_BYTES), file.read()
        if seal == _seal(graph):
            return graph
    graph = write(published)
    with suppress(OSError, StoreError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(_seal(graph) + graph)
    return graph


def _seal(graph: bytes) -> bytes:
    digest = hashlib.sha256(graph)
    digest.update(onnx_runtime().__version__.encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()
