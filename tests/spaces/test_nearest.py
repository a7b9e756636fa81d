import numpy as np
import pytest
from gmm import toys

from voxtrace.spaces.adaptation import Adapter
from voxtrace.spaces.llr import LikelihoodRatio
from voxtrace.spaces.nearest import NearestBackground


def test_each_speaker_is_scored_under_their_own_background():
    rng = np.random.default_rng(0)
    adapters = [Adapter(np.asarray, toys.mixture(rng), 8) for _ in range(2)]
    spaces = [LikelihoodRatio(adapter) for adapter in adapters]
    both, sexes = NearestBackground(adapters, spaces), [1, 0, 1]
    speech = [toys.speech(rng, adapters[sex].background) for sex in sexes]
    voiceprints = np.array([both.voiceprint(iter([frames])) for frames in speech])
    scores = both.scores(voiceprints, [both.probe(iter([frames])) for frames in speech])
    for row, sex, enrolment in zip(scores, sexes, speech, strict=True):
        own = spaces[sex]
        expected = own.scores(own.voiceprint([enrolment])[None], [own.probe([test]) for test in speech])
        assert row == pytest.approx(expected[0], abs=1e-5)
