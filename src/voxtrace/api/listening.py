"""From audio to the speech in it."""

from collections.abc import Iterable, Iterator

from voxtrace.audio import Recording
from voxtrace.errors import TooLittleSpeechError
from voxtrace.features.speech import Speech, speech_pieces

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
