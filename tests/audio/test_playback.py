import io
from itertools import pairwise

import av
import numpy as np
import pytest
import soundfile
from samples import DEMO, conversation
from scipy.signal import correlate

from voxtrace import AudioError, Recording
from voxtrace.audio import RATE, read_spans
from voxtrace.audio.decoders import Decoder
from voxtrace.audio.decoders.clock import JITTER
from voxtrace.audio.playback import Jumping, Playback

SAMPLES = conversation()[: 20 * RATE]


def content(playback, first, stop):
    return b"".join(playback.read(first, stop))


def encoded(path, codec):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(SAMPLES[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def test_ranges_join_up_to_a_wav_file_that_is_padded_to_its_length():
    playback = Playback(Recording(SAMPLES, RATE, start=17), 5)
    cuts = [0, 2, 44, 45, 50_001, 100_000, playback.size]
    pieces = [content(playback, first, stop) for first, stop in pairwise(cuts)]
    heard, rate = soundfile.read(io.BytesIO(b"".join(pieces)))
    assert (rate, len(heard)) == (RATE, 5 * RATE)
    assert heard == pytest.approx(np.pad(SAMPLES[17 * RATE :], (0, 2 * RATE)), abs=1e-4)


@pytest.mark.parametrize("kind", ["mp3 libmp3lame", "m4a aac", "aac aac", "webm libopus", "flac flac", "opus libopus"])
def test_a_jump_keeps_the_clock(tmp_path, monkeypatch, kind):
    suffix, codec = kind.split()
    recording = Jumping(encoded(tmp_path / f"a.{suffix}", codec))
    wanted = recording.read()[15 * RATE : 17 * RATE]
    monkeypatch.setattr(Decoder, "seek", None)  # so it must be a jump
    first = 44 + 2 * 15 * RATE
    heard = np.frombuffer(content(Playback(recording, 20), first, first + 4 * RATE), np.int16) / 32767
    likeness = correlate(heard, wanted) / np.linalg.norm(heard) / np.linalg.norm(wanted)
    assert likeness.max() > 0.9
    assert (
        abs(likeness.argmax() - (len(wanted) - 1)) < (JITTER if suffix == "webm" else 0.002) * RATE
    )  # its stamps stray


@pytest.mark.parametrize(("kind", "reached"), [("mp3 libmp3lame", [14]), ("flac flac", [14]), ("wv wavpack", [])])
def test_far_spans_are_jumped_to_where_the_format_allows(tmp_path, monkeypatch, kind, reached):
    suffix, codec = kind.split()
    file, spans, starts = encoded(tmp_path / f"a.{suffix}", codec), [(1, 2), (3, 4), (15, 17)], []
    wanted, skip = list(read_spans(Recording(file), spans)), Jumping._skip
    monkeypatch.setattr("voxtrace.audio.playback._LEAST_JUMP_SECONDS", 5)
    monkeypatch.setattr(Jumping, "_skip", lambda *call: starts.append(skip(*call)) or starts[-1])
    heard = list(read_spans(Jumping(file), spans))
    assert starts == reached
    np.testing.assert_allclose(np.concatenate(heard), np.concatenate(wanted), atol=1e-3)


def test_a_missing_file_fails_before_the_first_byte():
    with pytest.raises(AudioError, match="no such file"):
        next(Playback(Recording(DEMO / "gone.wav"), 1).read(0, 2))
