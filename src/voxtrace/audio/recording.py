"""A recording is a light description that loads on demand."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from voxtrace.arrays import Floats
from voxtrace.audio.convert import RATE, Converter
from voxtrace.errors import AudioError, UsageError
from voxtrace.files import PathLike


@dataclass(frozen=True, eq=False)
class Recording:
    source: PathLike | NDArray[Any]
    rate: float | None = None
    start: float = 0.0
    end: float | None = None
    channel: int | None = None

    @property
    def name(self) -> str:
        return "<array>" if isinstance(self.source, np.ndarray) else os.fspath(self.source)

    def blocks(self) -> Iterator[Floats]:
        try:
            samples, rate = (
                (self.source, self.rate)
                if isinstance(self.source, np.ndarray)
                else soundfile.read(self.source, dtype="float32")
            )
        except soundfile.LibsndfileError as error:
            raise AudioError(f"{self.name}: {error.error_string}") from error
        converter = Converter(rate or RATE, self.channel, self.name)
        mono = np.concatenate([converter.feed(samples), converter.finish()])
        mono = mono[round(self.start * RATE) : None if self.end is None else round(self.end * RATE)]
        for first in range(0, len(mono), 10 * RATE):
            yield mono[first : first + 10 * RATE]

    def read(self) -> Floats:
        return np.concatenate([np.empty(0, np.float32), *self.blocks()])

    def duration(self) -> float | None:
        return None

    def span(self, start: float, end: float | None) -> "Recording":
        return replace(self, start=start, end=end)


Audio = PathLike | Recording | tuple[NDArray[Any], float]


def as_recording(audio: Audio) -> Recording:
    if isinstance(audio, np.ndarray):
        raise UsageError("an array needs its sample rate: pass (array, rate)")
    if isinstance(audio, Recording):
        return audio
    return Recording(*audio) if isinstance(audio, tuple) else Recording(audio)


def read_spans(recording: Recording, spans: Iterable[tuple[float, float]]) -> Iterator[Floats]:
    for start, end in spans:
        yield recording.span(start, end).read()
