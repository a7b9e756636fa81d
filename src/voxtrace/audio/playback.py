"""A recording as a WAV file that is never written: any range of its bytes is decoded when it is asked for."""

import struct
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from voxtrace.audio.convert import RATE
from voxtrace.audio.decoders import Decoder
from voxtrace.audio.recording import Recording

_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
_MOST_BYTES = 2**32 - _HEADER.size  # 37 hours
_SILENCE = bytes(2 * RATE)
_LEAST_JUMP_SECONDS = 30.0
_JUMP_SPEED = 30  # times that of decoding. To find a time in an MP3 file, FFmpeg reads all the packets before it


class Jumping(Recording):
    """One that reaches its `start` at once, by its timestamps. That may be some milliseconds out."""

    def _skip(self, decoder: Decoder, second: int) -> int:
        return decoder.jump(second)

    def _passes(self, parts: list[Recording]) -> list[list[Recording]]:
        """A new one after each gap that takes longer to decode than to jump over."""
        passes = [parts[:1]]
        for earlier, part in pairwise(parts):
            if part.start - (earlier.end or 0) > max(_LEAST_JUMP_SECONDS, part.start / _JUMP_SPEED):
                passes.append([])
            passes[-1].append(part)
        jumps = len(passes) > 1 and self._ask(lambda decoder: decoder.jump(int(passes[-1][0].start)))
        return passes if jumps else [parts]


@dataclass(frozen=True)
class Playback:
    """So many seconds from the recording's start, as the analysis hears them: 16-bit mono, on the same clock."""

    recording: Recording
    seconds: float

    @property
    def size(self) -> int:
        return _HEADER.size + min(2 * round(self.seconds * RATE), _MOST_BYTES)

    def read(self, first: int, stop: int) -> Generator[bytes, None, None]:
        """Exactly these bytes. The first piece holds sound, so a recording that can't be read fails at once."""
        if header := self._header()[first:stop]:
            first += len(header)
        with closing(self._sound(first - _HEADER.size)) as sound:
            while header or first < stop:
                piece = next(sound, _SILENCE)[: stop - first]
                yield header + piece
                header, first = b"", first + len(piece)

    def _header(self) -> bytes:
        format = (16, 1, 1, RATE, 2 * RATE, 2, 16)  # its length, PCM, one channel, the rates, the sizes of a sample
        return _HEADER.pack(b"RIFF", self.size - 8, b"WAVE", b"fmt ", *format, b"data", self.size - _HEADER.size)

    def _sound(self, offset: int) -> Generator[bytes, None, None]:
        sample, odd = divmod(max(offset, 0), 2)
        # Never from the last moment, where a jump could land past the end.
        early = min(sample, RATE)
        start, skipped = self.recording.start + (sample - early) / RATE, 2 * early + odd
        for block in replace(self.recording, start=start, end=None).blocks():
            data = np.rint(np.clip(block, -1, 1) * 32767).astype("<i2").tobytes()
            if piece := data[skipped:]:
                yield piece
            skipped = max(0, skipped - len(data))
