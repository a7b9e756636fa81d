import numpy as np
import pytest

from voxtrace.gmm.divergence import symmetric_kl
from voxtrace.gmm.mixture import Mixture


def test_two_gaussians_give_the_closed_form():
    first, second = (
        Mixture(np.ones(1), np.array([[mean]]), np.array([[sigma]])) for mean, sigma in ((0.0, 1.0), (1, 2))
    )
    expected = (1 / 4 + 4 - 2 + (1 + 1 / 4)) / 2  # (σ₁²/σ₂² + σ₂²/σ₁² − 2 + Δμ² (1/σ₁² + 1/σ₂²)) / 2
    assert symmetric_kl(first, second, np.random.default_rng(0), 100_000) == pytest.approx(expected, rel=0.02)
