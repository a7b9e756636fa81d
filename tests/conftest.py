import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

import voxtrace

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads; the test processes already fill the cores
os.environ["VOXTRACE_NETWORKS"] = "off"  # no test needs a hub, or depends on what this machine has downloaded
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests import ONNX Runtime themselves


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and outside format files, which is not part of the repository."""
    if not (folder := os.environ.get("VOXTRACE_SHARED")):
        pytest.skip("VOXTRACE_SHARED is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _spare_the_users_gallery(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOXTRACE_GALLERY", str(tmp_path_factory.mktemp("default") / "gallery.db"))
        yield


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory):
    """A gallery of the demo's John and Linda, to be read only. Cori is the stranger."""
    from samples import DEMO

    gallery = voxtrace.Gallery(tmp_path_factory.mktemp("enrolled") / "gallery.db")
    assert [result.speaker for result in gallery.enroll_folders(DEMO / "voices")] == ["John", "Linda"]
    return gallery


@pytest.fixture
def gallery(enrolled, tmp_path, monkeypatch):
    """A copy of `enrolled` that may be changed. It is also the default gallery."""
    monkeypatch.setenv("VOXTRACE_GALLERY", str(shutil.copy(enrolled, tmp_path / "gallery.db")))
    return voxtrace.Gallery()


@pytest.fixture(scope="session")
def published_segmentation():
    from voxtrace.models.networks import obtain
    from voxtrace.runtime.presets import SEGMENTATION

    required = bool(os.environ.get("CI"))
    copies, errors = obtain([SEGMENTATION], insist=required)
    if errors:
        (pytest.fail if required else pytest.skip)(f"the segmentation network can't be had: {errors[SEGMENTATION]}")
    return copies[SEGMENTATION].graph


@pytest.fixture
def segmentation(published_segmentation, monkeypatch):
    """The real segmentation network, as it is run. It is the default in this test and its subprocesses."""
    from voxtrace.models.tuned import segmentation_graph

    monkeypatch.setenv("VOXTRACE_NETWORKS", "segmentation")
    return segmentation_graph(published_segmentation)


@pytest.fixture(params=["bic", "network"])
def either_segmenter(request):
    """The test runs with BIC, for which this is None, and again with `segmentation`."""
    return request.getfixturevalue("segmentation") if request.param == "network" else None


@pytest.fixture
def buzzes_are_speech(monkeypatch):
    """For the made-up voices of `training.synthetic`, which the speech detector knows for what they are."""
    from voxtrace.features.learned_vad import LearnedVad
    from voxtrace.features.vad import detect_speech

    monkeypatch.setattr(LearnedVad, "probabilities", lambda _, frames: detect_speech(frames.log_energy).astype(float))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in this process, in the test's own folder."""
    from voxtrace.cli.app import run

    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Outcome(run([str(each) for each in arguments]), *capsys.readouterr())


@pytest.fixture
def every_component(monkeypatch):
    """For tests of the equations: posteriors keep even the components that count for next to nothing."""
    monkeypatch.setattr("voxtrace.gmm.posteriors._PRUNING_NATS", 60)


@pytest.fixture(scope="session")
def _episodes(tmp_path_factory):
    from archives import write_episodes

    root = tmp_path_factory.mktemp("episodes")
    voxtrace.Archive(root / "archive", fast=True).index(write_episodes(root / "audio"))
    return root


@pytest.fixture
def episodes(_episodes, tmp_path, monkeypatch):
    """The test's own folder, with `write_episodes` in `audio`, their `archive`, and an empty default gallery."""
    shutil.copytree(_episodes, tmp_path, dirs_exist_ok=True)
    voxtrace.Archive(tmp_path / "archive").relocate(_episodes / "audio", tmp_path / "audio")
    monkeypatch.setenv("VOXTRACE_GALLERY", str(tmp_path / "gallery.db"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
