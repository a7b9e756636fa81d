"""The sound of a recording's pauses. It tells the place and the microphone, and little of who speaks."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtrace.core.arrays import Bools, Floats
from voxtrace.features.filterbank import HOP, WINDOW
from voxtrace.features.frames import FILTERBANK, Frames

BANDS = 128
"""Evenly spaced up to 8 kHz."""
NO_PAUSES = np.zeros(1 + BANDS, np.float32)
_REACH_FRAMES = 40
_SHARE, _FEWEST_FRAMES = 0.1, 8  # the quietest frames near speech are taken for its pauses
_RANGE_NATS = 20.0  # below the loud frames; what is fainter was gated or cut out, and is the same everywhere
_TAPER = np.hanning(WINDOW).astype(np.float32)


def near(speech_mask: Bools) -> Bools:
    """(frames,): speech, and the frames around it in which its pauses are looked for."""
    counts = np.pad(speech_mask, (_REACH_FRAMES + 1, _REACH_FRAMES)).cumsum()
    return np.asarray(counts[2 * _REACH_FRAMES + 1 :] > counts[: len(speech_mask)])


def pause_sums(frames: Frames, speech_mask: Bools) -> Floats:
    """(1 + BANDS,), which add: the number of frames of pause, and so many times their log spectrum, at any level."""
    if not speech_mask.any():
        return NO_PAUSES
    energy, spoken = frames.log_energy, np.sort(frames.log_energy[speech_mask])
    loud, typical = spoken[len(spoken) * 9 // 10], spoken[len(spoken) // 2]
    audible = energy > loud - _RANGE_NATS
    usable = np.flatnonzero(near(speech_mask) & audible)
    # A fricative has next to no energy in the low bands, and a beep in all but one. Where the sound begins or is cut
    # off, a frame may hold a click.
    levels = np.where(audible & (energy <= typical), np.einsum("fb->f", frames.log_bands) / FILTERBANK.bands, loud)
    smoothed = np.convolve(np.pad(levels, 2, constant_values=loud), np.ones(5) / 5, "valid")[usable]
    quiet = usable[smoothed.argsort()[: max(_FEWEST_FRAMES, round(_SHARE * len(usable)))]]
    windows = sliding_window_view(frames.samples, WINDOW)[quiet * HOP]
    padded = np.zeros((len(quiet), 4 * BANDS), np.float32)  # the FFT is far slower when it does the padding
    np.multiply(windows - windows.mean(1, keepdims=True), _TAPER, out=padded[:, :WINDOW])
    parts = np.fft.rfft(padded, norm="ortho").view(np.float32)[:, : 4 * BANDS]
    power = np.einsum("fp,fp->p", parts, parts).reshape(BANDS, 4).sum(1) / (2 * len(quiet))
    return np.asarray(len(quiet) * np.r_[1, np.log(power / (power.mean() + 1e-30) + 1e-9)], np.float32)
