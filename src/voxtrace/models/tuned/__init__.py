"""The networks' published weights, under graphs of our own that compute mostly in int8, and so in less time.

A graph is written the first time that it is needed, and kept in the user's cache. Only then is `onnx` imported.
"""

from contextlib import suppress
from functools import lru_cache

from voxtrace.embedding.neural import NeuralEncoder
from voxtrace.models.tuned.cache import kept


@lru_cache(maxsize=1)
def segmentation_graph(published: bytes) -> bytes:
    return kept(published, _segmentation)


@lru_cache(maxsize=2)  # a default is loaded to check it, and then to use it
def encoder(published: bytes) -> NeuralEncoder:
    """CAM++ runs tuned, and any other network as it is."""
    tuned = kept(published, _campplus) if b"cam_layer" in published else b""
    return NeuralEncoder.load(tuned or published)


def _segmentation(published: bytes) -> bytes:
    from voxtrace.models.tuned.segmentation import write

    return write(published)


def _campplus(published: bytes) -> bytes:
    """Nothing, unless our graph gives the file's own fingerprint: CAM++ has variants, and exports differ."""
    fingerprint = NeuralEncoder.load(published).fingerprint
    from voxtrace.models.tuned.campplus import write

    with suppress(Exception):  # layers other than those expected can fail in any way, and the file itself still runs
        if NeuralEncoder.load(tuned := write(published)).matches(fingerprint):
            return tuned
    return b""
