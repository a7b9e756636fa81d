import numpy as np
import pytest
from gmm import toys

from voxtrace.gmm.divergence import shifted
from voxtrace.gmm.mixture import Mixture
from voxtrace.gmm.ratios import Aligned, coefficients, fixed_alignment_ratios, mean_ratios
from voxtrace.gmm.statistics import Statistics


@pytest.mark.parametrize(("components", "top"), [(1, 10), (16, 1), (17, 4), (16, None), (16, 99)])
def test_ratios_are_equation_3(components, top):
    rng = np.random.default_rng(0)
    background = toys.mixture(rng, components)
    models, tests = toys.offsets(rng, background, 3), [toys.speech(rng, background, n) for n in (1, 700, 4500, 20)]
    expected = [[toys.mean_llr(test, background, shifted(background, m).means, top) for test in tests] for m in models]
    found = mean_ratios(coefficients(models), [Aligned.of(test, background, top) for test in tests], background)
    assert found == pytest.approx(np.array(expected), abs=1e-4)


def test_a_model_scores_the_same_among_hundreds():
    rng = np.random.default_rng(0)
    background = toys.mixture(rng)
    models, test = (
        coefficients(toys.offsets(rng, background, 600)),
        Aligned.of(toys.speech(rng, background), background, 5),
    )
    alone = mean_ratios(models[::101], [test], background)
    assert mean_ratios(models, [test], background)[::101] == pytest.approx(alone, abs=1e-5)


@pytest.mark.filterwarnings("error")
def test_frames_unlike_any_speech_give_a_finite_ratio():
    rng = np.random.default_rng(0)
    background = toys.mixture(rng)
    test = Aligned.of(np.full((4, 5), 500, np.float32), background, 3)
    assert np.isfinite(mean_ratios(coefficients(10 * toys.offsets(rng, background, 20)), [test], background)).all()


@pytest.mark.parametrize(("spread", "most_lost"), [(1, 0.2), (30, 1e-3)])
def test_fixed_alignment_bounds_the_ratio_and_meets_it_when_components_are_far_apart(spread, most_lost):
    rng = np.random.default_rng(0)
    close = toys.mixture(rng)
    background = Mixture(close.weights, spread * close.means, close.deviations)
    models, frames = coefficients(toys.offsets(rng, background, 5)), toys.speech(rng, background)
    exact = mean_ratios(models, [Aligned.of(frames, background, None)], background)[:, 0]
    lost = exact - fixed_alignment_ratios(models, Statistics.of(frames, background))
    assert ((lost > -1e-4) & (lost < most_lost)).all()
