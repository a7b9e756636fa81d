"""From a clip of one person to what is scored of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from voxtrace.audio import Recording
from voxtrace.core.arrays import Floats
from voxtrace.core.errors import TooLittleSpeechError
from voxtrace.diarization.pipeline import Pipeline
from voxtrace.embedding.voiceprints import Voiceprints
from voxtrace.features.speech import Speech, speech_pieces
from voxtrace.models.model import Model
from voxtrace.scoring.scorer import AnyScorer

if TYPE_CHECKING:
    from voxtrace.scoring.methods import Method

LEAST_SPEECH = 0.3
"""Seconds."""
_LEAST_VOICE = 1.0  # seconds; less of another voice is not worth a mention


@dataclass(frozen=True, eq=False)
class Extractor:
    """Extracts clips' voiceprints. The papers' methods keep their own speech detector, and take it all."""

    scorer: AnyScorer
    key: str
    """Under which its voiceprints are cached."""
    pipeline: Pipeline | None
    """None for the papers' methods."""

    @classmethod
    def of(cls, model: Model, method: "Method | str | None" = None) -> "Extractor":
        scorer, key = model.scorer(method)
        if method is not None or model.system is None:
            return cls(scorer, key, None)
        pipeline = model.pipeline()
        return cls(scorer, f"{key} {'neural' if pipeline.neural else 'vad'}", pipeline)

    @classmethod
    def as_published(cls, model: Model, method: "Method | str | None" = None) -> "Extractor":
        """For the papers' ways. Speech is found by its energy, and the default model is the bundled one."""
        model = model if model.reference else Model("bundled")
        system = model.system if method is None else None
        return cls(*model.scorer(method), Pipeline.of(system) if system else None)

    def probe(self, recording: Recording) -> tuple[Any, int]:
        """The scorer's probe of the clip's main voice, and how many voices it holds."""
        if self.pipeline is None:
            return self.scorer.probe(speech_in(recording)), 1
        found = self.pipeline.for_clips().diarize(recording.blocks())
        _require_speech(recording, max(found.seconds, default=0.0))
        return found.stats[found.main], max(1, sum(seconds >= _LEAST_VOICE for seconds in found.seconds))

    def voiceprint(self, recording: Recording) -> tuple[Voiceprints, int]:
        """As `probe`, for the enrolled side: a batch of one."""
        if self.pipeline is None:
            return self.scorer.enrol([speech_in(recording)]), 1
        stats, voices = self.probe(recording)
        return self.pipeline.system.voiceprints([stats]), voices

    def pieces(self, blocks: Iterable[Floats]) -> Iterator[Speech]:
        """The speech of audio that is known to be all one person's."""
        return self.pipeline.speech_pieces(blocks) if self.pipeline else speech_pieces(blocks)


def speech_in(recording: Recording) -> Iterator[Speech]:
    """By its energy, piece by piece. Too little is an error."""
    seconds = 0.0
    for piece in speech_pieces(recording.blocks()):
        seconds += piece.seconds
        yield piece
    _require_speech(recording, seconds)


def _require_speech(recording: Recording, seconds: float) -> None:
    if seconds < LEAST_SPEECH:
        message = f"{recording.name}: found {seconds:.1f} s of speech, and needs at least {LEAST_SPEECH} s"
        raise TooLittleSpeechError(message)
