"""A timeline, ours or another diarizer's, as a transcript without text."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from voxtrace.core.errors import FormatError
from voxtrace.core.files import PathLike
from voxtrace.core.timeline import Turn
from voxtrace.formats.lines import composed, shown
from voxtrace.formats.rttm import UNKNOWN, noscore_line
from voxtrace.formats.timelines import NO_ID, TurnsFile, format_turns, read_turns
from voxtrace.transcripts.transcript import Cue, Transcript, speaker_name


def read(path: PathLike, audio: Path) -> Transcript:
    source = read_turns(path)
    file_id = _file_id(path, source.turns, audio)
    cues = _cues(source.turns.get(file_id, []))
    format = "txt" if source.format == "audacity" else source.format
    return Transcript(os.fspath(path), format, cues, {"timeline": source, "id": file_id}, file_id or audio.stem)


def of_turns(turns: Iterable[Turn], file_id: str) -> Transcript:
    return Transcript("<turns>", "rttm", _cues(turns), {"timeline": TurnsFile("rttm", {})}, file_id)


def _cues(turns: Iterable[Turn]) -> tuple[Cue, ...]:
    return tuple(Cue(turn.start, turn.end, "", speaker_name(turn.speaker), kept={"turn": turn}) for turn in turns)


def is_timeline(transcript: Transcript) -> bool:
    return "timeline" in transcript.kept


def render(transcript: Transcript, format: str) -> str:
    """The turns of the file's other recordings stay as they were."""
    source: TurnsFile = transcript.kept.get("timeline", TurnsFile(format, {}))
    earlier = {(cue.start, cue.end, cue.speaker): cue.kept["turn"] for cue in transcript.cues if "turn" in cue.kept}

    def written(turn: Turn) -> Turn:
        before: Turn = earlier.get((turn.start, turn.end, turn.speaker), replace(turn, speaker=""))
        known = before.known if before.speaker == turn.speaker else not UNKNOWN.fullmatch(turn.speaker)
        return replace(turn, known=known, score=before.score, candidate=before.candidate)

    own = transcript.kept.get("id", NO_ID)
    recordings = [
        (source.files.get(name) or name or transcript.file_id, name or transcript.file_id, turns)
        for name, turns in (source.turns | {own: [*map(written, transcript.turns())]}).items()
    ]
    regions = [noscore_line(span, name) for name, spans in source.unscored.items() for span in spans]
    return "".join([*format_turns(format, recordings, source.calibrated), *(regions if format == "rttm" else [])])


def _file_id(path: PathLike, ids: Collection[str], audio: Path) -> str:
    """The only one, or the one that `track` would give to the audio: its stem or name, perhaps after its folders."""
    if len(ids) < 2:
        return next(iter(ids), NO_ID)
    folders = Path(os.path.abspath(audio)).parent.parts[1:]  # noqa: PTH100 (links keep their own names)
    for first in range(len(folders) + 1):
        for last in (audio.name, audio.stem):
            if (name := composed("_".join([*folders[first:], last]))) in ids:
                return name
    some = ", ".join(map(shown, list(ids)[:3]))
    raise FormatError(f"{path}: it has {len(ids)} recordings, such as {some}, and none is {shown(audio.stem)}")
