import numpy as np
import pytest
from gmm import toys

from voxtrace.gmm.divergence import shifted, symmetric_kl
from voxtrace.gmm.mixture import Mixture
from voxtrace.spaces.adaptation import Adapter
from voxtrace.spaces.model_space import ModelSpace, squared_distance


@pytest.mark.parametrize("m_norm", [False, True])
@pytest.mark.usefixtures("every_component")
def test_the_score_is_equation_6(m_norm):
    rng = np.random.default_rng(0)
    ubm = toys.mixture(rng)
    enrolment, test = toys.speech(rng, ubm, 900), toys.speech(rng, ubm, 200)

    def squared(first, second):
        return (ubm.weights[:, None] * (first - second) ** 2 / ubm.deviations**2).sum()

    x, y = (toys.map_means(frames, ubm, 8) for frames in (enrolment, test))
    if m_norm:
        x, y = (ubm.means + (means - ubm.means) / squared(means, ubm.means) ** 0.5 for means in (x, y))
    space = ModelSpace(Adapter(np.asarray, ubm, 8), m_norm)
    score = space.scores(space.voiceprint([enrolment[:300], enrolment[300:]])[None], [space.probe([test])])
    assert score.item() == pytest.approx(squared(y, ubm.means) - squared(y, x), abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_the_distance_bounds_the_divergence_and_meets_it_when_components_are_far_apart(seed):
    rng = np.random.default_rng(seed)
    close = toys.mixture(rng)
    apart = Mixture(close.weights, 30 * close.means, close.deviations)
    first, second = toys.offsets(rng, close, 2)
    overlapping, separate = (symmetric_kl(shifted(ubm, first), shifted(ubm, second), rng) for ubm in (close, apart))
    assert 0 < overlapping < squared_distance(first, second, close) == pytest.approx(separate, rel=0.06)
