"""The enrolled speakers, and everything that changes them."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from voxtrace.audio import RATE, Audio, Recording, as_recording, audio_files
from voxtrace.audio.folders import SUFFIXES
from voxtrace.core.errors import (
    AudioError,
    Failure,
    StoreError,
    UsageError,
    VoxtraceWarning,
    WrongSpeakerError,
    no_such,
)
from voxtrace.core.files import PathLike
from voxtrace.core.spans import Spans, union
from voxtrace.gallery.cache import VoiceprintCache
from voxtrace.gallery.enrolment import Enrolment, Listener, Offer
from voxtrace.gallery.names import speaker_name
from voxtrace.gallery.picking import voice_at
from voxtrace.gallery.tables import Clip, GalleryFile
from voxtrace.gallery.vetting import Vetting
from voxtrace.models.extractor import Extractor
from voxtrace.models.model import Model, as_model, gallery_model
from voxtrace.runtime.workers import Workers
from voxtrace.scoring.enrolled import LARGE

if TYPE_CHECKING:
    from voxtrace.transcripts.files import Source

_MOST_SPEAKERS, _MOST_SAMPLES = 100, 1800 * RATE  # in one transaction


@dataclass(frozen=True)
class Speaker:
    name: str
    clips: tuple[Clip, ...]

    @property
    def seconds(self) -> float:
        """Of speech."""
        return round(sum(clip.seconds for clip in self.clips), 2)


class Gallery(os.PathLike[str]):
    """A gallery file: by default `VOXTRACE_GALLERY`, else the one in the user's data folder.

    The first enrolment creates the file, and `model` then becomes its model. Each change is whole or not made at all.
    `fast` uses no networks.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        model: Model | PathLike | None = None,
        *,
        fast: bool = False,
        workers: Workers | None = None,
    ) -> None:
        if path is not None and not os.fspath(path):
            raise UsageError("the gallery's file name is empty")
        self._file = GalleryFile(path or os.environ.get("VOXTRACE_GALLERY") or _default_path())
        self._chosen, self._fast, self._workers = model, fast, workers or Workers()
        self._models: dict[str | None, Model] = {}

    def __fspath__(self) -> str:
        return self._file.name

    def __repr__(self) -> str:
        return f"Gallery({self._file.name!r})"

    @property
    def exists(self) -> bool:
        return self._file.exists

    def require(self) -> "Gallery":
        """The gallery itself, or an error if nothing was ever stored in it."""
        if not self.exists:
            raise StoreError(f"{self._file.name}: there is no gallery here", "no_gallery")
        return self

    def names(self) -> list[str]:
        return self._file.names()

    def clips(self, speaker: str | None = None) -> list[Clip]:
        return self._file.clips(speaker)

    def speakers(self) -> list[Speaker]:
        by_name = defaultdict(list)
        for clip in self._file.clips():
            by_name[clip.speaker].append(clip)
        return [Speaker(name, tuple(clips)) for name, clips in by_name.items()]

    def sample(self, speaker: str) -> Recording:
        """The speech of a speaker's longest clip, to listen to."""
        return Recording(max(self._file.speech(speaker).samples, key=len), RATE)

    def enroll(self, name: str, *audio: Audio, one_voice: bool = False, force: bool = False) -> Enrolment:
        """Add the dominant voice of each recording, of all of them or of none. With `one_voice`, nothing is left out.

        Speech that clearly isn't this speaker's, or is already another's, is refused unless there is `force`.
        """
        if not audio:
            raise UsageError(f"give at least one recording of {name!r}")
        return self._enroll(speaker_name(name), list(map(as_recording, audio)), None, one_voice, force)

    def enroll_turns(
        self, name: str, audio: Audio, turns: "Source", speaker: str, *, one_voice: bool = False, force: bool = False
    ) -> Enrolment:
        """Add the speech that `turns` give to `speaker`, except where others talk too.

        They may be a transcript or a timeline, in a file or in memory, an `Annotation` or `(start, end, speaker)`.
        """
        from voxtrace.core.timeline import Turn
        from voxtrace.formats.lines import composed
        from voxtrace.transcripts import as_transcript, spans

        name, recording, label = speaker_name(name), as_recording(audio), composed(" ".join(str(speaker).split()))
        transcript = as_transcript(turns, recording.name)
        if not (labels := {turn.speaker for turn in transcript.turns()}):
            raise UsageError(f"{transcript.file}: it doesn't say who speaks", "no_speakers_in_transcript")
        if label not in labels:
            raise UsageError(f"{transcript.file}: {no_such('speaker', label, labels)}")

        def speech() -> list[Turn]:
            found = self._vetting_model(self._model()).pipeline().diarize(recording.blocks(), recording.start)
            return [Turn(*span, str(voice)) for voice, own in enumerate(found.turns) for span in own]

        spans.check_length(transcript, recording, end := spans.audio_end(recording))
        placed = spans.shifted(transcript.turns(), spans.origin(transcript, recording, speech))
        alone = spans.single_speaker_turns(placed, recording.start, end)
        own = [(turn.start, turn.end) for turn in alone if turn.speaker == label]
        return self._enroll(name, [recording], own, one_voice, force)

    def enroll_spans(
        self, name: str, audio: Audio, spans: Spans, *, one_voice: bool = False, force: bool = False
    ) -> Enrolment:
        """Add the speech in these (start, end), which are on the recording's clock."""
        return self._enroll(speaker_name(name), [as_recording(audio)], union(spans), one_voice, force)

    def enroll_voice(
        self, name: str, audio: Audio, at: float, *, one_voice: bool = False, force: bool = False
    ) -> Enrolment:
        """Add all the clean speech of the voice that is heard at this time, as tracking tells the voices apart."""
        name, recording, model = speaker_name(name), as_recording(audio), self._model()
        spans = voice_at(
            recording, at, Extractor.of(model).pipeline or self._vetting_model(model).pipeline(), self._workers
        )
        return self.enroll_spans(name, recording, spans, one_voice=one_voice, force=force)

    def enroll_folders(
        self,
        root: PathLike,
        *,
        channel: int | None = None,
        track: int | None = None,
        one_voice: bool = False,
        force: bool = False,
    ) -> Iterator[Enrolment | Failure]:
        """Enrol each folder in `root` under its name, as the results are taken. One that fails stops no other."""
        folders, model = _speaker_folders(root), self._model()
        listener = self._listener(model, one_voice)

        def offered(folder: Path) -> tuple[Path, Offer | AudioError]:
            try:
                if not (recordings := [Recording(file, channel=channel, track=track) for file in audio_files(folder)]):
                    raise UsageError("it holds no audio files")
                return folder, listener.offer(speaker_name(folder.name), recordings)
            except UsageError as error:
                return folder, AudioError(f"{folder}: {error}")
            except AudioError as error:
                return folder, error

        def stored(batch: dict[Path, Offer]) -> Iterator[Enrolment | Failure]:
            for folder, result in zip(batch, self._store(list(batch.values()), model, one_voice, force), strict=True):
                yield result if isinstance(result, Enrolment) else Failure(str(folder), result)

        batch: dict[Path, Offer] = {}
        here = Workers(self._workers.jobs, self._workers.progress)
        for folder, offer in here.map(offered, folders, "Enrolling", fork=True):
            if isinstance(offer, AudioError):
                yield Failure(str(folder), offer)
                continue
            batch[folder] = offer
            samples = sum(len(voice.samples) for each in batch.values() for voice in each.voices)
            if len(batch) >= _MOST_SPEAKERS or samples >= _MOST_SAMPLES:
                yield from stored(batch)
                batch = {}
        yield from stored(batch) if batch else ()

    def rename(self, speaker: str, new_name: str) -> None:
        self._file.rename(speaker, new_name)

    def merge(self, speaker: str, other: str) -> None:
        """Say that two speakers are one. `speaker` gets all the clips of `other`, whose name goes."""
        self._file.merge(speaker, other)

    def move(self, speaker: str, clip: int, to: str) -> None:
        """Give one of a speaker's clips, by its id, to another speaker or to a new one."""
        self._file.move(speaker, clip, to)

    def remove(self, speaker: str, clip: int | None = None) -> None:
        """Erase a speaker's speech and voiceprints, or one clip by its id."""
        self._file.remove(speaker, clip)

    def export(self, path: PathLike, speakers: Iterable[str] | None = None) -> list[str]:
        """Copy some speakers, or all, to a new gallery file. Returns their names."""
        return self._file.export(path, [speakers] if isinstance(speakers, str) else speakers)

    def import_from(self, path: PathLike) -> dict[str, int]:
        """Add another gallery's clips, merging speakers of the same name. Returns how many were new for each."""
        model = self._model()
        added = self._file.import_from(path, model.reference)
        cache = self._cache(model, self._workers)
        if len(lacking := cache.missing() & {name for name, clips in added.items() if clips}) > LARGE:
            cause = f"the voiceprints of {len(lacking)} speakers will be made when they are first needed"
            warnings.warn(VoxtraceWarning(cause, "voiceprints_pending"), stacklevel=2)
        else:
            cache.fill(sorted(lacking))
        return added

    def use_model(self, model: Model | PathLike | None) -> None:
        """Switch to a model, or with None to the default. If it can't make the voiceprints, nothing changes."""
        chosen = as_model(model, self._fast)
        self._cache(chosen, self._workers).fill(self.require().names())
        self._file.set_model(chosen.reference)
        self._chosen = None

    @cached_property
    def _bundled(self) -> Model:
        return Model("bundled", fast=self._fast)

    def _vetting_model(self, model: Model) -> Model:
        """The model that tells voices apart for enrolment. That takes calibrated scores, which not every one gives."""
        return model if model.system and model.system.calibrated else as_model(self._bundled, model.fast)

    def _model(self) -> Model:
        """The gallery's model, known to load."""
        stored = self._file.model
        if self._chosen is None and stored not in self._models:
            self._models = {stored: gallery_model(stored, self._fast)}
        model = self._models[stored] if self._chosen is None else as_model(self._chosen, self._fast)
        model.scorer()
        if self._chosen is not None and self.exists and model.reference != stored:
            message = f"{self._file.name} keeps the model it has"
            warnings.warn(VoxtraceWarning(message, "gallery_keeps_model"), stacklevel=3)
        return model

    def _enroll(
        self, name: str, recordings: Sequence[Recording], spans: Spans | None, one_voice: bool, force: bool
    ) -> Enrolment:
        model = self._model()
        offer = self._listener(model, one_voice).offer(name, recordings, spans)
        (result,) = self._store([offer], model, one_voice, force)
        if isinstance(result, WrongSpeakerError):
            raise result
        return result

    def _listener(self, model: Model, one_voice: bool) -> Listener:
        return Listener(self._vetting_model(model).pipeline(), model.vad, self._file.owners(), one_voice)

    def _store(
        self, offers: Sequence[Offer], model: Model, one_voice: bool, force: bool
    ) -> list[Enrolment | WrongSpeakerError]:
        vetting_model = self._vetting_model(model)
        vetting = Vetting(
            vetting_model.require_system(), self._cache(vetting_model, self._workers), self._file.owners(), offers
        )
        resembles: dict[Offer, str | None] = {}
        results: dict[Offer, Enrolment | WrongSpeakerError] = {}
        for offer in offers:
            try:
                resembles[offer] = None if force else vetting.accept(offer, one_voice)
            except WrongSpeakerError as error:
                results[offer] = error
        if resembles:
            with self._file.adding(model.reference) as (held, add):
                results |= {offer: offer.store(held(offer.speaker), add, other) for offer, other in resembles.items()}
            self._cache(model, Workers(self._workers.jobs)).fill([offer.speaker for offer in resembles])
        return [results[offer] for offer in offers]

    def _cache(self, model: Model, workers: Workers) -> VoiceprintCache:
        return VoiceprintCache(self._file, Extractor.of(model), Workers(workers.jobs, workers.progress))


def _default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("voxtrace", appauthor=False) / "gallery.db"


def _speaker_folders(root: PathLike) -> list[Path]:
    if not os.fspath(root):
        raise UsageError("the name of the speakers' folder is empty")
    try:
        entries = sorted(entry for entry in Path(root).iterdir() if not entry.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise AudioError(f"{root}: can't list the folder: {error.strerror}") from error
    if not (folders := [entry for entry in entries if entry.is_dir()]):
        raise UsageError(f"{root}: it needs a folder for each speaker, named after them, and has none")
    if loose := [entry for entry in entries if entry.suffix.lower() in SUFFIXES and not entry.is_dir()]:
        message = f"{root}: audio outside the speakers' folders, such as {loose[0].name}, is not enrolled"
        warnings.warn(message, VoxtraceWarning, stacklevel=3)
    return folders
