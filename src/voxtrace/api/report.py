"""The page on which timelines can be seen and heard."""

import os
from collections.abc import Sequence

from voxtrace.audio import Audio, Recording, as_recording
from voxtrace.files import PathLike
from voxtrace.report import write_track_report
from voxtrace.timeline import Timeline


def write_report(
    path: PathLike, timelines: Sequence[Timeline], audio: Sequence[Audio], gallery: PathLike | None = None
) -> None:
    """Write one self-contained page for these timelines and their audio. Its commands enrol into `gallery`."""

    def enrol_command(recording: Recording, start: float, end: float) -> list[str]:
        # Absolute paths work from any folder, and are never taken for options.
        command = ["voxtrace", "enroll", "NAME", os.path.abspath(recording.name)]  # noqa: PTH100 (links stay)
        command += ["--start", str(start), "--end", str(end)]
        command += ["--channel", str(recording.channel)] if recording.channel else []
        return command + ([] if gallery is None else ["--gallery", os.path.abspath(gallery)])  # noqa: PTH100

    write_track_report(path, timelines, list(map(as_recording, audio)), enrol_command)
