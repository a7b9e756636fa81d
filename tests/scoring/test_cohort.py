import numpy as np
import pytest

from voxtrace.scoring.cohort import Normalised, cohort_statistics, standardised


class Products:
    voiceprint = probe = staticmethod(np.asarray)

    def scores(self, voiceprints, probes):
        return voiceprints @ np.transpose(probes)


@pytest.mark.parametrize("top", [None, 4])
@pytest.mark.parametrize("sides", [["cohort"], ["impostors"], ["cohort", "impostors"]])
def test_scores_are_standardised_by_each_side(sides, top):
    enrolled, tests, cohort, impostors = np.random.default_rng(0).normal(size=(4, 9, 5))
    given = {"cohort": cohort, "impostors": list(impostors)}
    space = Normalised(Products(), top=top, **{side: given[side] for side in sides})
    voiceprints, probes = np.array([space.voiceprint(y) for y in enrolled]), [space.probe(x) for x in tests]
    first_two = space.scores(voiceprints, probes[:2])
    scores = space.scores(voiceprints, probes)
    assert scores[:, :2] == pytest.approx(first_two)
    for (i, j), score in np.ndenumerate(scores):
        against = {"cohort": cohort @ tests[j], "impostors": impostors @ enrolled[i]}
        highest = [sorted(against[side], reverse=True)[:top] for side in sides]
        expected = np.mean([(enrolled[i] @ tests[j] - np.mean(each)) / np.std(each) for each in highest])
        assert score == pytest.approx(expected, abs=1e-4)


def test_a_small_cohort_of_equal_scores_gives_no_nan():
    assert standardised(np.ones(2), *cohort_statistics(np.ones((2, 3)), top=10)).tolist() == [0, 0]
