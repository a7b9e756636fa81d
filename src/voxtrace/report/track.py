"""The page for who speaks when."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from voxtrace.audio import Recording
from voxtrace.files import PathLike
from voxtrace.report import confidence
from voxtrace.report.page import write_page
from voxtrace.report.sound import embedded
from voxtrace.timeline import Timeline, Turn

EnrolCommand = Callable[[Recording, float, float], list[str]]
"""The arguments of a command that enrols the voice between two times of a recording."""

_FIRST_HUE, _GOLDEN_ANGLE = 255, 137.5  # each new hue falls in the widest gap


@dataclass(frozen=True)
class _Stranger:
    label: str
    sample: Turn
    command: str


def write_track_report(
    path: PathLike, timelines: Sequence[Timeline], recordings: Sequence[Recording], enrol_command: EnrolCommand
) -> None:
    """Write one page with each timeline and the sound of its recording."""
    names = dict.fromkeys(turn.speaker for timeline in timelines for turn in timeline.turns if turn.known)
    sections = [
        {
            "timeline": timeline,
            "title": PurePath(timeline.file).name,
            "start": recording.start,
            "end": max([timeline.duration, recording.start + 0.001, *(turn.end for turn in timeline.turns)]),
            "strangers": _strangers(timeline, recording, enrol_command),
            "sound": embedded(recording.blocks()),
        }
        for timeline, recording in zip(timelines, recordings, strict=True)
    ]
    hues = {name: round((_FIRST_HUE + index * _GOLDEN_ANGLE) % 360) for index, name in enumerate(names)}
    write_page(path, "track.html", sections=sections, hues=hues, confidence=confidence.of_turn)


def _strangers(timeline: Timeline, recording: Recording, enrol_command: EnrolCommand) -> list[_Stranger]:
    """Each unknown voice's longest turn: what the reader hears is what the command enrols."""
    longest = {turn.speaker: turn for turn in sorted(timeline.turns, key=lambda turn: turn.duration) if not turn.known}
    return [
        _Stranger(label, turn, shlex.join(enrol_command(recording, round(turn.start, 2), round(turn.end, 2))))
        for label in timeline.talk_time()
        if (turn := longest.get(label))
    ]
