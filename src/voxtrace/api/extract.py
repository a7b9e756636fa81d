"""One person's speech, as audio."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from voxtrace.api.recordings import recordings_of
from voxtrace.audio import Audio, Recording
from voxtrace.audio.cutting import EXTRACT, Piece, Sound, cut, write
from voxtrace.core.errors import StoreError, UsageError
from voxtrace.core.files import PathLike
from voxtrace.core.lists import listed
from voxtrace.core.spans import Span, difference, length, union
from voxtrace.core.timeline import SLIVER, Timeline
from voxtrace.formats.lines import composed
from voxtrace.formats.rttm import file_ids
from voxtrace.runtime.workers import Workers

_Source = tuple[Recording, list[Span]]


@dataclass(frozen=True)
class Extracted:
    files: tuple[str, ...]
    seconds: float


def extract(
    output: PathLike,
    speaker: str,
    timelines: Timeline | Sequence[Timeline],
    audio: Audio | Sequence[Audio] | None = None,
    *,
    clips: bool = False,
    overlap: bool = False,
    workers: Workers | None = None,
) -> Extracted:
    """Write a speaker's turns one after another to a WAV or FLAC file, or with `clips` to a folder, a WAV for each.

    What they say while another speaks is left out, unless `overlap`. `audio` is by default each timeline's file.
    Its rate and channels are kept; a file that joins several recordings takes the highest of each.
    """
    timelines = listed(timelines, Timeline)
    recordings = recordings_of(timelines, audio)
    check_extract(output, clips, [each.source for each in recordings if isinstance(each.source, str | os.PathLike)])
    speaker = composed(speaker.strip())
    spans = [_spans(timeline, speaker, overlap) for timeline in timelines]
    if not (sources := [source for source in zip(recordings, spans, strict=True) if source[1]]):
        speaks = any(speaker in timeline.talk_time() for timeline in timelines)
        where = timelines[0].file if len(timelines) == 1 else "these recordings"
        raise UsageError(f"{speaker} {'never speaks alone' if speaks else 'is not heard'} in {where}")
    if clips:
        return _clips(Path(output), sources, workers or Workers())
    rates, channels = zip(*(Sound.of(recording) for recording, _ in sources), strict=True)
    pieces = (piece for source in _reported(sources, workers or Workers()) for piece in cut(*source))
    seconds = write(output, pieces, Sound(max(rates), max(channels)), sum(map(length, spans)))
    return Extracted((os.fspath(output),), round(seconds, 3))


def check_extract(output: PathLike, clips: bool, inputs: Sequence[PathLike] = ()) -> None:
    """Refuse an output that can't be written, or that would replace anything but an earlier extract."""
    if os.path.realpath(output) in map(os.path.realpath, inputs):
        raise UsageError(f"{os.fspath(output)}: writing it would overwrite the recording that it is taken from")
    if not clips:
        EXTRACT.check(output)
    elif not os.fspath(output):
        raise UsageError("the output folder's name is empty")
    elif os.path.lexists(output) and not (os.path.isdir(output) and not any(Path(output).iterdir())):  # noqa: PTH112
        raise UsageError(f"{os.fspath(output)}: clips need a new or an empty folder, so that no others mix with them")


def _spans(timeline: Timeline, speaker: str, overlap: bool) -> list[Span]:
    own = union((turn.start, turn.end) for turn in timeline.turns if turn.speaker == speaker)
    others = [] if overlap else [(turn.start, turn.end) for turn in timeline.turns if turn.speaker != speaker]
    return [(start, end) for start, end in difference(own, others) if end - start >= SLIVER]


def _clips(folder: Path, sources: Sequence[_Source], workers: Workers) -> Extracted:
    try:
        folder.mkdir(0o700, exist_ok=True)
    except OSError as error:
        raise StoreError(f"{folder}: can't make the folder: {error.strerror}") from error
    stems, files, seconds = file_ids([recording.name.strip("<>") for recording, _ in sources]), [], 0.0
    for stem, (recording, spans) in zip(stems, _reported(sources, workers), strict=True):
        sound = Sound.of(recording)
        for number, pieces in groupby(cut(recording, spans), key=_span_of):
            files.append(os.fspath(folder / f"{stem}-{spans[number][0]:08.2f}.wav"))
            seconds += write(files[-1], pieces, sound, length([spans[number]]))
    return Extracted(tuple(files), round(seconds, 3))


def _span_of(piece: Piece) -> int:
    return piece.span


def _reported(sources: Sequence[_Source], workers: Workers) -> Iterator[_Source]:
    for done, source in enumerate(sources):
        workers.report("Extracting", done, len(sources))
        yield source
    workers.report("Extracting", len(sources), len(sources))
