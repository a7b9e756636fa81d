import pickle

import numpy as np
import pytest
from networks import SHERPA, write_constants, write_network
from training.synthetic import voice

from voxtrace.core.errors import StoreError, UsageError
from voxtrace.features.speech import Speech
from voxtrace.models.model import BUNDLED, Model, as_model
from voxtrace.store import networks


@pytest.fixture
def network(tmp_path):
    return write_network(tmp_path / "tiny.onnx")


def ship_constants_for(network, folder, monkeypatch, **changed):
    write_constants(folder, network.read_bytes(), **changed)
    monkeypatch.setattr(networks, "CONSTANTS", folder)


def voiceprint(model):
    return model.system.enrol([[Speech.of(voice(1))]]).records


def test_constants_go_to_any_export_of_their_network_and_to_no_other(network, tmp_path, monkeypatch):
    raw = Model(network)
    assert not raw.system.calibrated
    key = raw.scorer()[1]
    ship_constants_for(network, tmp_path, monkeypatch)
    assert Model(network).scorer()[1] != key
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
        Model(network).scorer()


def test_a_mistyped_preset_lists_the_presets():
    with pytest.raises(StoreError, match="campplus and resnet34"):
        Model("camplus")


def test_a_network_has_none_of_the_papers_methods(network):
    with pytest.raises(UsageError, match="need a Gaussian mixture"):
        Model(network).scorer("llr")


def test_the_digest_does_not_depend_on_the_fingerprint(network, tmp_path, monkeypatch):
    ship_constants_for(network, tmp_path, monkeypatch)
    before = Model(network)
    digest = before.digest
    ship_constants_for(network, tmp_path, monkeypatch, fingerprint=before.system.encoder.fingerprint * 1.001)
    assert Model(network).digest == digest


def test_a_runtime_that_pools_wrongly_is_named(network, tmp_path, monkeypatch):
    Model(network).save(tmp_path / "copy")
    ship_constants_for(network, tmp_path, monkeypatch, fingerprint=-Model(network).system.encoder.fingerprint)
    assert not Model(network).system.calibrated
    monkeypatch.setattr("onnxruntime.__version__", "1.28.0")
    for reference in (network, tmp_path / "copy"):
        with pytest.raises(UsageError, match=r"ONNX Runtime 1\.28\.0 computes .* wrongly"):
            Model(reference).scorer()


def test_the_default_has_no_reference_and_the_bundled_model_has_one():
    assert [(each.reference, each.path, each.is_network) for each in (Model(), Model("bundled"))] == [
        (None, BUNDLED, False),
        ("bundled", BUNDLED, False),
    ]


def test_fast_refuses_every_kind_of_network(network, tmp_path):
    Model(network).save(tmp_path / "copy")
    assert Model(network).is_network and Model(tmp_path / "copy").is_network
    for model in ("campplus", network, tmp_path / "copy", Model(network)):
        with pytest.raises(UsageError, match="fast mode uses none"):
            as_model(model, fast=True)


def test_the_real_segmentation_network_serves_beside_any_voiceprints(segmentation, network):
    assert [Model(each).pipeline().segmenter.graph for each in (None, "bundled", network)] == [segmentation] * 3
    assert not Model().is_network
    assert as_model(Model(), fast=True).segmentation is None


def test_a_mistyped_setting_is_refused(monkeypatch):
    monkeypatch.setenv("VOXTRACE_NETWORKS", "of")
    with pytest.raises(UsageError, match="VOXTRACE_NETWORKS must be"):
        Model().scorer()
