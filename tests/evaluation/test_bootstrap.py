import numpy as np
import pytest

from voxtrace.evaluation.bootstrap import bootstrap
from voxtrace.evaluation.costs import Cost
from voxtrace.evaluation.detection import detection


def trials(count, repeats=1):
    rng = np.random.default_rng(1)
    speakers = np.indices((count, count, 4))[:2].reshape(2, -1)
    labels = speakers[0] == speakers[1]
    scores = (rng.normal(size=len(labels)) + labels * rng.normal(2, 1, count)[speakers[0]]).round(1)
    return np.tile(scores, repeats), np.tile(labels, repeats), np.tile(speakers, repeats)


def test_a_round_is_the_metrics_of_the_repeated_trials():
    scores, labels, speakers = trials(12)
    drawn = np.bincount(np.random.default_rng(5).integers(12, size=12), minlength=12)
    times = np.where(labels, drawn[speakers[0]], drawn[speakers[0]] * drawn[speakers[1]])
    expected = detection(scores[labels].repeat(times[labels]), scores[~labels].repeat(times[~labels]))
    found = bootstrap(scores, labels, speakers, [Cost()], rounds=1, seed=5)
    assert (found.eer[0], found.min_dcf[0], found.cllr[0]) == pytest.approx(
        (expected.eer, expected.min_dcf, expected.cllr)
    )


def test_more_speakers_narrow_the_interval_and_more_of_the_same_trials_do_not():
    few, repeated, many = (bootstrap(*data, [Cost()], 100).eer for data in (trials(15), trials(15, 10), trials(90)))
    assert repeated == pytest.approx(few)
    assert 0 < np.ptp(many) < 0.7 * np.ptp(few)
