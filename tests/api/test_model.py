import pickle

import numpy as np
import pytest
from networks import SHERPA, write_network
from training.synthetic import voice

from voxtrace.api.model import Model
from voxtrace.errors import StoreError, UsageError
from voxtrace.features.speech import Speech
from voxtrace.scoring.system import Backend
from voxtrace.store import networks
from voxtrace.store.model import write_model
from voxtrace.training.standard.cohort import fit_cohort


@pytest.fixture
def network(tmp_path):
    return write_network(tmp_path / "tiny.onnx")


def ship_constants_for(network, folder, monkeypatch):
    cohort = fit_cohort(np.random.default_rng(0).standard_normal((20, 96), np.float32), 0)
    backend = Backend((cohort, cohort), Model().system.backend.calibrations)
    parts = {"fingerprint": Model(network).system.encoder.fingerprint, "backend": backend}
    write_model(folder / "tiny.safetensors", parts, {})
    monkeypatch.setattr(networks, "CONSTANTS", folder)


def voiceprint(model):
    return model.system.voiceprint([Speech.of(voice(1))])


def test_constants_go_to_any_export_of_their_network_and_to_no_other(network, tmp_path, monkeypatch):
    raw = Model(network)
    assert not raw.system.calibrated
    key = raw.space()[1]
    ship_constants_for(network, tmp_path, monkeypatch)
    assert Model(network).space()[1] != key
    assert Model(write_network(tmp_path / "again.onnx", metadata=SHERPA | {"comment": "again"})).system.calibrated
    assert not Model(write_network(tmp_path / "other.onnx", seed=1)).system.calibrated


@pytest.mark.parametrize("kind", ["bundled", "raw", "calibrated"])
def test_a_saved_or_pickled_copy_stands_alone(kind, network, tmp_path, monkeypatch):
    if kind == "calibrated":
        ship_constants_for(network, tmp_path, monkeypatch)
    model = Model(None if kind == "bundled" else network)
    expected = voiceprint(model)
    model.save(tmp_path / "copy")
    network.unlink()
    monkeypatch.undo()
    for copy in (Model(tmp_path / "copy"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(voiceprint(copy), expected)
        assert copy.system.calibrated == (kind != "raw")


@pytest.mark.parametrize("kept", [0, 1000])
def test_a_network_that_was_cut_short_is_named_in_one_line(network, kept):
    network.write_bytes(network.read_bytes()[:kept])
    with pytest.raises(StoreError, match=r"^\S+tiny.onnx: not an ONNX network.*\Z"):
        Model(network).space()


def test_a_mistyped_preset_lists_the_presets():
    with pytest.raises(StoreError, match="campplus and resnet34"):
        Model("camplus")


def test_a_network_has_none_of_the_papers_methods(network):
    with pytest.raises(UsageError, match="need a Gaussian mixture"):
        Model(network).space("llr")
