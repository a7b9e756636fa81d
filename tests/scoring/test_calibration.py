import numpy as np
import pytest

from voxtrace.scoring.calibration import Calibration, CalibrationConfig, Measures, doubt_in_recording, llrs
from voxtrace.training.calibration import FULL, fit_calibration

MEANS = np.array([4.0, 8.0, -4.0, 0.0])  # of the score in each case, with a deviation of 2
SAME_SEX = CalibrationConfig()
CASES = np.repeat(np.arange(4), [20_000, 10_000, 40_000, 20_000])


def measures(scores, seconds=10.0, fine_distance=0.0):
    none, length = np.zeros(1), np.array([seconds])
    return Measures(np.asarray(scores), length, length, none, none, none, none, none + fine_distance, none + 1)


def fitted(fine_distance=0.0):
    scores = np.random.default_rng(0).normal(MEANS[CASES], 2)
    return fit_calibration(measures(scores, fine_distance=fine_distance), CASES, np.ones(len(CASES)), FULL)


def ratios(calibration, *args, **kwargs):
    return llrs(calibration.log_likelihoods(measures(*args, **kwargs)), SAME_SEX)


@pytest.fixture(scope="module")
def calibration():
    return fitted()


def test_it_recovers_the_true_ratio(calibration):
    scores = np.linspace(-1, 5, 7)
    densities = np.exp(-((scores[:, None] - MEANS) ** 2) / 8)
    expected = np.log(densities[:, :2] @ [0.8, 0.2] / (densities[:, 2:] @ [0.95, 0.05]))
    np.testing.assert_allclose(ratios(calibration, scores), expected, atol=0.25)


def test_a_likeness_counts_for_less_when_minutes_of_speech_made_it(calibration):
    assert ratios(calibration, [4.0], 300.0) < ratios(calibration, [4.0], 30.0) - 1


def test_weights_go_by_name_and_not_by_place(calibration):
    reordered = Calibration(calibration.weights[:, ::-1], calibration.features[::-1])
    np.testing.assert_allclose(ratios(reordered, [3.0]), ratios(calibration, [3.0]), rtol=1e-5)


def test_a_score_counts_for_less_where_the_pauses_sound_alike():
    calibration = fitted(np.random.default_rng(1).normal(np.where(CASES % 2, -2, 0), 0.7))
    assert ratios(calibration, [3.0], fine_distance=-2) < ratios(calibration, [3.0], fine_distance=0) - 2


@pytest.mark.parametrize(("others", "doubt"), [([], 1), ([1, 2], 1), ([-5, -4], 0.1)])
def test_the_other_voices_of_a_recording_can_rule_out_a_shared_room(calibration, others, doubt):
    logs = calibration.log_likelihoods(measures([[3.0, *others]]))
    assert doubt_in_recording(logs, SAME_SEX, np.zeros(logs.shape[2], int))[0, 0] == pytest.approx(doubt)
