"""A recording is a light description that loads on demand."""

import io
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from numbers import Real
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from voxtrace.audio.command import Command
from voxtrace.audio.convert import NOTHING, RATE, Converter, Samples, as_frames, check_limits
from voxtrace.audio.decoders import Decoder, Input, TrackChoice, decoders
from voxtrace.audio.decoders.base import Block, block_frames
from voxtrace.core.arrays import Floats
from voxtrace.core.cancel import checkpoint
from voxtrace.core.errors import AudioError, UsageError
from voxtrace.core.files import PathLike
from voxtrace.runtime.workers import Workers

OVERRUN = 0.5
"""Seconds by which a span may pass the end of its recording, as rounded times do."""
_LATEST_SECONDS = 1e10
_BLOCKS_AHEAD = 16  # the tracker takes many at once, and then none for a while
_ONE_CORE = Workers(1)

Encoded = PathLike | bytes | bytearray | memoryview | IO[bytes] | io.BufferedIOBase | io.RawIOBase | Command
"""An audio file: its path, its content, a binary file object or a command that writes it."""


@dataclass(frozen=True, eq=False)
class Recording:
    """A file, its bytes, a binary stream, a `Command` or an array with its `rate`; or the part from `start` to `end`.

    Times are seconds on the source's own clock, as a player shows them. `channel` and `track` count from 1. Without
    them, the channels are mixed, and so are the sound tracks that go together. A `channel` alone is the main track's.
    """

    source: Encoded | ArrayLike
    rate: float | None = None
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    track: int | None = None

    def __post_init__(self) -> None:
        self._check_source()
        if not 0 <= self.start <= _LATEST_SECONDS:
            raise UsageError(f"{self.name}: a span can't start at {self.start:g} s")
        if self.end is not None and not self.start < self.end <= _LATEST_SECONDS:
            raise UsageError(f"{self.name}: a span that starts at {self.start:g} s can't end at {self.end:g} s")
        if self.channel is not None and self.channel < 1:
            raise UsageError(f"{self.name}: there is no channel {self.channel}; they count from 1")
        if self.track is not None and self.track < 1:
            raise UsageError(f"{self.name}: there is no sound track {self.track}; they count from 1")

    def _check_source(self) -> None:
        source: Any = self.source
        if isinstance(source, io.TextIOBase):
            raise UsageError("audio needs a binary stream, such as sys.stdin.buffer or a file opened with 'rb'")
        if isinstance(source, Real) and hasattr(self.rate, "__len__"):
            raise UsageError("the array comes before its rate: pass (array, rate), not (rate, array)")
        is_file = isinstance(source, str | os.PathLike | bytes | bytearray | Command) or hasattr(source, "read")
        if is_file or (isinstance(source, memoryview) and self.rate is None):
            if self.rate is not None:
                hint = "; for raw samples, pass np.frombuffer(data, np.int16)" if self.name == "<bytes>" else ""
                raise UsageError(f"{self.name}: only an array takes a rate; a file states its own{hint}")
            return
        if not (hasattr(source, "__array__") or (isinstance(source, Sequence) and self.rate is not None)):
            raise UsageError(f"audio must be a path, bytes, a stream or (array, rate), not {type(source).__name__}")
        if not isinstance(self.rate, Real):
            raise UsageError("an array needs its sample rate: pass (array, 16000) or Recording(array, rate=16000)")
        frames = as_frames(source, "<array>")
        check_limits("<array>", self.rate, frames.shape[1])
        TrackChoice(self.track).check("<array>", 1)
        if not isinstance(source, np.ndarray):
            object.__setattr__(self, "source", frames)

    @property
    def name(self) -> str:
        if isinstance(self.source, str | os.PathLike):
            return os.fspath(self.source)
        if isinstance(self.source, Command):
            return self.source.line
        if isinstance(self.source, bytes | bytearray | memoryview):
            return "<bytes>"
        return "<array>" if isinstance(self.source, np.ndarray) else "-"

    @property
    def _tracks(self) -> TrackChoice:
        return TrackChoice(self.track, mix=self.channel is None)

    def span(self, start: float, end: float | None = None) -> "Recording":
        """Another part of the same source. The times are on the source's clock, not counted from `self.start`."""
        return replace(self, start=start, end=self.end if end is None else end)

    def blocks(self, workers: Workers = _ONE_CORE) -> Generator[Floats, None, None]:
        """Float32 mono samples at `RATE` with 1 as full scale: seconds at a time, or from a pipe as they arrive.

        With `workers` that have a second core, a file is decoded ahead of its use.
        """
        first, last = _sample(self.start), None if self.end is None else _sample(self.end)
        reached = 0
        with closing(self._placed_blocks(workers)) as placed:
            for position, block in placed:
                reached = position + len(block)
                if len(wanted := block[max(0, first - position) : None if last is None else last - position]):
                    yield wanted
                if last is not None and reached >= last:
                    return
        self._check_within(reached)

    def original_blocks(self) -> Generator[tuple[float, Samples, float], None, None]:
        """(frames, channels) as they are stored, from `start` or earlier: each with its time, and then its rate."""
        channels = slice(None) if self.channel is None else slice(self.channel - 1, self.channel)
        if isinstance(self.source, np.ndarray):
            yield 0.0, as_frames(self.source, self.name)[:, channels], self.rate or RATE
            return
        with self._opened() as data:
            time, early = 0.0, math.floor(self.start)
            for number, decoder in enumerate(decoders(data, self._tracks)):
                with closing(decoder):
                    time += decoder.seek(early) if number == 0 and early else 0
                    for frames, rate in decoder.blocks():
                        checkpoint()
                        yield time, frames[:, channels], rate
                        time += len(frames) / rate

    def read(self) -> Floats:
        return np.concatenate([NOTHING, *self.blocks()])

    def duration(self) -> float | None:
        """Seconds by the header, which may be wrong. None if it doesn't say, or if asking would use up a stream."""
        whole = None
        if isinstance(self.source, np.ndarray):
            whole = len(as_frames(self.source, self.name)) / (self.rate or RATE)
        elif self._can_be_read_again():
            try:
                with self._opened() as data:
                    whole = _header_duration(data, self._tracks)
            except AudioError:  # reading will say what is wrong
                return None
        ends = [end for end in (whole, self.end) if end is not None]
        return max(0.0, min(ends) - self.start) if ends else None

    def delay(self) -> float:
        """Seconds from the start of a video to its first sound, which are read as silence. A stream is not asked."""
        return self._ask(lambda decoder: decoder.delay())

    def _ask(self, question: Callable[[Decoder], float]) -> float:
        """Of a decoder that reads no sound. The answer is 0 if asking would use up a stream."""
        if not self._can_be_read_again():
            return 0.0
        with self._opened() as data:
            data.quiet = True  # reading will give the warnings
            with closing(next(iter(decoders(data, self._tracks)))) as decoder:
                return question(decoder)

    def _can_be_read_again(self) -> bool:
        if isinstance(self.source, str | os.PathLike):
            return os.path.isfile(self.source)  # noqa: PTH113 (never raises)
        return isinstance(self.source, bytes | bytearray | memoryview)

    def _check_within(self, samples: int) -> None:
        length = samples / RATE
        if not samples:
            raise AudioError(f"{self.name}: it holds no samples")
        if _sample(self.start) >= samples or (self.end or 0) > length + OVERRUN:
            span = f"from {self.start:g} s" + (f" to {self.end:g} s" if self.end else "")
            raise AudioError(f"{self.name}: the span {span} runs past the end of the recording, at {length:.2f} s")

    def _placed_blocks(self, workers: Workers = _ONE_CORE) -> Generator[tuple[int, Floats], None, None]:
        """Blocks from `start` or earlier, each with the number of its first sample."""
        # A jump lands on a whole second, where the grids of both rates meet, early enough for the resampler to settle.
        early = max(0, math.floor(self.start - 0.5))
        if isinstance(self.source, np.ndarray):
            frames, rate = as_frames(self.source, self.name), self.rate or RATE
            early = early if rate % 1 == 0 and early * rate < len(frames) else 0
            step = block_frames(rate, frames.shape[1])
            blocks = ((frames[at : at + step], rate) for at in range(round(early * rate), len(frames), step))
            yield from self._converted(blocks, early * RATE)
            return
        with self._opened() as data:
            position, workers = 0, workers if data.seekable() else _ONE_CORE
            for number, decoder in enumerate(decoders(data, self._tracks)):
                with closing(decoder):
                    position += self._skip(decoder, early) * RATE if number == 0 and early else 0
                    with closing(workers.ahead(decoder.blocks(), _BLOCKS_AHEAD, wait=True)) as decoded:
                        position = yield from self._converted(decoded, position)

    def _skip(self, decoder: Decoder, second: int) -> int:
        return decoder.seek(second)

    def _passes(self, parts: list["Recording"]) -> Iterable[list["Recording"]]:
        """Some parts of it, in runs that are each decoded from their first on."""
        return [parts]

    def _converted(self, blocks: Iterable[Block], position: int) -> Generator[tuple[int, Floats], None, int]:
        for rate, run in groupby(blocks, key=lambda block: block[1]):
            converter = Converter(rate, self.channel, self.name)
            for samples, _ in run:
                checkpoint()
                yield position, (mono := converter.feed(samples))
                position += len(mono)
            yield position, (mono := converter.finish())
            position += len(mono)
        return position

    @contextmanager
    def _opened(self) -> Iterator[Input]:
        try:
            if isinstance(self.source, Command):
                with self.source.output() as pipe:
                    yield Input(pipe, self.name)
            elif isinstance(self.source, bytes | bytearray | memoryview):
                yield Input(io.BytesIO(self.source), self.name)
            elif not isinstance(self.source, str | os.PathLike):
                yield Input(cast(IO[bytes], self.source), self.name)
            elif "\0" in self.name or not self.name:
                raise AudioError(f"{self.name!r} is not a file name")
            else:
                with Path(self.source).open("rb") as file:
                    yield Input(file, self.name)
        except FileNotFoundError as error:
            hint = "; URLs are not fetched, so download it first" if "://" in self.name else ""
            raise AudioError(f"{self.name}: no such file{hint}") from error
        except IsADirectoryError as error:
            raise AudioError(f"{self.name}: it is a folder, not a recording") from error
        except OSError as error:
            raise AudioError(f"{self.name}: can't read it: {error.strerror or error}") from error


Audio = Encoded | Recording | tuple[ArrayLike, float]


def as_recording(audio: Audio) -> Recording:
    if isinstance(audio, Recording):
        return audio
    if isinstance(audio, tuple) and len(audio) == 2 and not isinstance(audio[1], str | os.PathLike):
        return Recording(*audio)
    return Recording(cast(Encoded, audio))  # it explains what is wrong with anything else


def read_spans(recording: Recording, spans: Iterable[tuple[float, float]]) -> Iterator[Floats]:
    """The samples of each (start, end) on the source's clock, in the order given, decoding nothing twice.

    Spans may overlap. Audio is kept only while a later span could need it, so give them in order of their start.
    """
    if parts := [recording.span(start, end) for start, end in spans]:
        for run in recording._passes(parts):
            yield from _read_in_one_pass(run)


def _read_in_one_pass(parts: list[Recording]) -> Iterator[Floats]:
    keep_from = list(accumulate((_sample(part.start) for part in reversed(parts)), min))[::-1]
    kept: deque[tuple[int, Floats]] = deque()
    reached = 0
    with closing(min(parts, key=lambda part: part.start)._placed_blocks()) as placed:
        for part, needed in zip(parts, keep_from, strict=True):
            first, last = _sample(part.start), _sample(part.end or 0)
            while True:
                while kept and kept[0][0] + len(kept[0][1]) <= needed:
                    kept.popleft()
                if reached >= last or (new := next(placed, None)) is None:
                    break
                kept.append(new)
                reached = new[0] + len(new[1])
            part._check_within(reached)
            yield np.concatenate([NOTHING, *(block[max(0, first - at) : last - at] for at, block in kept if at < last)])


def _sample(seconds: float) -> int:
    """The one rule that turns a time into the number of a sample."""
    return round(seconds * RATE)


def _header_duration(data: Input, tracks: TrackChoice) -> float | None:
    data.quiet = True  # reading will give the warnings
    lengths = []
    for decoder in decoders(data, tracks):
        with closing(decoder):
            lengths.append(decoder.duration())
    return None if None in lengths else sum(filter(None, lengths))
