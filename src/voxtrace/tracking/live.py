"""Tracking by voice when the answer can't wait."""

from collections.abc import Iterable
from dataclasses import replace

from voxtrace.features.filterbank import FRAMES_PER_SECOND
from voxtrace.scoring.decisions import Decision
from voxtrace.tracking.tracker import Stretch
from voxtrace.tracking.voices import Voices
from voxtrace.tracking.windows import LIVE, Window

MOST_OPEN = round(LIVE.context * FRAMES_PER_SECOND)
LEAST_OPEN = 10 * FRAMES_PER_SECOND


class LiveVoices:
    """A `Labeller` that answers at once, but lets speech change a voice's statistics only with hindsight.

    A second of speech is too little to show that a new voice has begun. If it were learned at once, every newcomer
    would be absorbed, a second at a time, by someone already heard.
    """

    pace = LIVE

    def __init__(self, voices: Voices) -> None:
        self._learned = self._guessed = voices
        self._open = 0  # frames that have been answered, but not learned

    def label(self, window: Window) -> list[Stretch]:
        start, first, last = window.first - self._open, window.first, window.last
        if last - start > MOST_OPEN:
            self._learned.label(replace(window, first=start, last=last - LEAST_OPEN))
            start = last - LEAST_OPEN
            self._learned.keep_recent()
        self._open, self._guessed = last - start, self._learned.copy()
        if not window.speech.voiced[first:last].any():
            return []
        stretches = self._guessed.label(replace(window, first=start, last=len(window.speech.frames)))
        due = (each for each in stretches if each.stop > first and each.start < last)
        return [Stretch(max(each.start, first), min(each.stop, last), each.voice) for each in due]

    def verdicts(self, voices: Iterable[int]) -> dict[int, tuple[int, Decision]]:
        return self._guessed.verdicts(voices)
