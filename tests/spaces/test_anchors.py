import numpy as np
import pytest
from gmm import toys
from scipy.stats import multivariate_normal

from voxtrace.gmm.divergence import shifted
from voxtrace.gmm.ratios import coefficients
from voxtrace.spaces.adaptation import Adapter
from voxtrace.spaces.anchors import STEPS, AnchorSpace, Prior, from_frames, from_statistics
from voxtrace.spaces.distances import angular, correlation, euclidean


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def prior(rng):
    mixing = rng.normal(size=(6, 6))
    return Prior.of([rng.normal(2, 1, 6) + rng.normal(size=(5, 6)) @ mixing for _ in range(20)])


def scores(prior, enrolled, tests, distance=euclidean, **rule):
    space = AnchorSpace(np.asarray, prior, distance, **rule)
    return space.scores(space.voiceprint(enrolled), space.probe(tests))


def test_vectors_hold_the_mean_ratio_against_each_anchor(rng):
    ubm = toys.mixture(rng, dimensions=40)
    anchors, frames = toys.offsets(rng, ubm, 12), toys.speech(rng, ubm)
    expected = [toys.mean_llr(frames, ubm, shifted(ubm, anchor).means, top=10) for anchor in anchors]
    arguments = Adapter(np.asarray, ubm, 8), coefficients(anchors), [frames[:50], frames[50:]]
    assert from_frames(*arguments) == pytest.approx(expected, abs=1e-4)
    assert from_statistics(*arguments) == pytest.approx(expected, abs=0.02)


def test_the_prior_whitens_variation_within_speakers_by_the_symmetric_root(rng):
    mixing = np.eye(3) + rng.uniform(0, 0.5, (3, 3))
    speakers = [rng.normal(5, 10, 3) + rng.normal(size=(200, 3)) @ mixing for _ in range(50)]
    prior = Prior.of(speakers)
    assert prior.mean == pytest.approx(np.mean(speakers, (0, 1)))
    assert prior.whitening == pytest.approx(prior.whitening.T, abs=1e-6)
    assert prior.whitening @ mixing.T @ mixing @ prior.whitening == pytest.approx(np.eye(3), abs=0.06)


def test_fewer_segments_than_anchors_still_give_a_usable_prior(rng):
    assert np.linalg.cond(Prior.of(list(rng.normal(size=(3, 2, 50)))).whitening) < 1000


def test_the_probabilistic_score_is_equation_21(rng, prior):
    enrolled, tests = rng.normal(2, 1, (2, 7, 6))
    covariance = np.linalg.matrix_power(prior.whitening.astype(float), -2)
    speakers = [multivariate_normal.logpdf(tests, 0.4 * prior.mean + 0.6 * y, covariance) for y in enrolled]
    expected = np.array(speakers) - multivariate_normal.logpdf(tests, prior.mean, covariance)
    assert scores(prior, enrolled, tests, steps=STEPS[:3], alpha=0.4, scale=0.5) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("distance", [euclidean, angular, correlation])
def test_the_combined_score_is_symmetric_by_its_last_step(rng, prior, distance):
    x, y = rng.normal(2, 1, (3, 6)), rng.normal(2, 1, (4, 6))
    assert scores(prior, x, y, distance) == pytest.approx(scores(prior, y, x, distance).T)
    assert scores(prior, x, y, distance, steps=STEPS[:3]) != pytest.approx(
        scores(prior, y, x, distance, steps=STEPS[:3]).T
    )


def test_each_step_alone(rng, prior):
    y, x = rng.normal(2, 1, (2, 6))
    for steps, expected in {
        (): -sum((x - y) ** 2),
        ("transform",): -sum((prior.whitening @ (x - y)) ** 2),
        ("adapt",): -sum((x - 0.3 * prior.mean - 0.7 * y) ** 2),
        ("normalise",): sum((x - prior.mean) ** 2) - sum((x - y) ** 2),
    }.items():
        assert scores(prior, y[None], x[None], steps=steps).item() == pytest.approx(expected)
