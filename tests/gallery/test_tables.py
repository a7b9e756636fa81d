import contextlib
import random
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from voxtrace.core.errors import StoreError, UsageError, VoxtraceError
from voxtrace.gallery.tables import Clip, GalleryFile, NewClip

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def clip(speaker, seed, length=3000):
    samples = np.random.default_rng(seed).integers(-(2**15), 2**15, length, dtype=np.int16)
    return NewClip(speaker, f"take-{seed}.wav", 1.5, f"digest-{seed}.", samples)


def cache(gallery, name, voiceprint=b"voiceprint"):
    return gallery.cache_voiceprints("key", {gallery.speech(name).revision: voiceprint})


@pytest.fixture
def gallery(tmp_path):
    gallery = GalleryFile(tmp_path / "gallery.db")
    gallery.add([clip("Zoë", 1), clip("007", 2), clip("Zoë", 3)], model="first")
    return gallery


def test_a_missing_gallery_is_empty_and_stays_missing(tmp_path):
    gallery = GalleryFile(tmp_path / "gallery.db")
    assert (gallery.exists, gallery.model, gallery.names(), gallery.clips()) == (False, None, [], [])
    assert (gallery.voiceprints("key"), gallery.cache_voiceprints("key", {1: b"x"}), gallery.add([])) == ({}, 0, [])
    for mistake in [
        lambda: gallery.remove("a"),
        lambda: gallery.rename("a", "b"),
        lambda: gallery.export(tmp_path / "out"),
        lambda: gallery.import_from(tmp_path / "in"),
        lambda: gallery.add([clip("a", 1), clip("unknown-1", 2)]),
    ]:
        with pytest.raises(VoxtraceError):
            mistake()
    assert not list(tmp_path.iterdir())


def test_what_is_stored(gallery):
    assert gallery.exists
    assert gallery.names() == ["007", "Zoë"]
    assert gallery.clips("007") == [Clip(2, "007", "take-2.wav", 1.5, "digest-2.")]
    assert [clip.id for clip in gallery.clips()] == [2, 1, 3]
    with pytest.raises(UsageError, match="did you mean 'Zoë'"):
        gallery.speech("zoe")


def test_the_model_is_the_first_one_until_it_is_set(gallery):
    gallery.add([clip("a", 4)], model="second")
    assert gallery.model == "first"
    for model in ["caf\udce9.safetensors", None]:
        gallery.set_model(model)
        assert gallery.model == model


@seeded
@given(arrays(np.int16, st.integers(1, 5000)))
def test_samples_come_back_exactly(tmp_path_factory, samples):
    gallery = GalleryFile(tmp_path_factory.mktemp("gallery") / "db")
    gallery.add([NewClip("a", "", 1, "", samples)])
    np.testing.assert_array_equal(gallery.speech("a").samples[0], samples, strict=True)


def test_the_same_clip_twice_changes_nothing(gallery):
    cache(gallery, "Zoë")
    before = gallery.path.read_bytes()
    assert gallery.add([clip(" Zoe\u0308", 1)]) == [None]
    assert gallery.path.read_bytes() == before
    assert gallery.add([clip("007", 1), clip("007", 1)]) == [4, None]


@pytest.mark.parametrize(
    "change",
    [
        lambda gallery: gallery.add([clip("Zoë", 4)]),
        lambda gallery: gallery.remove("Zoë", 3),
        lambda gallery: (gallery.remove("Zoë"), gallery.add([clip("Zoë", 4), clip("Zoë", 5)])),
    ],
)
def test_a_voiceprint_never_outlives_its_clips(gallery, change):
    earlier = gallery.speech("Zoë").revision
    assert cache(gallery, "Zoë") == cache(gallery, "007") == 1
    change(gallery)
    assert gallery.cache_voiceprints("key", {earlier: b"stale"}) == 0
    assert gallery.voiceprints("key") == {"007": b"voiceprint", "Zoë": None}
    assert gallery.voiceprints("other") == {"007": None, "Zoë": None}


def test_rename(gallery):
    cache(gallery, "007")
    with pytest.raises(UsageError, match="already a speaker"):
        gallery.rename("007", "Zoe\u0308")
    gallery.rename("007", "null")
    assert gallery.voiceprints("key") == {"Zoë": None, "null": b"voiceprint"}


def test_a_speaker_goes_with_their_last_clip(gallery):
    with pytest.raises(UsageError, match="no clip 2, only 1, 3"):
        gallery.remove("Zoë", 2)
    gallery.remove("007", 2)
    assert gallery.names() == ["Zoë"]


def test_removal_leaves_no_trace(tmp_path):
    gallery, chance = GalleryFile(tmp_path / "gallery.db"), random.Random(0)
    names = [f"<{chance.random()}>" for _ in range(300)]  # enough for pages to split and rows to move
    gallery.add([clip(name, seed, chance.randint(100, 5000)) for seed, name in enumerate(names)])
    gallery.cache_voiceprints("key", {gallery.speech(name).revision: name[::-1].encode() * 20 for name in names})
    for seed in chance.sample(range(300), 150):
        name = names[seed]
        noise = clip(name, seed).samples.astype(">i2").tobytes()  # FLAC can only store noise as it is
        traces = [name.encode(), name[::-1].encode(), b"take-%d." % seed, b"digest-%d." % seed, noise[40:60]]
        assert all(map(gallery.path.read_bytes().__contains__, traces))
        gallery.remove(name)
        assert list(tmp_path.iterdir()) == [gallery.path]
        assert not any(map(gallery.path.read_bytes().__contains__, traces))
    assert gallery.path.stat().st_mode & 0o777 == 0o600


def test_export_and_import(gallery, tmp_path):
    out = tmp_path / "out.db"
    with pytest.raises(UsageError, match="no speaker"):
        gallery.export(out, ["Zoë", "nobody"])
    assert list(tmp_path.iterdir()) == [gallery.path]
    assert gallery.export(out, ["Zoë"]) == ["Zoë"]
    assert (out.stat().st_mode & 0o777, GalleryFile(out).model) == (0o600, "first")
    with pytest.raises(StoreError, match="already exists"):
        gallery.export(gallery.path)
    other = GalleryFile(tmp_path / "other.db")
    other.add([clip("Zoë", 1)])
    assert [other.import_from(path) for path in (out, out, other.path)] == [{"Zoë": 1}, {"Zoë": 0}, {"Zoë": 0}]
    np.testing.assert_array_equal(other.speech("Zoë").samples, gallery.speech("Zoë").samples)
    assert other.model is None


def test_voiceprints_are_copied_only_with_all_of_their_speech(gallery, tmp_path):
    gallery.add([clip("Damaged", 4)])
    for name in gallery.names():
        cache(gallery, name, f"print of {name}".encode())
    gallery.path.write_bytes(gallery.path.read_bytes().replace(b"print of Damaged", b"print of someone"))
    gallery.export(out := tmp_path / "out.db", ["007", "007", "Damaged", "Zoë"])
    assert GalleryFile(out).uncached("key") == {"Damaged"}
    for held in ([clip("Zoë", 5)], [clip("Zoë", 3)]):
        (other := GalleryFile(tmp_path / held[0].source)).add(held)
        other.import_from(out)
        assert other.voiceprints("key") == {"007": b"print of 007", "Damaged": None, "Zoë": None}


def test_a_read_only_gallery_can_be_used(gallery, monkeypatch):
    connect = sqlite3.connect  # permissions would not stop the superuser
    monkeypatch.setattr(sqlite3, "connect", lambda uri, /, **options: connect(uri.replace("=rw", "=ro"), **options))
    assert cache(gallery, "Zoë") == 0
    assert gallery.voiceprints("key") == {"007": None, "Zoë": None}
    with pytest.raises(StoreError, match="read-only"):
        gallery.add([clip("a", 4)])


def test_damage_inside_a_blob_is_noticed(gallery, tmp_path):
    cache(gallery, "007", b"a sound voiceprint")
    noise = clip("Zoë", 3).samples.astype(">i2").tobytes()[40:60]
    gallery.path.write_bytes(gallery.path.read_bytes().replace(b"a sound", b"a wrong").replace(noise, bytes(20)))
    assert gallery.voiceprints("key")["007"] is None
    other = GalleryFile(tmp_path / "other.db")
    for use in [lambda: gallery.speech("Zoë"), lambda: other.import_from(gallery.path)]:
        with pytest.raises(StoreError, match=r"gallery\.db: the gallery is damaged: a clip of 'Zoë'"):
            use()
    assert not other.exists


@seeded
@given(st.randoms(use_true_random=True))
def test_any_damage_gives_a_result_or_our_error(tmp_path_factory, chance):
    content = bytearray((Path(__file__).parent / "gallery-1.db").read_bytes())
    used = [at for at, byte in enumerate(content) if byte]
    for at in chance.sample(used, 3):
        content[at] = chance.randrange(256)
    gallery = GalleryFile(tmp_path_factory.mktemp("gallery") / "db")
    gallery.path.write_bytes(content)
    for use in [gallery.clips, lambda: gallery.model, lambda: cache(gallery, "Zoë"), lambda: gallery.remove("007")]:
        with contextlib.suppress(VoxtraceError):
            use()
    with contextlib.suppress(VoxtraceError):
        assert set(gallery.voiceprints("key").values()) <= {None, b"voiceprint"}


def test_format_1_always_opens():
    gallery = GalleryFile(Path(__file__).parent / "gallery-1.db")
    assert (gallery.model, gallery.voiceprints("key")) == ("first", {"007": b"voiceprint", "Zoë": None})
    assert gallery.clips("Zoë") == [Clip(1, "Zoë", "ramp.wav", 1.5, "ramp")]
    np.testing.assert_array_equal(gallery.speech("Zoë").samples, [np.arange(100)])


WRITER = """
import itertools, sys, numpy as np
from voxtrace.gallery.tables import GalleryFile, NewClip
gallery, samples = GalleryFile(sys.argv[1]), (np.arange(20000) ** 3).astype(np.int16)
for number in itertools.count():
    digest = f"{sys.argv[2]}-{number}"
    gallery.add([NewClip(name, "", 1, digest, samples) for name in ("a", "b", digest)])
    print(digest, flush=True)
    gallery.remove(digest)
"""


def test_writers_that_race_and_are_killed(tmp_path):
    gallery, acknowledged = GalleryFile(tmp_path / "gallery.db"), set()
    for batch in range(2):
        commands = [[sys.executable, "-c", WRITER, gallery.path, f"{batch}-{writer}"] for writer in range(3)]
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
        try:
            for writer in writers:
                acknowledged.add(writer.stdout.readline().strip())
                time.sleep(random.uniform(0, 0.05))
                assert writer.poll() is None
                writer.kill()
        finally:
            for writer in writers:
                writer.kill()
                acknowledged.update(writer.communicate()[0].split())
        a, b = ({clip.digest for clip in gallery.clips(name)} for name in "ab")
        assert acknowledged <= a == b
        assert len(gallery.speech("a").samples) == len(a)
