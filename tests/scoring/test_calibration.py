import numpy as np
import pytest

from voxtrace.scoring.calibration import ALONE, Calibration, Company, terms

MEANS = np.array([4.0, 8.0, -4.0, 0.0])  # of the score in each case, with a deviation of 2
NONE, TEN = np.zeros(1), np.array([10.0])


@pytest.fixture(scope="module")
def calibration():
    rng = np.random.default_rng(0)
    cases = np.repeat(np.arange(4), [20_000, 10_000, 40_000, 20_000])
    voices = rng.choice([0, 8], len(cases))
    alike = rng.normal(np.where(cases % 2, 0, -4), 1, (3, len(cases)))
    columns = terms(rng.normal(MEANS[cases], 2), NONE, TEN, TEN, Company(voices, *alike))
    return Calibration.fit(np.column_stack(np.broadcast_arrays(*columns)), cases, np.ones(len(cases)))


def test_it_recovers_the_true_ratio(calibration):
    scores = np.linspace(-1, 5, 7)
    densities = np.exp(-((scores[:, None] - MEANS) ** 2) / 8)
    expected = np.log(densities[:, :2] @ [0.8, 0.2] / (densities[:, 2:] @ [0.95, 0.05]))
    np.testing.assert_allclose(calibration.llrs(terms(scores, NONE, TEN, TEN, ALONE)), expected, atol=0.25)


def test_a_likeness_counts_for_less_when_minutes_of_speech_made_it(calibration):
    half_a_minute, five_minutes = (
        calibration.llrs(terms(np.array([4.0]), NONE, each, each, ALONE)) for each in (3 * TEN, 30 * TEN)
    )
    assert five_minutes < half_a_minute - 1


def test_company_lifts_the_doubt_or_confirms_it(calibration):
    def llr(company):
        return calibration.llrs(terms(np.array([3.0]), NONE, TEN, TEN, company))[0]

    assert llr(Company(8, -4.0, -4.0, -4.0)) > llr(ALONE) + 1.5
    assert llr(Company(8, 0.0, 0.0, 0.0)) < llr(ALONE) - 1.5
