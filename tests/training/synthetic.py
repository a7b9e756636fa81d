"""Corpora of buzzing voices: each speaker has a pitch and a few vowels of their own."""

import numpy as np
import soundfile
from scipy.signal import lfilter

RECIPE = """
[papers]
components = 8
iterations = 2
cohort = 5
anchors = 6
prior = 4
segment_seconds = 2
"""


def voice(speaker, seconds=4, take=0):
    own, rng = np.random.default_rng(speaker), np.random.default_rng([speaker, take])
    period, vowels = own.integers(70, 160), own.uniform([300, 900, 2200, 3400], [800, 2000, 3200, 5000], (4, 4))
    syllables = []
    for number in range(seconds * 5):
        poles = 0.96 * np.exp(2j * np.pi * vowels[rng.integers(4)] / 16000)
        source = (np.arange(3200) % period == 0) + rng.normal(0, 0.02, 3200)
        sound = lfilter([1], np.poly([*poles, *poles.conj()]), source) * np.hanning(3200)
        syllables.append(0.05 * sound / sound.std() * (number % 5 < 4) + rng.normal(0, 2e-4, 3200))
    return np.concatenate(syllables).astype(np.float32)


def write_corpus(folder, speakers, seconds=4):
    for speaker in range(speakers):
        (folder / f"s{speaker}").mkdir(parents=True)
        soundfile.write(folder / f"s{speaker}" / "a.wav", voice(speaker, seconds), 16000)
    (folder / "speakers.tsv").write_text("speaker\tsex\n" + "".join(f"s{n}\t{'FM'[n % 2]}\n" for n in range(speakers)))
    return folder
