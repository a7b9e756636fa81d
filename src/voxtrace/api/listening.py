"""From audio to the speech in it."""

from collections.abc import Iterable, Iterator

from voxtrace.arrays import Floats
from voxtrace.audio import RATE, Recording
from voxtrace.errors import TooLittleSpeechError
from voxtrace.features.speech import Speech, speech_pieces
from voxtrace.workers import Workers

LEAST_SPEECH = 0.3
"""Seconds."""


def speech_in(recordings: Iterable[Recording]) -> Iterator[Speech]:
    """Each recording's speech, piece by piece. One that has too little is an error."""
    for recording in recordings:
        seconds = 0.0
        for piece in speech_pieces(recording.blocks()):
            seconds += piece.seconds
            yield piece
        if seconds < LEAST_SPEECH:
            raise TooLittleSpeechError(
                f"{recording.name}: found {seconds:.1f} s of speech, and needs at least {LEAST_SPEECH} s"
            )


def reported(recording: Recording, workers: Workers, task: str) -> Iterator[Floats]:
    """The recording's blocks, with progress in seconds."""
    total, done = recording.duration() if workers.progress else None, 0
    for block in recording.blocks():
        yield block
        done += len(block)
        workers.report(task, done / RATE, total)
