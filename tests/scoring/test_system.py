from dataclasses import replace

import numpy as np
import pytest
from samples import model, spoken

from voxtrace.embedding.encoder import NARROW, WIDE
from voxtrace.features.speech import Speech
from voxtrace.scoring.system import bands_between


@pytest.mark.parametrize(
    ("wide_seconds", "bands"),
    [((30, 30), [WIDE]), ((0, 0), [NARROW]), ((30, 0), [WIDE, NARROW]), ((5, 5), [WIDE, NARROW])],
    ids=["full band", "telephone", "one of each", "telephone, but not together"],
)
def test_the_bands_between_some_voices_are_all_that_their_scores_need(wide_seconds, bands):
    system = model().system
    heard = (system.encoder.accumulate(Speech.of(spoken(name))) for name in ("John", "Linda"))
    stats = [replace(each, seconds=(seconds, 30)) for each, seconds in zip(heard, wide_seconds, strict=True)]
    assert bands_between(stats) == bands
    stats.append(stats[0] + stats[1])
    whole, spared = system.voiceprints(stats), system.voiceprints(stats, bands)
    assert np.ptp(system.within_recording(whole, whole)) > 5
    assert system.within_recording(spared, spared) == pytest.approx(system.within_recording(whole, whole), abs=0.2)


def test_recordings_that_are_scored_together_score_as_they_do_alone():
    system = model().system
    halves = [half for name in ("John", "Linda", "Cori") for half in np.array_split(spoken(name), 2)]
    prints = system.voiceprints([system.encoder.accumulate(Speech.of(half)) for half in halves])
    enrolled, recordings = prints[[0, 2]], [prints[[1, 3, 4]], prints[[]], prints[[1]], prints[[3, 5]]]
    together = system.scores_in_each(enrolled, recordings)
    assert [each.shape for each in together] == [(2, 3), (2, 0), (2, 1), (2, 2)]
    for at in (0, 2, 3):
        assert together[at] == pytest.approx(system.scores(enrolled, recordings[at], one_recording=True), abs=1e-3)
    assert abs(together[0][0, 0] - together[2][0, 0]) > 0.01  # the same voice, in other company
