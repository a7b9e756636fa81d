"""Verifying, identifying and tracking enrolled voices."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from pathlib import PurePath
from typing import TYPE_CHECKING

from voxtrace.api.live import LiveTracker
from voxtrace.api.recordings import as_recordings
from voxtrace.api.results import Identification, Verdict
from voxtrace.audio import RATE, Audio, Converter, Recording, as_recording
from voxtrace.core.errors import AudioError, Failure, UsageError, VoxtraceWarning, no_such
from voxtrace.core.files import PathLike
from voxtrace.core.lists import batches, listed
from voxtrace.core.timeline import Timeline, joined
from voxtrace.diarization.chunks import Chunker
from voxtrace.diarization.config import SpeakerCount
from voxtrace.gallery.cache import VoiceprintCache
from voxtrace.gallery.gallery import Gallery
from voxtrace.gallery.names import speaker_name
from voxtrace.gallery.tables import GalleryFile
from voxtrace.models.extractor import Extractor
from voxtrace.models.model import Model, as_model, gallery_model
from voxtrace.runtime.workers import Workers
from voxtrace.scoring.decisions import PRIOR, DecisionPolicy, Identifier
from voxtrace.scoring.enrolled import NOBODY, EnrolledSet
from voxtrace.tracking.by_segment import BySegment
from voxtrace.tracking.live import LiveVoices
from voxtrace.tracking.naming import named_turns

if TYPE_CHECKING:
    from voxtrace.scoring.methods import Method

_WORTH_WAITING = 20  # voiceprints still to be made
_BATCH = 64  # recordings that share one pass over the cohort and the gallery


@dataclass(frozen=True, eq=False)
class _Setup:
    """What one call works with, whatever happens to the gallery meanwhile."""

    extractor: Extractor
    identifier: Identifier

    @property
    def decides(self) -> bool:
        return self.identifier.calibrated or self.identifier.policy.threshold is not None


class Recognizer:
    """Compares audio with a gallery as it is at each call. Threads may share one.

    With no gallery, nobody is enrolled. `prior` is the chance that a voice is any given speaker's. A `threshold` takes
    its place, and raw scores need one. `fast` uses no networks.
    """

    def __init__(
        self,
        gallery: PathLike | None = None,
        *,
        model: Model | PathLike | None = None,
        method: "Method | str | None" = None,
        prior: float = PRIOR,
        threshold: float | None = None,
        fast: bool = False,
        workers: Workers | None = None,
    ) -> None:
        if gallery is not None and not isinstance(gallery, Gallery):  # a `Gallery` may be one that is yet to be filled
            Gallery(gallery).require()
        self._gallery = None if gallery is None else GalleryFile(gallery)
        self.policy, self.workers = DecisionPolicy(prior, threshold), workers or Workers()
        self._method, self._fast, self._chosen = method, fast, model is not None
        self._stored = self._gallery.model if self._gallery else None
        self._model = as_model(model, fast) if self._chosen else gallery_model(self._stored, fast)
        self._extractors: dict[bool, Extractor] = {}
        self._enrolled_sets: dict[str, tuple[object, EnrolledSet]] = {}
        self._lock = threading.RLock()
        self._making = threading.RLock()  # held for as long as voiceprints take
        if not self._by_default:
            self._extractor(by_segment=True)  # a wrong model or method fails here, and no default is fetched yet

    @property
    def model(self) -> Model:
        """The one that was given, or else the gallery's as it is now."""
        with self._lock:
            if self._gallery and not self._chosen and (stored := self._gallery.model) != self._stored:
                self._model, self._stored, self._extractors = gallery_model(stored, self._fast), stored, {}
            return self._model

    @property
    def calibrated(self) -> bool:
        """Whether scores are natural-log likelihood ratios."""
        return self._by_default or self._extractor(by_segment=True).scorer.calibrated

    def compare(self, first: Audio, second: Audio) -> Verdict:
        """Whether two recordings are of one speaker."""
        extractor = self._extractor()
        voiceprint, voices = extractor.voiceprint(as_recording(first))
        identifier = Identifier(extractor.scorer, EnrolledSet.of([""], voiceprint), self.policy)
        verdict = self._verdict(_Setup(extractor, identifier), as_recording(second))
        return replace(verdict, voices=max(voices, verdict.voices))

    def verify(self, name: str, audio: Audio) -> Verdict:
        """Whether this is the enrolled speaker."""
        extractor = self._extractor()
        enrolled = self._enrolled_set(extractor, only_needed=speaker_name(name))
        setup = _Setup(extractor, _identifier(extractor, enrolled, self.policy, [name]))
        return self._verdict(setup, as_recording(audio))

    def identify(self, audio: Audio, speakers: Iterable[str] | None = None) -> Identification:
        """Who this is, if anyone in the gallery, or of `speakers`."""
        (result,) = self.identify_each([audio], speakers)
        if isinstance(result, Failure):
            raise result.error
        return result

    def identify_each(
        self, audio: Iterable[Audio], speakers: Iterable[str] | None = None
    ) -> Iterator[Identification | Failure]:
        """In order, on all cores, and without stopping at a recording that fails."""
        setup, recordings = self.setup(speakers), as_recordings(audio)
        if not setup.identifier.enrolled.names:
            raise UsageError(
                f"nobody is enrolled{f' in {self._gallery.name}' if self._gallery else ''}: enroll a speaker first"
            )
        if setup.extractor.pipeline and not setup.decides:
            warnings.warn(VoxtraceWarning(self._no_calibration, "uncalibrated"), stacklevel=2)
        size = max(1, min(_BATCH, len(recordings) // self.workers.cores))
        for results in self.workers.map(
            partial(_identified, setup), batches(recordings, size), "Identifying", fork=_portable(recordings)
        ):
            yield from results

    def track(
        self,
        audio: Audio,
        speakers: Iterable[str] | None = None,
        *,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        by_segment: bool = False,
    ) -> Timeline:
        """Who speaks when. Only `speakers` are named, if given. `by_segment` is paper A's way, with no clustering."""
        tracker = self._tracker(speakers, _count(num_speakers, min_speakers, max_speakers), by_segment)
        return tracker(as_recording(audio), self.workers)

    def track_each(
        self,
        audio: Iterable[Audio],
        speakers: Iterable[str] | None = None,
        *,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        by_segment: bool = False,
    ) -> Iterator[Timeline | Failure]:
        """In order, on all cores, and without stopping at a recording that fails."""
        tracker = self._tracker(speakers, _count(num_speakers, min_speakers, max_speakers), by_segment)
        recordings = as_recordings(audio)
        each, task = (self.workers, "") if len(recordings) == 1 else (Workers(1), "Tracking")

        def tracked(recording: Recording) -> Timeline | Failure:
            try:
                return tracker(recording, each)
            except AudioError as error:
                return Failure(recording.name, error)

        return self.workers.map(tracked, recordings, task, fork=_portable(recordings))

    def live(
        self,
        rate: float = RATE,
        speakers: Iterable[str] | None = None,
        *,
        channel: int | None = None,
        by_segment: bool = False,
        exclusive: bool = False,
    ) -> LiveTracker:
        """A tracker to feed with blocks of samples as they are recorded. `exclusive` gives one speaker at a time.

        It follows changes to the gallery's speakers, but keeps the model by which it knows the voices so far.
        """
        names = None if speakers is None else _names(speakers)
        extractor = self.naming_setup(names, by_segment).extractor

        def identifier() -> Identifier:
            enrolled = self._enrolled_set(extractor)
            left = names and [name for name in names if name in enrolled.names]
            return (
                Identifier(extractor.scorer, NOBODY, self.policy)
                if left == []
                else _identifier(extractor, enrolled, self.policy, left)
            )

        if by_segment or extractor.pipeline is None:
            return LiveTracker(Converter(rate, channel), BySegment(identifier, live=True), exclusive)
        return LiveTracker(Converter(rate, channel), LiveVoices(extractor.pipeline, identifier), exclusive)

    def setup(self, speakers: Iterable[str] | None = None, by_segment: bool = False) -> _Setup:
        """The extractor and the identifier behind the other methods, for these speakers or for all."""
        extractor = self._extractor(by_segment)
        return _Setup(extractor, _identifier(extractor, self._enrolled_set(extractor), self.policy, speakers))

    def naming_setup(self, speakers: Iterable[str] | None = None, by_segment: bool = False) -> _Setup:
        """As `setup`, for work that would go on quietly if nobody could be named."""
        setup = self.setup(speakers, by_segment)
        if setup.identifier.enrolled.names and not setup.decides:
            self._require_calibration(setup)
            raise UsageError("raw scores name nobody without a threshold", "raw_scores")
        if self._gallery and not setup.identifier.enrolled.names:
            state = "nobody is enrolled in" if self._gallery.exists else "there is no gallery at"
            message = f"{state} {self._gallery.name}, so voices are told apart but not named"
            warnings.warn(message, VoxtraceWarning, stacklevel=3)
        return setup

    @property
    def _by_default(self) -> bool:
        return self._method is None and self.model.reference is None

    @property
    def _no_calibration(self) -> str:
        return f"{self.model.reference}: this network has no calibration"

    def _extractor(self, by_segment: bool = False) -> Extractor:
        """Made when first needed, since that may fetch networks."""
        by_segment |= self._method is not None
        with self._lock:
            model = self.model
            if by_segment not in self._extractors:
                self._extractors[by_segment] = (Extractor.as_published if by_segment else Extractor.of)(
                    model, self._method
                )
            return self._extractors[by_segment]

    def _enrolled_set(self, extractor: Extractor, only_needed: str | None = None) -> EnrolledSet:
        """Where only one speaker is needed, the others count as rivals unless that means a long wait."""
        if self._gallery is None:
            return NOBODY
        cache = VoiceprintCache(self._gallery, extractor, self.workers)
        ready = self._enrolled_sets.get(extractor.key, (None,))[0] == self._gallery.revision
        if only_needed and not ready and len(missing := cache.missing() - {only_needed}) > _WORTH_WAITING:
            cause = (
                f"{len(missing)} other speakers have no voiceprint for this model yet, and are not weighed as rivals"
            )
            warnings.warn(VoxtraceWarning(cause, "voiceprints_pending"), stacklevel=3)
            return cache.enrolled(without=missing)
        with self._making:
            while True:
                revision = self._gallery.revision
                if (kept := self._enrolled_sets.get(extractor.key)) and kept[0] == revision:
                    return kept[1]
                try:
                    enrolled = cache.enrolled()
                except UsageError:
                    if self._gallery.revision == revision:
                        raise
                    continue  # someone was renamed or removed while they were being read
                self._enrolled_sets[extractor.key] = revision, enrolled
                return enrolled

    def _require_calibration(self, setup: _Setup) -> None:
        if setup.extractor.pipeline and not setup.decides:
            raise UsageError(self._no_calibration, "uncalibrated")

    def _verdict(self, setup: _Setup, recording: Recording) -> Verdict:
        self._require_calibration(setup)
        probe, voices = setup.extractor.probe(recording)
        (decision,) = setup.identifier.decide([probe])
        accepted = decision.speaker is not None if setup.decides else None
        return Verdict(
            decision.candidates[0].score,
            accepted,
            decision.reason,
            setup.identifier.calibrated,
            voices,
            decision.reason_code,
        )

    def _tracker(
        self, speakers: Iterable[str] | None, count: SpeakerCount, by_segment: bool
    ) -> Callable[[Recording, Workers], Timeline]:
        setup = self.naming_setup(speakers, by_segment)
        if not by_segment and setup.extractor.pipeline:
            return partial(_by_voice, setup, count)
        if count != SpeakerCount():
            raise UsageError("the papers' methods track segment by segment, so the number of speakers can't help them")
        return partial(_by_segment, setup.identifier)


def _identifier(
    extractor: Extractor, enrolled: EnrolledSet, policy: DecisionPolicy, speakers: Iterable[str] | None
) -> Identifier:
    if speakers is None:
        return Identifier(extractor.scorer, enrolled, policy)
    rows = {name: row for row, name in enumerate(enrolled.names)}
    names = _names(speakers)
    if missing := [name for name in names if name not in rows]:
        raise no_such("speaker", missing[0], rows)
    if not names:
        raise UsageError("the list of speakers is empty")
    return Identifier(extractor.scorer, enrolled, policy, tuple(sorted({rows[name] for name in names})))


def _names(speakers: Iterable[str]) -> list[str]:
    return [speaker_name(name) for name in listed(speakers, str)]


def _identified(setup: _Setup, recordings: Sequence[Recording]) -> list[Identification | Failure]:
    results: dict[int, Identification | Failure] = {}
    heard = {}
    for at, recording in enumerate(recordings):
        try:
            heard[at] = setup.extractor.probe(recording)
        except AudioError as error:
            results[at] = Failure(recording.name, error)
    decisions = setup.identifier.decide([probe for probe, _ in heard.values()])
    for (at, (_, voices)), each in zip(heard.items(), decisions, strict=True):
        results[at] = Identification(
            recordings[at].name,
            each.speaker,
            each.score,
            each.candidates,
            each.reason,
            setup.identifier.calibrated,
            voices,
            each.reason_code,
        )
    return [results[at] for at in range(len(recordings))]


def _by_voice(setup: _Setup, count: SpeakerCount, recording: Recording, workers: Workers) -> Timeline:
    pipeline, progress = setup.extractor.pipeline, _progress(recording, workers)
    assert pipeline
    found = pipeline.diarize(recording.blocks(workers), recording.start, count, workers, progress)
    progress(found.end - recording.start)
    turns = named_turns(found, setup.identifier, pipeline.config.longest_pause)
    return Timeline(recording.name, found.end, tuple(turns), setup.identifier.calibrated)


def _by_segment(identifier: Identifier, recording: Recording, workers: Workers) -> Timeline:
    tracker, progress, turns = BySegment(lambda: identifier, recording.start), _progress(recording, workers), []
    chunker = Chunker(tracker.chunks)
    for chunk in chunker.cut(recording.blocks(workers)):
        turns += tracker.turns(chunk)
        progress(chunker.samples / RATE)
    end = recording.start + chunker.samples / RATE
    segments = [joined(pieces, 0.0) for _, pieces in groupby(turns, lambda turn: turn.score)]  # chunks cut some in two
    return Timeline(recording.name, end, tuple(chain(*segments)), identifier.calibrated)


def _progress(recording: Recording, workers: Workers) -> Callable[[float], None]:
    total = recording.duration() if workers.progress else None
    workers.report("Tracking", 0, total)
    return lambda seconds: workers.report("Tracking", seconds, total)


def _count(exactly: int | None, least: int | None, most: int | None) -> SpeakerCount:
    if exactly is None:
        return SpeakerCount(1 if least is None else least, most)
    if least is not None or most is not None:
        raise UsageError("give the number of speakers, or its least and most, but not both")
    return SpeakerCount(exactly, exactly)


def _portable(recordings: Iterable[Recording]) -> bool:
    """Another process can open a file, but can't take over a stream, or be sent a path such as `os.scandir`'s.

    Nor would what a subclass gathers there come back.
    """
    return all(type(each) is Recording and isinstance(each.source, str | PurePath) for each in recordings)
