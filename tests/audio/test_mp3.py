"""Whichever library takes an MP3 file, it gives what FFmpeg gives for the same bytes in memory."""

import io
import warnings

import av
import numpy as np
import pytest
from audio.sounds import encode, saved, sound

from voxtrace.audio import Recording
from voxtrace.audio.decoders import Input, decoders, mp3
from voxtrace.audio.decoders.sndfile import Sndfile
from voxtrace.errors import VoxtraceWarning
from voxtrace.workers import Workers

ID3V1 = b"TAG" + bytes(125)
EMPTY_COMMENT = b"ID3\3\0\0\0\0\0\x0eCOMM\0\0\0\4\0\0\0eng"


@pytest.fixture(autouse=True)
def short_files_too(monkeypatch, capfd):
    monkeypatch.setattr(mp3, "LEAST_SIZE", 1)
    monkeypatch.setattr(mp3, "STEP", 5000)
    yield
    assert capfd.readouterr().err == ""


@pytest.fixture
def made(tmp_path):
    def made(rate=44100, **options):
        return encode(tmp_path / "made.mp3", "libmp3lame", rate, 14, **options).read_bytes()

    return made


@pytest.fixture
def taken(tmp_path):
    """Checks the samples and the warnings, and says whether libsndfile took the file."""

    def heard(source):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return np.concatenate(list(Recording(source).blocks(Workers(2)))), len(caught)

    def taken(content, skip=0):
        (path := tmp_path / "a.mp3").write_bytes(content)
        (found, warned), (expected, expected_warnings) = heard(path), heard(io.BytesIO(content))
        assert warned == expected_warnings
        np.testing.assert_allclose(found[skip:], expected[skip:], atol=1e-4)
        with path.open("rb") as file:
            decoder = next(decoders(Input(file, "a.mp3")))
            decoder.close()
        return isinstance(decoder, Sndfile)

    return taken


def frames_of(content):
    with av.open(io.BytesIO(content)) as container:
        return [bytes(packet) for packet in container.demux() if packet.size]


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 32000, 44100, 48000])
@pytest.mark.parametrize("layout", ["mono", "stereo"])
def test_every_version(made, taken, rate, layout):
    assert taken(made(rate, layout=layout))


def test_a_variable_bit_rate_with_tags_at_both_ends(taken):
    assert taken(EMPTY_COMMENT + saved(sound(44100, 14), 44100, "MP3", bitrate_mode="VARIABLE") + ID3V1)


def test_cover_art(made, taken):
    assert taken(made(picture="png"))


def test_a_stream_caught_part_way(made, taken):
    assert taken(b"".join(frames_of(made(48000))[50:]), skip=3000)  # the first frames lean on ones that are missing


def test_a_length_that_would_be_guessed_short(taken):
    loud_then_quiet = np.concatenate([np.random.default_rng(0).uniform(-0.5, 0.5, 16000), np.zeros(80000)])
    content = saved(loud_then_quiet, format="MP3", bitrate_mode="VARIABLE", compression_level=0.2)
    assert not taken(b"".join(frames_of(content)))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[: -sum(map(len, frames_of(whole)[-100:]))],
        lambda whole: whole[:20000] + bytes(3000) + whole[23000:],
        lambda whole: whole + whole,
        lambda whole: whole + b"".join(frames_of(whole)),
        lambda whole: b"".join(frames_of(whole) + frames_of(saved(sound(), format="MP3"))),
    ],
    ids=["cut", "cut between frames", "hole", "joined", "longer than stated", "rate changes"],
)
def test_what_is_not_whole_is_left_to_ffmpeg(made, taken, spoil):
    assert not taken(spoil(made()))


def test_a_frame_that_decodes_to_a_roar_is_silenced(tmp_path, made):
    frames = frames_of(made(48000))
    loudest = bytearray(frames[300])
    loudest[8:10] = bytes([loudest[8] | 1, loudest[9] | 0xFE])  # the gain of its first half
    (path := tmp_path / "a.mp3").write_bytes(b"".join([*frames[:300], loudest, *frames[301:]]))
    with pytest.warns(VoxtraceWarning, match="damaged"):
        heard = Recording(path).read()
    assert len(heard) == len(frames) * 1152 // 3
    assert abs(heard).max() < 1
    assert heard[:110_000].std() == pytest.approx(heard[120_000:].std(), rel=0.05)


@pytest.mark.parametrize(
    ("at", "new"),
    [(120, bytes(36)), (120, b"GOGO"), (0, b"VBRI\0\1"), (7, b"\0"), (12, bytes(4))],
    ids=["no LAME tag", "another encoder", "VBRI", "no fields", "wrong size"],
)
def test_an_unusual_first_frame_shifts_nothing(made, taken, at, new):
    content = made(layout="stereo")
    at += content.index(b"Info")
    assert not taken(content[:at] + new + content[at + len(new) :])
