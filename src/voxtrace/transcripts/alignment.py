"""Gives each word or cue its speaker, from who speaks when.

Word times are a few tenths of a second off, so no word is decided alone. The speakers of the whole sequence are those
that best fit the turns, less a cost for each change of speaker, which punctuation and pauses lower. The unit of gains
and costs is one word that lies wholly in a speaker's turn.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from voxtrace.core.spans import Span
from voxtrace.core.timeline import Turn
from voxtrace.transcripts.overlap import CLEAR_SHARE, Overlaps
from voxtrace.transcripts.text import Boundary, boundary_after, spellings
from voxtrace.transcripts.transcript import Cue, Transcript, Word

_Gains = dict[str | None, float]

_CHANGE_COSTS = {Boundary.SENTENCE: 0.05, Boundary.CLAUSE: 0.7, Boundary.WORD: 2.5, Boundary.NONE: 100.0}
_PUNCTUATION_REACH = 20  # words; where so many have no punctuation, its absence says nothing
_PAUSE = 0.6  # seconds that divide a cost by e
_BLUR = 0.15  # seconds by which a word is widened
_NEAR, _NEAR_GAIN = 0.5, 0.15  # seconds by which a word may miss its turn, and the gain if it does
_NOBODY_GAIN = 0.1  # for a word outside the turns: it beats a choice between two that are near
_BRIEF, _BRIEF_GAIN = 1.5, 0.2  # a turn of fewer seconds exists for few words, so it wins where it overlaps another
_AGAINST_LABELS = 0.6  # the weight of the turns, where a word has a speaker already


def assigned(transcript: Transcript, turns: Iterable[Turn]) -> Transcript:
    """With the speakers of `turns`. A cue that isn't clearly one speaker's gets none.

    A speaker that the transcript has counts for more than the turns, so only words near a change can lose theirs.
    """
    overlaps = Overlaps(turns)
    timed = [cue for cue in transcript.cues if cue.timed]
    gains = (_gains(word, overlaps) for cue in timed for word in cue.pieces())
    by_word = iter(_best_path(gains, _change_costs(timed)))

    def speakers(cue: Cue) -> list[str | None]:
        if cue.timed:
            return [next(by_word) for _ in cue.words]
        found = _in_dialogue(cue, overlaps) if cue.dialogue else [overlaps.clear_speaker((cue.start, cue.end))]
        return [piece.speaker or found[min(at, len(found) - 1)] for at, piece in enumerate(cue.pieces())]

    return transcript.spoken_by(speaker for cue in transcript.cues for speaker in speakers(cue))


def _gains(word: Word, overlaps: Overlaps) -> _Gains:
    gains: _Gains = defaultdict(float)
    if word.span and not _is_punctuation(word):
        for turn, share in overlaps.shares(_widened(word.span, _BLUR)).items():
            gains[turn.speaker] = min(gains[turn.speaker] + share, 1) + share * _BRIEF_GAIN * (turn.duration < _BRIEF)
        if not gains:
            gains[None] = _NOBODY_GAIN
        for speaker in (near := overlaps.seconds(_widened(word.span, _NEAR))):
            gains[speaker] += _NEAR_GAIN / len(near)
    if word.speaker:
        gains = {speaker: gain * _AGAINST_LABELS for speaker, gain in gains.items()}
        gains[word.speaker] = gains.get(word.speaker, 0) + 1
    return gains


def _change_costs(cues: Sequence[Cue]) -> list[float]:
    """The cost of a change of speaker before each word."""
    boundaries = list(_boundaries(cues))
    marks = [0, *accumulate(boundary is Boundary.SENTENCE for boundary in boundaries)]
    costs, spoken_until = [], 0.0
    for at, (word, boundary) in enumerate(zip((word for cue in cues for word in cue.words), boundaries, strict=True)):
        near = marks[min(at + _PUNCTUATION_REACH, len(boundaries))] - marks[max(at - _PUNCTUATION_REACH, 0)]
        cost = _CHANGE_COSTS[Boundary.CLAUSE if boundary is Boundary.WORD and not near else boundary]
        start, end = word.span or (spoken_until, spoken_until)
        costs.append(cost * math.exp(-max(start - spoken_until, 0) / _PAUSE))
        spoken_until = end
    return costs


def _boundaries(cues: Sequence[Cue]) -> Iterator[Boundary]:
    """What lies before each word. The recogniser ended a cue for a reason, so that counts as a clause's end."""
    boundary = Boundary.CLAUSE
    for cue in cues:
        for word, spelling in zip(cue.words, spellings(cue.text, [word.text for word in cue.words]), strict=True):
            if _is_punctuation(word):
                yield Boundary.NONE
                continue
            yield boundary
            boundary = boundary_after(spelling or f"{word.text} ")
        boundary = boundary if boundary is Boundary.SENTENCE else Boundary.CLAUSE


class _Path(NamedTuple):
    """Speakers for the words so far: `speaker` from word `start` on, and those of the path `before` up to there."""

    gain: float
    speaker: str | None
    start: int
    before: "_Path | None"


def _best_path(gains: Iterable[_Gains], costs: Sequence[float]) -> list[str | None]:
    """Viterbi's algorithm. It drops paths that can't win, so its work doesn't grow with the number of speakers."""
    best = opening = _Path(0.0, None, 0, None)  # `opening` is the best way in for a speaker who has gained nothing yet
    paths: dict[str | None, _Path] = {}
    for at, (gain, cost) in enumerate(zip(gains, costs, strict=True)):
        if best.gain - cost > opening.gain:
            opening = _Path(best.gain - cost, None, at, best)
        paths = {name: path for name, path in paths.items() if path.gain >= opening.gain}
        for name, amount in gain.items():
            path = paths.get(name, opening)
            paths[name] = _Path(path.gain + amount, name, path.start, path.before)
        best = max(paths.values(), key=lambda path: path.gain, default=opening)
    speakers: list[str | None] = []
    last: _Path | None = best
    while last:
        speakers += [last.speaker] * (len(costs) - len(speakers) - last.start)
        last = last.before
    return speakers[::-1]


def _in_dialogue(cue: Cue, overlaps: Overlaps) -> list[str | None]:
    """Who says each line of a cue that several share. Two lines in a row are never one person's."""
    heard = overlaps.seconds((cue.start, cue.end))
    lengths = [len(word.text) or 1 for word in cue.words]
    if len(heard) == len(lengths):
        return list(heard)
    times = [cue.start + (cue.end - cue.start) * at / sum(lengths) for at in (0, *accumulate(lengths))]
    found = [overlaps.clear_speaker(span) for span in pairwise(times)]
    repeated = {first for first, second in pairwise(found) if first == second}
    return [
        None if speaker in repeated and length < CLEAR_SHARE * sum(lengths) else speaker
        for speaker, length in zip(found, lengths, strict=True)
    ]


def _is_punctuation(word: Word) -> bool:
    return bool(word.text) and not any(map(str.isalnum, word.text))


def _widened(span: Span, seconds: float) -> Span:
    return span[0] - seconds, span[1] + seconds
