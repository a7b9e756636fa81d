"""Long MP3 files that are whole, which libsndfile decodes faster than FFmpeg, and without holding up other threads.

It would stop at a stated length that is wrong, and close up a hole, so every frame is accounted for first.
"""

import io
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from voxtrace.audio.decoders.base import DAMAGED, Block, Decoder, Input
from voxtrace.audio.decoders.sndfile import Sndfile

LEAST_SIZE = 1 << 20  # bytes; a shorter file has little to gain
SUMMARY = re.compile(rb"Xing|Info|VBRI")  # a first frame that describes the file, and holds no sound
LAME_SUMMARY = re.compile(rb".{13,36}?(?:Xing|Info)\0\0\0\x0f(....)(....).{104}(?:LAME|Lav[cf])", re.DOTALL)
STEP = 1 << 20
WILD = 4  # times full scale; a frame whose content is damaged can decode to anything
# ISO 11172-3 and 13818-3, layer III, by the header's two bits for the version.
RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
KILOBITS = 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320
KILOBITS_AT_LOW_RATES = 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160


def recognise(data: Input) -> Decoder | None:
    if (data.size or 0) < LEAST_SIZE or not _is_all_of_a_file(data):
        return None
    start = _tag_size(data.peek(10))
    data.seek(start)
    head = data.peek(192)
    stated, (length, kind) = SUMMARY.search(head[:42]), _frame(head[:4])
    count = _count_frames(data, kind) if length else None
    if count and (not stated or _is_true_summary(head, count, data.tell() - start)) and (sound := _opened(data, start)):
        if stated or sound.frames >= count * _samples(sound.samplerate):  # a guess, from the first frame's size
            return Mp3(sound, data)
        sound.close()
    data.file.seek(0, os.SEEK_END)  # empties the buffer, which may not know that the descriptor was moved
    data.seek(0)
    return None


class Mp3(Sndfile):
    def blocks(self) -> Iterator[Block]:
        for block, rate in super().blocks():
            if not (block.min() > -WILD and block.max() < WILD):
                self._data.warn(DAMAGED)
                wild = ~(abs(block) < WILD).all(1)
                block[np.convolve(wild, np.ones(2 * _samples(rate) + 1))[_samples(rate) :][: len(block)] > 0] = 0
            yield block, rate


def _is_all_of_a_file(data: Input) -> bool:
    raw = getattr(data.file, "raw", None)
    return isinstance(raw, io.FileIO) and os.fstat(raw.fileno()).st_size == data.size


def _is_true_summary(head: bytes, frames: int, size: int) -> bool:
    """Only by LAME's do both libraries trim the start alike. libsndfile prints a complaint if its size is 1% off."""
    if not (stated := LAME_SUMMARY.match(head)):
        return False
    return frames == 1 + int.from_bytes(stated[1]) and abs(size - int.from_bytes(stated[2])) < size / 200


def _tag_size(head: bytes) -> int:
    """An ID3v2 tag gives its size in four bytes of seven bits."""
    return 10 + sum(byte << 7 * at for at, byte in enumerate(head[:5:-1])) if head.startswith(b"ID3") else 0


def _count_frames(data: Input, kind: object) -> int | None:
    """None unless frames of one kind follow each other to the end, or to an ID3v1 tag there."""
    assert data.size
    count = 0
    while (left := data.size - data.tell()) > 0 and not (left == 128 and data.peek(3) == b"TAG"):
        chunk, at = data.peek(STEP), 0
        while (frame := _frame(chunk[at : at + 4]))[1] == kind:
            count, at = count + 1, at + frame[0]
        if not 0 < at <= left:
            return None
        data.seek(at, os.SEEK_CUR)
    return count


@lru_cache(1024)
def _frame(header: bytes) -> tuple[int, tuple[int, bool] | None]:
    """A frame's length in bytes, and its kind: the rate, and whether it is mono. 0 if this is no frame's header."""
    bits = int.from_bytes(header)
    version, bit_rate, rate, padding = bits >> 19 & 3, bits >> 12 & 15, bits >> 10 & 3, bits >> 9 & 1
    if bits & 0xFFE60000 != 0xFFE20000 or version not in RATES or bit_rate in (0, 15) or rate == 3:
        return 0, None
    hertz, kilobits = RATES[version][rate], (KILOBITS if version == 3 else KILOBITS_AT_LOW_RATES)[bit_rate - 1]
    return _samples(hertz) * kilobits * 125 // hertz + padding, (hertz, bits >> 6 & 3 == 3)


def _samples(hertz: float) -> int:
    return 1152 if hertz in RATES[3] else 576


def _opened(data: Input, start: int) -> Any:
    import soundfile

    class Onwards(soundfile.SoundFile):  # type: ignore[misc]
        def seekable(self) -> bool:
            """soundfile would seek after each read, and an MP3 decoder then lacks the frames before."""
            return False

    # A descriptor is read without calls back to Python. It starts after the tag, whose faults would be printed.
    os.lseek(descriptor := os.dup(data.file.fileno()), start, os.SEEK_SET)
    try:
        return Onwards(descriptor)
    except soundfile.LibsndfileError:  # built without MP3. It has closed the descriptor
        return None
