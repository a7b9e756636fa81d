import numpy as np

from voxtrace.scoring.calibration import ESSENTIAL_TERMS, Company, terms


def test_the_essential_terms_are_the_intended_ones():
    score, shorter, weight, less, cohesion = 7.0, 1 / 2, 9 / 13, 1.5, 2.5
    found = terms(np.array(score), np.array(0.3), np.array(25.0), np.array(4.0), Company(3, less, 4.0, cohesion))
    np.testing.assert_allclose(
        [found[at].item() for at in ESSENTIAL_TERMS],
        [1, shorter, score, score * shorter, weight, weight * less, weight * cohesion],
    )
