"""A gallery's voiceprints for one method: read from its cache, or made from its speech and cached."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from voxtrace.core.arrays import Ints
from voxtrace.core.errors import StoreError
from voxtrace.embedding.voiceprints import Voiceprints
from voxtrace.features.speech import Speech, speech_pieces
from voxtrace.gallery.tables import GalleryFile, Pcm
from voxtrace.models.extractor import Extractor
from voxtrace.runtime.workers import Workers, shares
from voxtrace.scoring.compact import SIZE
from voxtrace.scoring.enrolled import LARGE, NOBODY, EnrolledSet

_AT_ONCE = 32  # speakers to a transaction, so that an interruption loses little
_BATCH = 16  # speakers that share one pass over the cohort


@dataclass(frozen=True, eq=False)
class VoiceprintCache:
    gallery: GalleryFile
    extractor: Extractor
    workers: Workers

    def enrolled(self, without: Collection[str] = ()) -> EnrolledSet:
        if not (names := [name for name in self.gallery.names() if name not in without]):
            return NOBODY
        if len(names) <= LARGE or not self.extractor.pipeline:
            return EnrolledSet.of(names, self.load(names))
        compact = self.compact(names).astype(np.float32)
        return EnrolledSet(names, lambda rows: self.load([names[row] for row in rows]), compact)

    def load(self, names: Sequence[str]) -> Voiceprints:
        return self.extractor.scorer.from_bytes(self._blobs(self.extractor.key, names))

    def compact(self, names: Sequence[str]) -> Ints:
        """(speakers, 512). They have a key of their own, so that the full voiceprints need not be read."""
        return np.frombuffer(b"".join(self._blobs(self._compact_key, names)), np.int8).reshape(len(names), SIZE)

    def missing(self) -> set[str]:
        """The speakers whose voiceprints are still to be made."""
        return self.gallery.uncached(self.extractor.key)

    def fill(self, names: Sequence[str]) -> None:
        """Make the voiceprints that these speakers lack. What is made before an interruption is kept."""
        missing = self.missing()
        deque(self._making([name for name in names if name in missing]), maxlen=0)

    @property
    def _compact_key(self) -> str:
        return f"{self.extractor.key} compact"

    def _blobs(self, key: str, names: Sequence[str]) -> list[bytes]:
        blobs = self.gallery.voiceprints(key, names)
        missing = [name for name in names if not blobs.get(name)]
        blobs.update((name, by_key[key]) for name, _, by_key in self._making(missing))
        return [blobs[name] or b"" for name in names]

    def _making(self, names: Sequence[str]) -> Iterator[tuple[str, int, dict[str, bytes]]]:
        made = chain.from_iterable(self.workers.map(self._made, shares(names, _BATCH), "Making voiceprints", fork=True))
        while batch := list(islice(made, _AT_ONCE)):
            for kind in batch[0][2]:
                self.gallery.cache_voiceprints(kind, {revision: by_key[kind] for _, revision, by_key in batch})
            yield from batch

    def _made(self, names: Sequence[str]) -> list[tuple[str, int, dict[str, bytes]]]:
        """For each speaker, the revision of their speech, and what to cache under each key."""
        stored = [self.gallery.speech(name) for name in names]
        voiceprints = self.extractor.scorer.enrol(map(self._pieces, names, (each.samples for each in stored)))
        blobs = [{self.extractor.key: blob} for blob in voiceprints.to_bytes()]
        if self.extractor.pipeline:
            for by_key, compact in zip(blobs, voiceprints.compact, strict=True):
                by_key[self._compact_key] = compact.tobytes()
        return list(zip(names, (each.revision for each in stored), blobs, strict=True))

    def _pieces(self, name: str, samples: Sequence[Pcm]) -> list[Speech]:
        clips = [[clip / np.float32(32768)] for clip in samples]
        # Speech that was enrolled by its energy must still give a voiceprint, whatever the network makes of it.
        pieces = [*chain(*map(self.extractor.pieces, clips))] or [*chain(*map(speech_pieces, clips))]
        if not pieces:
            raise StoreError(f"{self.gallery.name}: no speech is found in the clips of {name!r}; enrol them again")
        return pieces
