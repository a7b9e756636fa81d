"""The recordings of a call that takes one or several."""

import os
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import cast

from voxtrace.audio import Audio, Command, Recording, as_recording
from voxtrace.core.errors import UsageError
from voxtrace.core.timeline import Timeline


def as_recordings(audio: Audio | Iterable[Audio]) -> list[Recording]:
    """A lone path, a file's content or `(samples, rate)` is one recording: not one for each of its parts."""
    lone = (
        isinstance(audio, str | os.PathLike | bytes | bytearray | memoryview | Command | Recording)
        or hasattr(audio, "read")
        or (isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[1], Real))
    )
    return [as_recording(cast(Audio, audio))] if lone else list(map(as_recording, cast(Iterable[Audio], audio)))


def recordings_of(timelines: Sequence[Timeline], audio: Audio | Iterable[Audio] | None) -> list[Recording]:
    """One for each timeline: by default its own file."""
    recordings = as_recordings([timeline.file for timeline in timelines] if audio is None else audio)
    if len(recordings) != len(timelines):
        raise UsageError(f"there are {len(timelines)} timelines, but {len(recordings)} recordings")
    return recordings
