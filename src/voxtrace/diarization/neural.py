"""Segmentation by pyannote's powerset network, which hears up to three speakers in ten seconds, two at a time."""

import math
from dataclasses import dataclass

import numpy as np

from voxtrace.core.arrays import Floats
from voxtrace.diarization.segmentation import Window, speaker_counts
from voxtrace.features.filterbank import HOP, WINDOW, frames_in
from voxtrace.features.frames import Frames
from voxtrace.features.learned_vad import LearnedVad, overruled, ruled_out
from voxtrace.runtime.sessions import session

FRAMES = frames_in(10.0)
"""To a window: the length that the network was trained on."""
_FEWEST_SAMPLES = 8000  # a shorter input is padded with silence, or its normalisation would have nothing to go by
_HOP, _WIDTH = 270, 991  # of the network's own frames, in samples
_POWERSET = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
"""(classes, local speakers): who speaks in each class."""
_BATCH = 4
_LEVEL = 0.05  # the network normalises its input, but not one so faint that its epsilon outweighs the variance


@dataclass(frozen=True, eq=False, repr=False)
class NeuralSegmenter:
    graph: bytes
    step: float
    """The most seconds from the start of one window to the next."""
    vad: LearnedVad | None = None
    """It overrules the network, which hears speech in barking, crying and some music, and spares it the rest."""

    def __call__(self, frames: Frames) -> list[Window]:
        length = min(len(frames), FRAMES)
        count = math.ceil((len(frames) - length) / frames_in(self.step)) + 1
        starts = np.linspace(0, len(frames) - length, count).astype(int).tolist()
        if self.vad is None:
            return self._windows(frames, starts, length)
        speech = self.vad.probabilities(frames)
        windows = self._windows(frames, [at for at in starts if not ruled_out(speech, at, at + length)], length)
        kept = ~overruled(speech, speaker_counts(windows, len(frames)) > 0)
        return [Window(window.start, window.activity * kept[window.span, None]) for window in windows]

    def _windows(self, frames: Frames, starts: list[int], length: int) -> list[Window]:
        inputs = {start: frames.samples[start * HOP : (start + length) * HOP] for start in starts}
        audible = [start for start in starts if length and np.ptp(inputs[start]) > 0]
        gain = np.float32(_LEVEL / max(float(frames.samples.std()), 1e-12)) if audible else 0
        windows: list[Window] = []
        for at in range(0, len(audible), _BATCH):
            batch = audible[at : at + _BATCH]
            windows += map(Window, batch, self._activity(np.stack([inputs[start] for start in batch]) * gain))
        return windows

    def _activity(self, samples: Floats) -> Floats:
        """(windows, samples) → (windows, frames, local speakers), on our own frames."""
        padded = np.pad(samples, [(0, 0), (0, max(0, _FEWEST_SAMPLES - samples.shape[1]))])
        (log_probabilities,) = session(self.graph).run(None, {"input_values": padded[:, None]})
        centres = np.arange(samples.shape[1] // HOP) * HOP + WINDOW / 2
        nearest = np.rint((centres - _WIDTH / 2) / _HOP).astype(int)
        return np.asarray((np.exp(log_probabilities) @ _POWERSET).take(nearest, axis=1, mode="clip"))
