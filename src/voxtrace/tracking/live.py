"""Tracking by voice when the answer can't wait."""

from collections.abc import Iterable

from voxtrace.features.filterbank import FRAMES_PER_SECOND
from voxtrace.features.speech import Speech
from voxtrace.scoring.decisions import Decision
from voxtrace.tracking.tracker import LIVE, Stretch
from voxtrace.tracking.voices import Voices

MOST_OPEN = round(LIVE.context * FRAMES_PER_SECOND)
LEAST_OPEN = 10 * FRAMES_PER_SECOND


class LiveVoices:
    """A `Labeller` that answers at once, but lets speech change a voice's statistics only with hindsight.

    A second of speech is too little to show that a new voice has begun. If it were learned at once, every newcomer
    would be absorbed, a second at a time, by someone already heard.
    """

    def __init__(self, voices: Voices) -> None:
        self._learned = self._guessed = voices
        self._open = 0  # frames that have been answered, but not learned

    def label(self, speech: Speech, first: int, last: int) -> tuple[list[Stretch], int]:
        start, last = first - self._open, max(first, last)
        if last - start > MOST_OPEN:
            _, start = self._learned.label(speech, start, last - LEAST_OPEN)
            self._learned.keep_recent()
        self._open, self._guessed = last - start, self._learned.copy()
        if not speech.voiced[first:last].any():
            return [], last
        stretches, _ = self._guessed.label(speech, start, len(speech.frames))
        due = (each for each in stretches if each.stop > first and each.start < last)
        return [Stretch(max(each.start, first), min(each.stop, last), each.voice) for each in due], last

    def verdicts(self, voices: Iterable[int]) -> dict[int, tuple[int, Decision]]:
        return self._guessed.verdicts(voices)
