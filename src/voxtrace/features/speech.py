"""Frames with their speech marked: what every voiceprint is made from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxtrace.arrays import Bools, Floats
from voxtrace.features.activity import detect_speech
from voxtrace.features.filterbank import FRAMES_PER_SECOND, RATE
from voxtrace.features.frames import FILTERBANK, Frames

PIECE = 30 * RATE
"""Long audio is analysed and normalised in pieces of about this many samples, so that memory stays bounded."""

_TELEPHONE = (FILTERBANK.centres > 1500) & (FILTERBANK.centres < 3300)
_TREBLE = (FILTERBANK.centres > 5900) & (FILTERBANK.centres < 6900)
_CLIFF = 8.5  # nats (37 dB)
_LEAST_MOVEMENT = 1.0  # nats (4 dB)


@dataclass(frozen=True, eq=False)
class Speech:
    frames: Frames
    voiced: Bools
    """(frames,): which are speech."""

    @classmethod
    def of(cls, samples: Floats) -> "Speech":
        frames = Frames.of(samples)
        return cls(frames, detect_speech(frames.log_energy))

    @classmethod
    def joined(cls, parts: Sequence["Speech"]) -> "Speech":
        return cls(Frames.joined([part.frames for part in parts]), np.concatenate([part.voiced for part in parts]))

    @cached_property
    def seconds(self) -> float:
        return int(self.voiced.sum()) / FRAMES_PER_SECOND

    @cached_property
    def narrow(self) -> bool:
        """Whether the treble holds no speech, whatever the file's rate: it is missing, or is only steady hiss."""
        log_bands = self.frames.log_bands[self.voiced]
        if not len(log_bands):
            return False
        middle, treble = (np.sort(log_bands[:, bands].mean(1)) for bands in (_TELEPHONE, _TREBLE))
        typical, peak = len(log_bands) // 4, int(0.98 * len(log_bands))
        return bool(middle[peak] - treble[peak] > _CLIFF or treble[peak] - treble[typical] < _LEAST_MOVEMENT)

    def cut(self, start: int, stop: int) -> "Speech":
        return Speech(self.frames.cut(start, stop), self.voiced[start:stop])


def speech_pieces(blocks: Iterable[Floats]) -> Iterator[Speech]:
    """The pieces of a recording that hold any speech. Where they are cut doesn't depend on the size of the blocks."""
    return (speech for speech in map(Speech.of, sample_pieces(blocks)) if speech.seconds)


def sample_pieces(blocks: Iterable[Floats]) -> Iterator[Floats]:
    waiting: list[Floats] = []
    length = 0
    for block in blocks:
        waiting.append(block)
        length += len(block)
        while length >= PIECE * 3 // 2:  # so that the last piece is never a scrap
            samples = np.concatenate(waiting) if len(waiting) > 1 else waiting[0]
            yield samples[:PIECE]
            waiting, length = [samples[PIECE:]], length - PIECE
    if length:
        yield np.concatenate(waiting)
