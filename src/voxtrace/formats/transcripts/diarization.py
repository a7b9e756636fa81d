"""A diarizer's RTTM, as a transcript without text."""

import os

from voxtrace.errors import FormatError
from voxtrace.files import PathLike
from voxtrace.formats.lines import composed, shown
from voxtrace.formats.rttm import read_rttm, rttm_line
from voxtrace.formats.transcripts.transcript import Cue, Transcript, speaker_name
from voxtrace.timeline import Turn


def read(path: PathLike, file_id: str) -> Transcript:
    recordings = read_rttm(path)
    file_id = next(iter(recordings)) if len(recordings) == 1 else composed(file_id)
    if recordings and file_id not in recordings:
        some = ", ".join(map(shown, list(recordings)[:3]))
        raise FormatError(f"{path}: it has {len(recordings)} recordings, such as {some}, and none is {shown(file_id)}")
    cues = tuple(
        Cue(turn.start, turn.end, "", speaker_name(turn.speaker), kept={"score": turn.score})
        for turn in recordings.get(file_id, [])
    )
    return Transcript(os.fspath(path), "rttm", cues, {"recordings": recordings}, file_id)


def render(transcript: Transcript) -> str:
    """The turns of an RTTM's other recordings stay as they were."""
    same = transcript.format == "rttm"
    scores = {(cue.start, cue.end, cue.speaker): cue.kept["score"] for cue in transcript.cues if same}
    # A transcript doesn't say who is enrolled. With `known` false, `unknown-1` is written as it is.
    own = [
        Turn(turn.start, turn.end, turn.speaker, False, scores.get((turn.start, turn.end, turn.speaker)))
        for turn in transcript.turns()
    ]
    recordings = (transcript.kept["recordings"] if same else {}) | {transcript.file_id: own}
    return "".join(rttm_line(turn, file_id) for file_id, turns in recordings.items() for turn in turns)
