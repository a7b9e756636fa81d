"""Names for the speakers that a transcript has already, without trusting that each is one person.

Each label's speech is grouped by the tracked voice that it lies in. The label's main group and each stray one are
named apart, so a diarizer's mistake names no stranger, and ours can't merge two labels.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, islice

from voxtrace.core.spans import Span
from voxtrace.core.timeline import Turn
from voxtrace.transcripts.alignment import assigned
from voxtrace.transcripts.overlap import leader
from voxtrace.transcripts.transcript import Transcript

_SHORTEST_STRAY = 1.5  # seconds; a voice that is never heard so long under a label is likelier an error of timing

Matcher = Callable[[Sequence[Turn]], Mapping[str, str | None]]
"""Listens to the speakers of some turns, and gives each one's name or None. One who says too little is left out."""


@dataclass(frozen=True)
class _Run:
    """Pieces in a row that have one label and one tracked voice."""

    label: str | None
    voice: str | None
    pieces: int
    span: Span | None

    @property
    def seconds(self) -> float:
        return self.span[1] - self.span[0] if self.span else 0.0


@dataclass(frozen=True)
class _Group:
    label: str
    voice: str | None


def named(transcript: Transcript, turns: Sequence[Turn], matcher: Matcher | None = None) -> Transcript:
    """With names for the labels that match someone, and speakers from `turns` where it has none.

    Without a `matcher`, the names of the turns are believed.
    """
    if not (labels := {piece.speaker for piece in transcript.pieces() if piece.speaker}):
        return assigned(transcript, turns)
    runs = list(_runs(transcript, turns))
    seconds: dict[str, dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
    for run in runs:
        if run.label and run.voice:
            seconds[run.label][run.voice] += run.seconds
    main = {label: _Group(label, leader(seconds[label], clearly=False)) for label in sorted(labels)}

    apart = {
        (run.label, run.voice): _Group(run.label, run.voice)
        for run in runs
        if run.label and run.voice and run.seconds >= _SHORTEST_STRAY
    }
    groups = [apart.get((run.label, run.voice or ""), main[run.label]) if run.label else None for run in runs]
    if matcher:
        heard = matcher(
            [Turn(*run.span, repr(each)) for run, each in zip(runs, groups, strict=True) if each and run.span]
        )
        matches = {each: heard[repr(each)] for each in groups if each and repr(each) in heard}
    else:
        known = {turn.speaker: turn.speaker for turn in turns if turn.known}
        matches = {each: known.get(each.voice) for each in groups if each and each.voice}
    strangers = _Strangers(labels)
    names = _names([*main.values(), *filter(None, groups)], main, matches, strangers)
    speakers = [names[each] if each else None for each in groups]
    renamed = transcript.spoken_by(name for run, name in zip(runs, speakers, strict=True) for _ in range(run.pieces))
    return assigned(renamed, _in_names(turns, runs, speakers, strangers))


class _Strangers(dict[str | None, str]):
    """A label for each tracked voice that has no name, which the transcript doesn't use for someone else."""

    def __init__(self, taken: set[str]) -> None:
        self._free = (label for number in count(1) if (label := f"unknown-{number}") not in taken)

    def __missing__(self, voice: str | None) -> str:
        return self.setdefault(voice, next(self._free))


def _runs(transcript: Transcript, turns: Sequence[Turn]) -> Iterator[_Run]:
    tracked = assigned(transcript.without_speakers(), turns)
    for cue, heard in zip(transcript.cues, tracked.cues, strict=True):
        pieces, voices = cue.pieces(), [piece.speaker for piece in heard.pieces()]
        voices += voices[-1:] * (len(pieces) - len(voices))  # words without times are heard as one
        each = iter(pieces)
        for (label, voice), same in groupby(zip([piece.speaker for piece in pieces], voices, strict=True)):
            size = len(list(same))
            spans = [piece.span for piece in islice(each, size) if piece.span]
            yield _Run(label, voice, size, (spans[0][0], spans[-1][1]) if spans else None)


def _names(
    groups: Sequence[_Group], main: Mapping[str, _Group], matches: Mapping[_Group, str | None], strangers: _Strangers
) -> dict[_Group, str]:
    """A group that was heard and not matched never gets a name from the rest of its label."""
    given = set(matches.values())
    unnamed = {group.voice: label for label, group in main.items() if not matches.get(group) and label not in given}

    def name(group: _Group) -> str:
        usual = matches.get(main[group.label])
        if group not in matches:
            return usual or group.label
        if not usual and group.label not in given:
            return matches[group] or group.label
        return matches[group] or unnamed.get(group.voice) or strangers[group.voice]

    return {group: name(group) for group in dict.fromkeys(groups)}


def _in_names(
    turns: Sequence[Turn], runs: Sequence[_Run], speakers: Sequence[str | None], strangers: _Strangers
) -> list[Turn]:
    """The turns under the names that the transcript now has for them. A voice that it divides is left out."""
    seconds: dict[str | None, dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
    for run, speaker in zip(runs, speakers, strict=True):
        if speaker:
            seconds[run.voice][speaker] += run.seconds

    def name(turn: Turn) -> str | None:
        if turn.speaker in seconds:
            return leader(seconds[turn.speaker])
        return turn.speaker if turn.known else strangers[turn.speaker]

    return [replace(turn, speaker=speaker) for turn in turns if (speaker := name(turn))]
