import numpy as np
import pytest
from scipy.spatial.distance import cdist

from voxtrace.spaces.distances import angular, correlation, euclidean


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def test_distances_agree_with_scipy(rng):
    x, y = rng.normal(1, 1, (3, 12)), rng.normal(1, 1, (4, 12))
    assert euclidean(x, y) == pytest.approx(cdist(x, y))
    assert angular(x, y) == pytest.approx(np.arccos(1 - cdist(x, y, "cosine")))
    assert correlation(x, y) == pytest.approx(cdist(x, y, "correlation"))


def test_the_angle_ignores_scale_and_correlation_ignores_offset_too(rng):
    x, y = rng.normal(size=(2, 4, 12))
    scale, offset = rng.uniform(0.01, 100, (2, 4, 1))
    assert angular(scale * x, y) == pytest.approx(angular(x, y))
    assert angular(x + offset, y) != pytest.approx(angular(x, y))
    assert correlation(scale * x + offset, y) == pytest.approx(correlation(x, y))


@pytest.mark.parametrize("distance", [euclidean, angular, correlation])
def test_equal_and_zero_vectors_give_no_nan(rng, distance):
    x = rng.normal(size=(9, 12))
    assert distance(x, x).diagonal() == pytest.approx(0, abs=1e-6)
    assert np.isfinite(distance(x, 0 * x)).all()
