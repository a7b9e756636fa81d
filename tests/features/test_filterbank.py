import kaldi_native_fbank as knf
import numpy as np
import pytest

from voxtrace.features.filterbank import Filterbank, frame_count


@pytest.mark.parametrize("window", ["povey", "hamming"])
@pytest.mark.parametrize("bands", [40, 80])
def test_agrees_with_kaldi(window, bands):
    samples = (np.random.default_rng(0).normal(0.05, 0.1, 40_000)).astype(np.float32)
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, bands
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(16000, samples.tolist())
    expected = [kaldi.get_frame(frame) for frame in range(kaldi.num_frames_ready)]
    np.testing.assert_allclose(np.log(Filterbank(bands, window)(samples)), expected, atol=5e-3)


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (1, 0), (399, 0), (400, 1), (401, 1), (559, 1), (560, 2)])
def test_only_whole_frames_count(samples, frames):
    assert frame_count(samples) == frames
    assert Filterbank()(np.ones(samples, np.float32)).shape == (frames, 80)


@pytest.mark.parametrize("knee", [700, 4000])
def test_a_tone_lands_in_the_band_around_it(knee):
    bank = Filterbank(40, knee=knee)
    tone = np.sin(2 * np.pi * bank.centres[25] * np.arange(4000) / 16000).astype(np.float32)
    assert (bank(tone).argmax(1) == 25).all()
