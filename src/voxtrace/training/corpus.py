"""A corpus decoded once, into excerpts on disk that every later pass can read at memory speed."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from voxtrace.audio import RATE, Recording, read_spans
from voxtrace.core.arrays import Floats
from voxtrace.core.errors import AudioError, VoxtraceWarning
from voxtrace.features.speech import speech_pieces
from voxtrace.formats.corpus import Sex, Utterance
from voxtrace.runtime.workers import Workers
from voxtrace.training.workspace import Workspace

_LONGEST = 60 * RATE
_SCRAP = 10 * RATE  # a piece this short may take an excerpt past the limit, since alone it would be of little use
_FULL_SCALE = 32767


@dataclass(frozen=True)
class CorpusClip:
    """About a minute or less of one speaker in one session."""

    speaker: str
    session: str
    sex: Sex | None
    seconds: float
    """Pauses included."""
    path: Path

    def samples(self) -> Floats:
        """Float32 at 16 kHz, with a peak of 1."""
        return np.asarray(np.load(self.path) / np.float32(_FULL_SCALE))


@dataclass(frozen=True)
class _Session:
    excerpts: tuple[CorpusClip, ...]
    faults: tuple[str, ...]


def prepare(utterances: Iterable[Utterance], workspace: Workspace, workers: Workers) -> list[CorpusClip]:
    """Excerpts in order of speaker and session. Audio that is unreadable or silent is left out with a warning."""
    ordered = sorted(
        utterances, key=lambda each: (each.speaker, each.session, _source(each.recording), each.recording.start)
    )
    sessions = [list(group) for _, group in groupby(ordered, key=lambda each: (each.speaker, each.session))]
    excerpts: list[CorpusClip] = []
    for session in workers.map(partial(_prepared, workspace), list(enumerate(sessions)), "Decoding", fork=True):
        excerpts += session.excerpts
        for fault in session.faults:
            warnings.warn(f"{fault}; training goes on without it", VoxtraceWarning, stacklevel=2)
    return excerpts


def extent(excerpts: Sequence[CorpusClip]) -> dict[str, object]:
    """What a model's provenance says of its corpus."""
    hours = round(sum(excerpt.seconds for excerpt in excerpts) / 3600, 3)
    return {"speakers": len(by_speaker(excerpts)), "hours": hours}


def by_speaker(excerpts: Iterable[CorpusClip]) -> dict[str, list[CorpusClip]]:
    speakers: dict[str, list[CorpusClip]] = {}
    for excerpt in excerpts:
        speakers.setdefault(excerpt.speaker, []).append(excerpt)
    return speakers


def _prepared(workspace: Workspace, numbered: tuple[int, list[Utterance]]) -> _Session:
    number, utterances = numbered
    first = utterances[0]

    def decode() -> _Session:
        excerpts: list[CorpusClip] = []
        faults: list[str] = []
        for samples in _packed(_spoken([utterance.recording for utterance in utterances], faults)):
            scaled = np.rint(samples * (_FULL_SCALE / abs(samples).max())).astype(np.int16)
            path = workspace.save(f"audio/{number}-{len(excerpts)}", scaled)
            excerpts.append(CorpusClip(first.speaker, first.session, first.sex, len(samples) / RATE, path))
        return _Session(tuple(excerpts), tuple(faults))

    return workspace.checkpoint(f"audio/{number}", _Session, decode)


def _source(recording: Recording) -> tuple[str, int]:
    """What one pass of decoding reads: a file's channel, or with 0 their mix."""
    return recording.name, recording.channel or 0


def _spoken(recordings: Sequence[Recording], faults: list[str]) -> Iterator[Floats]:
    """The pieces that hold speech. What goes wrong is added to `faults`."""
    for (name, _), parts in groupby(recordings, key=_source):
        heard = False
        try:
            for speech in speech_pieces(_blocks(list(parts))):
                heard = True
                yield speech.frames.samples
            if not heard:
                faults.append(f"{name}: it holds no speech")
        except AudioError as error:
            faults.append(str(error))


def _blocks(parts: list[Recording]) -> Iterator[Floats]:
    """Several spans of one source come from one pass of decoding."""
    spans = [(part.start, part.end) for part in parts if part.end is not None]
    if len(spans) == len(parts) > 1:
        return read_spans(replace(parts[0], start=0.0, end=None), spans)
    return (block for part in parts for block in part.blocks())


def _packed(pieces: Iterable[Floats]) -> Iterator[Floats]:
    waiting: list[Floats] = []
    for piece in pieces:
        if sum(map(len, waiting)) + (len(piece) if len(piece) > _SCRAP else 0) > _LONGEST:
            yield np.concatenate(waiting)
            waiting = []
        waiting.append(piece)
    if waiting:
        yield np.concatenate(waiting)
