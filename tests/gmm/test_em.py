from functools import partial

import numpy as np
import pytest
from gmm import toys
from sklearn.mixture import GaussianMixture

from voxtrace.gmm import em
from voxtrace.gmm.divergence import sample
from voxtrace.gmm.mixture import Mixture


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.usefixtures("every_component")
def test_a_step_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    start = toys.mixture(rng)
    frames, weights = toys.speech(rng, start, 3000), start.weights.astype(float)
    given = {
        "weights_init": weights / weights.sum(),
        "means_init": start.means,
        "precisions_init": start.deviations**-2,
    }
    peer = GaussianMixture(16, covariance_type="diag", max_iter=1, reg_covar=0, init_params="random", **given)
    peer.fit(frames.astype(float))
    accumulator = em.Accumulator.of(frames[:1000], start) + em.Accumulator.of(frames[1000:], start)
    step = em.update(accumulator, rng)
    assert (step.floored, step.reseeded) == (0, 0)
    assert accumulator.log_likelihood / len(frames) == pytest.approx(peer.lower_bound_, abs=1e-4)
    assert step.mixture.weights == pytest.approx(peer.weights_, abs=1e-5)
    assert step.mixture.means == pytest.approx(peer.means_, abs=1e-4)
    assert step.mixture.deviations**2 == pytest.approx(peer.covariances_, abs=1e-4)


def test_collapsed_variances_are_floored_and_starved_components_reseeded():
    rng = np.random.default_rng(0)
    frames = np.concatenate([rng.normal(0, 1, (500, 2)), np.full((100, 2), 20)]).astype(np.float32)
    start = Mixture(np.full(3, 1 / 3), np.array([[0.0, 0], [20, 20], [-90, 90]]), np.ones((3, 2)))
    step = em.update(em.Accumulator.of(frames, start), rng)
    assert (step.floored, step.reseeded) == (2, 1)
    assert step.mixture.deviations[1] == pytest.approx(0.1 * frames.std(0), rel=1e-3)
    assert step.mixture.weights == pytest.approx(np.array([250, 100, 250]) / 600)
    assert abs(step.mixture.means[2]).max() < 1


def test_fitting_finds_planted_components():
    means = np.array([[-6.0, 1], [4, 2]])
    frames = sample(Mixture(np.array([0.3, 0.7]), means, np.ones((2, 2))), 5000, np.random.default_rng(0))
    fitted = em.fit(partial(em.Accumulator.of, frames), 2, 2, 40, seed=0)
    assert fitted.means[np.argsort(fitted.weights)] == pytest.approx(means, abs=0.15)
