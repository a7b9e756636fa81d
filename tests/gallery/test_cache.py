"""A large gallery whose voiceprints have yet to be made, as after a change of the default model."""

import numpy as np
import pytest
from samples import DEMO, clip

from voxtrace import Gallery, Model, Recognizer, VoxtraceWarning
from voxtrace.gallery.tables import GalleryFile, NewClip
from voxtrace.models.extractor import Extractor
from voxtrace.runtime.workers import Workers


@pytest.fixture
def stale(gallery):
    pcm = np.int16(clip("Cori")[:24000] * 30000)
    GalleryFile(gallery).add(NewClip(f"S{number:02}", "a.wav", 1.5, str(number), pcm) for number in range(40))
    return gallery


def missing(gallery):
    return GalleryFile(gallery).uncached(Extractor.of(Model()).key)


def test_one_verify_makes_only_the_voiceprint_that_it_needs(stale):
    with pytest.warns(VoxtraceWarning, match="40 other speakers have no voiceprint"):
        assert Recognizer(stale).verify("John", DEMO / "clips/John.opus")
    with pytest.warns(VoxtraceWarning, match="39 other"):
        assert not Recognizer(stale).verify("S07", DEMO / "clips/John.opus")
    assert len(missing(stale)) == 39


def test_a_large_import_leaves_the_voiceprints_for_later(stale, tmp_path, monkeypatch):
    monkeypatch.setattr("voxtrace.gallery.gallery.LARGE", 39)
    with pytest.warns(VoxtraceWarning, match="40 speakers will be made when"):
        (other := Gallery(tmp_path / "other.db")).import_from(stale)
    assert missing(other) == missing(stale)


def test_making_them_all_shows_progress_and_resumes(stale):
    def interrupt(task, done, total):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Gallery(stale, workers=Workers(1, interrupt)).use_model(None)
    assert len(missing(stale)) == 8
    reports = []
    Gallery(stale, workers=Workers(1, lambda *report: reports.append(report))).use_model(None)
    assert (reports[-1], missing(stale)) == (("Making voiceprints", 8, 8), set())
