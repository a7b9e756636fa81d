"""What the other voices at hand say about shared acoustics."""

import numpy as np

from voxtrace.arrays import Bools, Floats, Ints
from voxtrace.scoring.calibration import ALONE, Company
from voxtrace.scoring.system import Prints, System

_MOST = 24
_LEAST_SECONDS = 3.0


def some_of(count: int) -> Ints:
    """Enough of so many voices to show what they have in common, evenly spread."""
    return np.linspace(0, count - 1, min(count, _MOST)).astype(int)


def llrs_in_company(system: System, enrolled: Prints, others: Ints, tests: Prints, one_recording: bool) -> Floats:
    """(enrolled, tests), in the light of `enrolled[others]` and, in one recording, of the other tests."""
    scores = system.similarities(enrolled, tests)
    companies = []
    if len(others) > 1:
        own = np.arange(len(enrolled))[:, None] == others
        among = _median(system.similarities(enrolled, enrolled[others]), own)
        companies.append(
            Company(
                len(others) - 1,
                among[:, None],
                _median(scores[others].T, own[:, None]),
                float(np.median(among[others])),
            )
        )
    if one_recording and len(voices := np.flatnonzero(tests["seconds"].max(1) >= _LEAST_SECONDS)) > 1:
        voices = voices[some_of(len(voices))]
        own = np.arange(len(tests))[:, None] == voices
        among = _median(system.similarities(tests, tests[voices]), own)
        companies.append(
            Company(len(voices) - 1, _median(scores[:, None, voices], own), among, float(np.median(among[voices])))
        )
    # Either kind of company can miss a shared room, so the more doubtful one is believed.
    return np.asarray(np.min([system.llrs(scores, enrolled, tests, each) for each in companies or [ALONE]], axis=0))


def _median(scores: Floats, own: Bools) -> Floats:
    """Along the last axis, leaving out each voice's score against itself."""
    ordered = np.sort(np.where(own, np.inf, scores))
    count = np.broadcast_to(scores.shape[-1] - own.sum(-1), ordered.shape[:-1])[..., None]
    middle = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2], axis=-1), -1)
    return np.asarray(middle.mean(-1))
