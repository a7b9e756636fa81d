"""The default way to score, for any encoder: cosine, adaptive S-norm, calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
from msgspec import field

from voxtrace.core.arrays import Floats, Ints
from voxtrace.core.stored import Stored
from voxtrace.embedding.config import SUPERVECTORS, EncoderConfig
from voxtrace.embedding.encoder import BANDS, NARROW, WIDE, Encoder, SpeakerStats
from voxtrace.embedding.quantised import Quantised
from voxtrace.embedding.voiceprints import Layout, Voiceprints
from voxtrace.features.pauses import NO_PAUSES
from voxtrace.features.speech import Speech
from voxtrace.scoring import compact
from voxtrace.scoring.calibration import (
    CASES,
    OTHER_SHARED,
    SAME_SHARED,
    Calibration,
    Measures,
    doubt_in_recording,
    llrs,
)
from voxtrace.scoring.cohort import cohort_statistics, standardised
from voxtrace.scoring.conditions import pause_distances

_LEADING_AXES = 64
_NEAREST_SHARE = 0.15  # of the cohort, for adaptive normalisation
_ENOUGH_WIDE_SECONDS = 8.0  # with this much, more telephone speech doesn't make a voice narrow


class Cohort(Stored, frozen=True):
    """Impostors, stored by their place along the few directions in which they differ most."""

    axes: Quantised = field(name="axes")
    """(axes, size)"""
    members: Quantised = field(name="members")
    """(members, axes)"""
    adaptation: float = field(name="adaptation", default=1.0)
    """How far a voice's own mean and deviation count, beside the `usual` ones."""
    usual: tuple[float, float] = field(name="usual", default=(0.0, 1.0))

    def __post_init__(self) -> None:
        if not self.members.codes.size or self.members.codes.shape[1] != len(self.axes.codes):
            raise ValueError("its cohort doesn't fit its axes")

    def statistics(self, places: Floats) -> tuple[Floats, Floats]:
        mean, deviation = (
            self.adaptation * own + (1 - self.adaptation) * usual
            for own, usual in zip(nearest_statistics(self.members.dot(places)), self.usual, strict=True)
        )
        return mean, deviation


def nearest_statistics(scores: Floats) -> tuple[Floats, Floats]:
    """(voices, members) → the mean and the deviation of each voice's highest scores."""
    return cohort_statistics(scores, max(10, round(_NEAREST_SHARE * scores.shape[1])))


def bands_between(stats: Sequence[SpeakerStats]) -> list[int]:
    """Those in which any two of these voices, or of their sums, are compared."""
    used = {WIDE: any(each.seconds[WIDE] for each in stats), NARROW: not _band_seconds(stats)[:, WIDE].all()}
    return [band for band in BANDS if used[band]]


def _band_seconds(stats: Sequence[SpeakerStats]) -> Floats:
    """(voices, bands). A voice that is heard mostly by telephone has none in the full band."""
    seconds = np.array([each.seconds for each in stats])
    seconds[:, WIDE] *= seconds[:, WIDE] >= np.minimum(seconds[:, NARROW] / 2, _ENOUGH_WIDE_SECONDS)
    return seconds


class Backend(Stored, frozen=True):
    """All that `calibrate` fits."""

    cohorts: tuple[Cohort, ...] = field(name="cohorts")
    """For each band."""
    calibrations: tuple[Calibration, ...] = field(name="calibrations", default=())
    """For trials in which none, one or both of the sides are narrow-band."""
    pauses: bool = field(name="pauses", default=False)
    """Whether voiceprints keep the sound of their pauses."""

    def __post_init__(self) -> None:
        if len(self.cohorts) != len(BANDS) or len(self.calibrations) not in (0, 3):
            raise ValueError("it needs a cohort for each band, and three calibrations or none")


@dataclass(frozen=True, eq=False)
class System:
    """A `Scorer` of log-likelihood ratios, or with no backend of plain cosines. Its tests are voiceprints too."""

    encoder: Encoder
    backend: Backend | None = None
    config: EncoderConfig = SUPERVECTORS

    def __post_init__(self) -> None:
        if self.backend and tuple(cohort.axes.codes.shape[1] for cohort in self.backend.cohorts) != self.encoder.sizes:
            raise ValueError("its cohorts don't fit its encoder")

    @property
    def calibrated(self) -> bool:
        return bool(self.backend and self.backend.calibrations)

    @cached_property
    def layout(self) -> Layout:
        numbers = [(name, "<f4", len(BANDS)) for name in ("seconds", "scale", "mean", "deviation")]
        fields: list[tuple[str, str, Any]] = [
            *numbers,
            ("compact", "i1", compact.SIZE),
            ("codes", "i1", sum(self.encoder.sizes)),
        ]
        if self.encoder.novelty_size:
            fields.append(("novelty", "<f2", (len(BANDS), self.encoder.novelty_size)))
        if self._pauses:
            fields.append(("pauses", "<f4", len(NO_PAUSES)))
        return np.dtype(fields)

    def enrol(self, speakers: Iterable[Iterable[Speech]]) -> Voiceprints:
        return self.voiceprints([self.probe(pieces) for pieces in speakers])

    def from_bytes(self, blobs: Sequence[bytes]) -> Voiceprints:
        return Voiceprints.from_bytes(blobs, self.layout)

    def probe(self, pieces: Iterable[Speech]) -> SpeakerStats:
        return reduce(add, map(self.encoder.accumulate, pieces))

    def tests(self, probes: Sequence[SpeakerStats]) -> Voiceprints:
        return self.voiceprints(probes)

    def seconds(self, tests: Voiceprints) -> Floats:
        return tests.seconds

    def voiceprints(self, stats: Sequence[SpeakerStats], bands: Sequence[int] = BANDS) -> Voiceprints:
        """With fewer `bands`, they take less time, and can be compared only in those."""
        if not stats:
            return self.from_bytes([])
        seconds = _band_seconds(stats)
        places = [np.zeros((len(stats), 1), np.float32) for _ in BANDS]
        codes: list[Ints] = [np.zeros((len(stats), size), np.int8) for size in self.encoder.sizes]
        scales, means, deviations = np.zeros(seconds.shape), np.zeros(seconds.shape), np.ones(seconds.shape)
        for band in bands:
            places[band] = vectors = self.encoder.vectors(stats, band)
            quantised = Quantised.of(vectors)
            codes[band], scales[:, band] = quantised.codes, quantised.scales
            if self.backend:
                places[band] = self.backend.cohorts[band].axes.dot(vectors)
                means[:, band], deviations[:, band] = self.backend.cohorts[band].statistics(places[band])
        return Voiceprints.of(
            self.layout,
            len(stats),
            seconds=seconds,
            scale=scales,
            mean=means,
            deviation=deviations,
            compact=compact.compact(*(places[band] * (seconds[:, [band]] > 0) for band in BANDS)),
            codes=np.hstack(codes),
            novelty=np.stack([self.encoder.novelty(stats, band) for band in BANDS], axis=1),
            pauses=np.stack([each.pauses for each in stats]),
        )

    def scores(self, enrolled: Voiceprints, tests: Voiceprints, one_recording: bool = False) -> Floats:
        return self._scores(enrolled, tests, np.zeros(len(tests), int) if one_recording else None)

    def scores_in_each(self, enrolled: Voiceprints, recordings: Sequence[Voiceprints]) -> list[Floats]:
        """The `scores` of each one recording's voices, at the cost of a single call."""
        sizes = list(map(len, recordings))
        scores = self._scores(enrolled, Voiceprints.joined(recordings), np.repeat(np.arange(len(sizes)), sizes))
        return np.split(scores, np.cumsum(sizes[:-1]), axis=1)

    def within_recording(self, first: Voiceprints, second: Voiceprints) -> Floats:
        """(first, second) of log-likelihood ratios between voices of one recording. Raw scores have no say."""
        if not self.calibrated:
            return np.zeros((len(first), len(second)), np.float32)
        logs = self._log_likelihoods(first, second)
        return np.asarray(logs[SAME_SHARED] - logs[OTHER_SHARED])

    def similarities(self, first: Voiceprints, second: Voiceprints) -> Floats:
        """(first, second) of normalised scores, in the full band where both sides have it."""
        return self.measures(first, second).score

    def measures(self, first: Voiceprints, second: Voiceprints) -> Measures:
        """Of all (first, second) pairs, in the full band where both sides have it."""
        narrow = first.narrow[:, None] | second.narrow
        if narrow.all() or not narrow.any():
            return self._measures(first, second, NARROW if narrow.all() else WIDE)
        wide, telephone = (vars(self._measures(first, second, band)) for band in BANDS)
        return Measures(**{name: np.where(narrow, telephone[name], wide[name]) for name in wide})

    @property
    def _pauses(self) -> bool:
        return bool(self.backend and self.backend.pauses)

    @cached_property
    def _weighs_compact(self) -> bool:
        """Only calibrations of format 1 do."""
        calibrations = self.backend.calibrations if self.backend else ()
        return any(name.startswith("compact") for each in calibrations for name in each.features)

    def _scores(self, enrolled: Voiceprints, tests: Voiceprints, homes: Ints | None) -> Floats:
        if not self.backend or not self.calibrated:
            return self.similarities(enrolled, tests)
        logs, config = self._log_likelihoods(enrolled, tests), self.backend.calibrations[0].config
        return llrs(logs, config, 1.0 if homes is None else doubt_in_recording(logs, config, homes))

    def _measures(self, first: Voiceprints, second: Voiceprints, band: int) -> Measures:
        nothing: Floats = np.zeros((1, 1), np.float32)
        compact_cosine = novelty = coarse = fine = pause_noise = nothing
        if self._weighs_compact:
            compact_cosine = compact.cosines(first.compact, second.compact, WIDE)
        if self.encoder.novelty_size:
            novelty = first.novelty[:, band] @ second.novelty[:, band].T
        if self._pauses:
            coarse, fine = pause_distances(first.pause_spectra, second.pause_spectra, band)
            pause_noise = 1 / np.maximum(first.pause_frames, 1)[:, None] + 1 / np.maximum(second.pause_frames, 1)
        return Measures(
            self._normalised(first, second, band),
            first.band_seconds[:, [band]],
            second.band_seconds[None, :, band],
            compact_cosine,
            compact.cosines(first.compact, second.compact, band, _LEADING_AXES),
            novelty,
            coarse,
            fine,
            pause_noise,
        )

    def _normalised(self, first: Voiceprints, second: Voiceprints, band: int) -> Floats:
        """Adaptive S-norm of the cosines."""
        own = slice(self.encoder.sizes[WIDE]) if band == WIDE else slice(self.encoder.sizes[WIDE], None)
        rows, columns = (side.codes[:, own].astype(np.float32) for side in (first, second))
        cosines = rows @ columns.T * first.scales[:, [band]] * second.scales[:, band]
        by_first = standardised(cosines, first.cohort_means[:, [band]], first.cohort_deviations[:, [band]])
        by_second = standardised(cosines, second.cohort_means[:, band], second.cohort_deviations[:, band])
        return (by_first + by_second) / 2

    def _log_likelihoods(self, first: Voiceprints, second: Voiceprints) -> Floats:
        """(cases, first, second)"""
        assert self.backend
        measures, narrow_sides = self.measures(first, second), first.narrow[:, None].astype(int) + second.narrow
        logs = np.zeros((len(CASES), *narrow_sides.shape), np.float32)
        for sides, calibration in enumerate(self.backend.calibrations):
            if (these := narrow_sides == sides).any():
                np.copyto(logs, calibration.log_likelihoods(measures), where=these)
        return logs
