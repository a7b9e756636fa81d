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
