"""Putting names into a transcript."""

import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, overload

from voxtrace.api.matching import VoiceMatcher
from voxtrace.api.recognizer import Recognizer
from voxtrace.audio import Audio, Recording, as_recording
from voxtrace.core.errors import UsageError, VoxtraceWarning
from voxtrace.core.files import PathLike
from voxtrace.core.lists import listed
from voxtrace.core.timeline import Timeline
from voxtrace.transcripts import Transcript, as_transcript
from voxtrace.transcripts.files import Source
from voxtrace.transcripts.naming import named
from voxtrace.transcripts.rewriting import as_document
from voxtrace.transcripts.spans import audio_end, check_length, origin, shifted
from voxtrace.transcripts.turns import Turns, as_turns

if TYPE_CHECKING:
    from voxtrace.archive.archive import Archive


@overload
def label(
    transcript: PathLike | Transcript,
    audio: Audio | None = None,
    recognizer: "Recognizer | Archive | None" = None,
    speakers: Iterable[str] | None = None,
    *,
    turns: Turns | None = None,
    num_speakers: int | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    retrack: bool = False,
) -> Transcript: ...
@overload
def label(
    transcript: Source,
    audio: Audio | None = None,
    recognizer: "Recognizer | Archive | None" = None,
    speakers: Iterable[str] | None = None,
    *,
    turns: Turns | None = None,
    num_speakers: int | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    retrack: bool = False,
) -> Any: ...
def label(
    transcript: Source,
    audio: Audio | None = None,
    recognizer: "Recognizer | Archive | None" = None,
    speakers: Iterable[str] | None = None,
    *,
    turns: Turns | None = None,
    num_speakers: int | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    retrack: bool = False,
) -> Any:
    """The transcript with names: a `Transcript`, or for a recogniser's result in memory, a copy of that result.

    The audio is tracked, and each word or cue gets its speaker. Speakers that the transcript has are named by their
    voices, or keep their labels; `retrack` ignores them.

    `turns` take the place of tracking. A `Timeline`'s names are believed. Another diarizer's speakers are named by
    their voices, if there are `audio` and a `recognizer`.

    With an `Archive` for the recognizer, the speakers are those that it has for the file, whatever the transcript says.
    """
    recording = None if audio is None else as_recording(audio)
    if recognizer is not None and not isinstance(recognizer, Recognizer):
        if not (recording and isinstance(recording.source, str | os.PathLike)) or turns or speakers:
            raise UsageError("labelling from an archive needs the recording's file, and takes no turns or speakers")
        turns, recognizer, retrack = recognizer.timeline(recording.source), None, True
    given = as_transcript(transcript, recording.name if recording else None)
    source = given.without_speakers() if retrack else given
    names = None if speakers is None else listed(speakers, str)
    if turns is not None and (num_speakers, min_speakers, max_speakers) != (None, None, None):
        raise UsageError("a number of speakers helps tracking, so it can't go with turns")
    if not given.cues:
        warnings.warn(f"{given.file}: the transcript is empty", VoxtraceWarning, stacklevel=2)
        result = given
    elif isinstance(turns, Timeline):
        result = named(source, shifted(turns.turns, -_origin(source, recording, turns) if recording else 0))
    elif recording and recognizer and turns is None:
        timeline = recognizer.track(
            recording, names, num_speakers=num_speakers, min_speakers=min_speakers, max_speakers=max_speakers
        )
        start = _origin(source, recording, timeline)
        matcher = VoiceMatcher(recognizer, names, recording, start, timeline.duration)
        result = named(source, shifted(timeline.turns, -start), matcher.matches)
    elif turns is None:
        raise UsageError("labelling needs audio and a recognizer, or turns")
    elif recording and recognizer:
        check_length(source, recording, end := audio_end(recording))
        start = origin(source, recording, lambda: recognizer.track(recording).turns)
        result = named(source, VoiceMatcher(recognizer, names, recording, start, end).named(as_turns(turns)))
    else:
        result = named(source, as_turns(turns))
    in_memory = "document" in given.kept and not isinstance(transcript, str | os.PathLike | Transcript)
    return as_document(result) if in_memory else result


def _origin(transcript: Transcript, recording: Recording, timeline: Timeline) -> float:
    check_length(transcript, recording, timeline.duration)
    return origin(transcript, recording, lambda: timeline.turns)
