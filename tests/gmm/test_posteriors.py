import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from voxtrace.gmm.posteriors import weighed


@pytest.mark.parametrize(("components", "width"), [(64, 20), (512, 61)], ids=["dense", "sparse"])
def test_the_few_likely_components_stand_for_all(components, width):
    rng = np.random.default_rng(0)
    logs = rng.normal(-80, 10, (components, 300)).astype(np.float32)
    logs[[0, -1]] = -1000  # components that no frame chooses
    values = rng.standard_normal((300, width), np.float32)
    (sums, log_likelihoods), exact = weighed(logs.copy(), values), softmax(logs.astype(float), axis=0) @ values
    assert np.linalg.norm(sums - exact) < 1e-3 * np.linalg.norm(exact)
    assert log_likelihoods == pytest.approx(logsumexp(logs.astype(float), axis=0), abs=2e-3)
    pruned = logs < logs.max(0) - 9
    assert pruned.mean() > 0.8
    assert sums == pytest.approx(softmax(np.where(pruned, -np.inf, logs), axis=0) @ values, abs=1e-5)


@pytest.mark.parametrize("width", [1, 10_000], ids=["dense", "sparse"])
def test_a_frame_too_unlikely_for_float32_to_tell_nats_apart_still_has_a_component(width):
    sums, _ = weighed(np.array([[-1e12], [-2e12]], np.float32), np.ones((1, width), np.float32))
    assert sums[:, 0].tolist() == [1, 0]
