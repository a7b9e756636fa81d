import base64

import numpy as np
from scipy.signal import correlate

from voxtrace.audio import RATE, Recording
from voxtrace.report.sound import embedded


def test_embedded_sound_is_small_and_keeps_its_clock(speech, tmp_path):
    samples = Recording(speech).read()
    data = base64.b64decode("".join(embedded(np.array_split(samples, 7))))
    (tmp_path / "sound.webm").write_bytes(data)
    decoded = Recording(tmp_path / "sound.webm").read()
    likeness = correlate(decoded, samples) / np.linalg.norm(decoded) / np.linalg.norm(samples)
    assert likeness.max() > 0.7
    assert abs(likeness.argmax() - (len(samples) - 1)) < 0.01 * RATE
    assert len(data) < 2_000 * len(samples) / RATE
