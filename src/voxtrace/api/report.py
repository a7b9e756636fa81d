"""The page on which timelines can be seen and heard."""

import os
from collections.abc import Sequence
from pathlib import Path

from voxtrace.api.recordings import recordings_of
from voxtrace.archive.people import VOICE_ID
from voxtrace.audio import Audio, Recording
from voxtrace.core.errors import Failure
from voxtrace.core.files import PathLike
from voxtrace.core.lists import listed
from voxtrace.core.timeline import NAMELESS, Timeline, Turn
from voxtrace.report import ARCHIVE, GALLERY, write_track_report


def write_report(
    path: PathLike,
    timelines: Timeline | Sequence[Timeline],
    audio: Audio | Sequence[Audio] | None = None,
    gallery: PathLike | None = None,
    failures: Sequence[Failure] = (),
) -> None:
    """Write one self-contained page for these timelines and their audio. Its commands enrol into `gallery`.

    `audio` is by default each timeline's file. The page lists `failures` as left out.
    """

    def enrol_command(recording: Recording, sample: Turn) -> list[str] | None:
        # A page holds no paths, so the command is for the recording's folder. Its reader types the name.
        file = Path(recording.name)
        if sample.speaker == NAMELESS:
            return None
        if VOICE_ID.fullmatch(sample.speaker):
            command = ["voxtrace", "voices", "name", sample.speaker, "", "--archive", ARCHIVE]
        else:
            command = ["voxtrace", "enroll", "", _argument(file), "--at", f"{(sample.start + sample.end) / 2:.1f}"]
            command += ["--channel", str(recording.channel)] if recording.channel else []
            command += ["--track", str(recording.track)] if recording.track else []
        if gallery is None:
            return command
        beside = os.path.realpath(Path(gallery).parent) == os.path.realpath(file.parent)
        return [*command, "--gallery", _argument(Path(gallery)) if beside else GALLERY]

    timelines = listed(timelines, Timeline)
    write_track_report(path, timelines, recordings_of(timelines, audio), enrol_command, failures)


def _argument(file: Path) -> str:
    """Its name, which must not be taken for an option."""
    return f"./{file.name}" if file.name.startswith("-") else file.name
