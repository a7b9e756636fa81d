import numpy as np
import pytest
from campplus import campplus
from networks import tiny_network
from samples import conversation, crosstalk

from voxtrace import Model
from voxtrace.embedding.neural import NeuralEncoder
from voxtrace.features.frames import Frames
from voxtrace.features.speech import Speech
from voxtrace.models import tuned
from voxtrace.models.tuned.builder import quantised
from voxtrace.models.tuned.cache import kept
from voxtrace.runtime.sessions import session


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def published():
    return campplus()


def test_the_segmentation_graph_gives_the_published_probabilities(published_segmentation):
    windows = np.stack([conversation()[:160000], conversation()[160000:320000], crosstalk()[80000:240000]])[:, None]
    graphs = published_segmentation, tuned.segmentation_graph(published_segmentation)
    theirs, ours = (np.exp(session(graph).run(None, {"input_values": windows})[0]) for graph in graphs)
    assert len(np.unique(theirs.argmax(2))) > 3
    assert abs(ours - theirs).sum(2).mean() / 2 < 0.02


def test_campplus_gives_the_published_vectors_at_any_length(published):
    encoders = NeuralEncoder.load(published), tuned.encoder(published)
    assert len(encoders[1].graph) < len(published) / 2
    samples = conversation()[:200000] * np.resize(np.float32([1, 1e-3]).repeat(16000), 200000)  # so segments differ
    clips = [Frames.of(samples[:length]) for length in range(12000, 200000, 31000)]
    clips = [Speech(frames, np.ones(len(frames), bool)) for frames in clips]
    theirs, ours = (each.vectors(list(map(each.accumulate, clips)), 1) for each in encoders)
    assert np.linalg.norm(ours - theirs, axis=1).max() < 0.03  # a wrong dilation or segment gives nearly 0.04


@pytest.mark.parametrize("variant", [{"blocks": (2, 2, 2)}, {"blocks": (12, 24, 20)}, {"last": "Relu"}])
def test_a_variant_of_campplus_runs_as_it_is(variant):
    graph = campplus(**variant)
    assert len(tuned.encoder(graph).graph) == len(graph)


def test_another_network_runs_as_it_is_and_nothing_is_written(cache):
    graph = tiny_network(seed=7).SerializeToString()
    assert tuned.encoder(graph).graph == graph
    assert not cache.exists()


def test_a_saved_model_holds_the_published_graph(published, tmp_path):
    (tmp_path / "campplus.onnx").write_bytes(published)
    Model(tmp_path / "campplus.onnx").save(tmp_path / "model.safetensors")
    assert Model(tmp_path / "model.safetensors").parts()["network"].size == len(published)


def test_a_graph_is_written_once():
    assert kept(b"one", bytes.upper) == b"ONE"
    assert kept(b"two", bytes.upper) == b"TWO"
    assert kept(b"one", bytes.title) == b"ONE"


@pytest.mark.parametrize("damage", [lambda whole: whole[:-1], lambda whole: whole[:-1] + b"?", lambda _: b""])
def test_a_damaged_graph_is_written_again(cache, damage):
    kept(b"one", bytes.upper)
    (file,) = cache.glob("*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert kept(b"one", bytes.title) == b"One"
    assert kept(b"one", bytes.upper) == b"One"


def test_another_onnx_runtime_has_it_written_again(monkeypatch):
    kept(b"one", bytes.upper)
    monkeypatch.setattr("onnxruntime.__version__", "99.0")
    assert kept(b"one", bytes.title) == b"One"


def test_a_cache_that_cant_be_written_only_costs_time(cache):
    cache.touch()
    assert kept(b"one", bytes.upper) == b"ONE"


def test_carried_rounding_errors_cancel_on_an_even_input():
    weights = np.random.default_rng(0).standard_normal((288, 32), np.float32)
    whole, steps = quantised(weights, carry=True)
    assert (abs(whole * steps - weights) <= 1.001 * steps).all()
    assert (abs((whole * steps - weights).sum(0)) <= 0.501 * steps).all()
