import numpy as np
import pytest
import soundfile
from training.synthetic import voice

from voxtrace.audio import Recording
from voxtrace.core.errors import VoxtraceWarning
from voxtrace.formats.corpus import Utterance
from voxtrace.runtime.workers import Workers
from voxtrace.training.corpus import prepare
from voxtrace.training.workspace import Workspace


def prepared(folder, *recordings):
    return prepare([Utterance("Ann", "1", "F", each) for each in recordings], Workspace(folder / "work"), Workers(1))


def test_a_long_session_is_cut_and_quiet_audio_keeps_its_detail(tmp_path):
    samples = np.tile(voice(0, 5), 28)
    excerpts = prepared(tmp_path, Recording(samples / 1000, 16000))
    assert [excerpt.seconds for excerpt in excerpts] == [60, 60, 20]
    assert excerpts[2].samples().dtype == np.float32
    assert abs(excerpts[2].samples() - samples[120 * 16000 :] / abs(samples).max()).max() < 1e-4


def test_only_the_listed_spans_are_kept(tmp_path):
    soundfile.write(tmp_path / "a.wav", samples := voice(0, 10), 16000, "FLOAT")
    (excerpt,) = prepared(tmp_path, *(Recording(tmp_path / "a.wav", start=at, end=at + 2) for at in (6, 1)))
    spans = np.concatenate([samples[16000:48000], samples[96000:128000]])
    assert abs(excerpt.samples() - spans / abs(spans).max()).max() < 1e-4


def test_spans_of_one_file_keep_their_own_channels(tmp_path):
    soundfile.write(tmp_path / "a.wav", samples := np.stack([voice(0, 6), voice(1, 6)], axis=1), 16000, "FLOAT")
    parts = (Recording(tmp_path / "a.wav", start=at, end=at + 2, channel=side) for at, side in ((0, 1), (3, 2)))
    (excerpt,) = prepared(tmp_path, *parts)
    spans = np.concatenate([samples[:32000, 0], samples[48000:80000, 1]])
    assert abs(excerpt.samples() - spans / abs(spans).max()).max() < 1e-4


def test_bad_files_are_left_out_with_warnings(tmp_path):
    soundfile.write(tmp_path / "good.wav", voice(0), 16000)
    soundfile.write(tmp_path / "silent.wav", np.zeros(32000), 16000)
    (tmp_path / "broken.wav").write_text("not audio")
    with pytest.warns(VoxtraceWarning) as caught:
        excerpts = prepared(tmp_path, *(Recording(tmp_path / f"{n}.wav") for n in ("broken", "good", "lost", "silent")))
    assert [excerpt.seconds for excerpt in excerpts] == [4]
    for name, warning in zip(("broken.wav", "lost.wav", "silent.wav: it holds no speech"), caught, strict=True):
        assert name in str(warning.message)
