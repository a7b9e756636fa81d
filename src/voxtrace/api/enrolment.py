"""From a speaker's recordings to clips in a gallery: listening to them first, and storing them afterwards."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from voxtrace.api.excerpts import MOST_SPEECH, Excerpt
from voxtrace.api.model import Model
from voxtrace.audio import RATE, Recording
from voxtrace.errors import SeveralVoicesError, TooLittleSpeechError
from voxtrace.store.gallery import Clip, NewClip
from voxtrace.tracking.soloist import SHORTEST, several_voices

ENOUGH = 40.0
"""Seconds of speech beyond which more helps little."""
LEAST = 1.0
_SHOWN = 4  # voices, and spans of each


@dataclass(frozen=True)
class Enrolment:
    speaker: str
    added: float
    """Seconds of new speech."""
    seconds: float
    """All the speech that the gallery now has of this speaker."""
    repeated: tuple[str, ...] = ()
    """Recordings that were enrolled already."""
    unused: tuple[str, ...] = ()
    """Recordings that were left out, wholly or partly, because a gallery keeps only so much."""

    @property
    def more_would_help(self) -> bool:
        return self.seconds < ENOUGH


@dataclass(frozen=True, eq=False)
class Offer:
    """What one speaker's recordings hold, checked and ready to store."""

    speaker: str
    excerpts: tuple[Excerpt, ...]
    repeated: tuple[str, ...]
    unread: tuple[str, ...]

    def store(self, held: Sequence[Clip], add: Callable[[NewClip], object]) -> Enrolment:
        """Add what is new and fits. `held` must come from the same transaction, as others may be enrolling too."""
        before = seconds = sum(clip.seconds for clip in held)
        repeated, unused = list(self.repeated), []
        for excerpt in self.excerpts:
            if any(clip.digest == excerpt.digest for clip in held):
                repeated.append(excerpt.source)
            elif MOST_SPEECH - seconds < LEAST:
                unused.append(excerpt.source)
            else:
                kept = excerpt.first(MOST_SPEECH - seconds)
                add(NewClip(self.speaker, kept.source, kept.seconds, kept.digest, kept.samples))
                seconds += kept.seconds
                unused += [] if kept.whole else [kept.source]
        added = round(seconds - before, 2)
        return Enrolment(self.speaker, added, round(seconds, 2), tuple(repeated), (*unused, *self.unread))


def listen(
    speaker: str,
    recordings: Sequence[Recording],
    spans: Sequence[tuple[float, float]] | None = None,
    *,
    checker: Model | None,
    known: Collection[str] = (),
) -> Offer:
    """With a `checker`, audio that holds several voices is refused, unless its digest is `known` to be enrolled."""
    excerpts: dict[str, Excerpt] = {}
    repeated, unread, seconds = [], [], 0.0
    for recording in recordings:
        if seconds >= MOST_SPEECH:
            unread.append(recording.name)
        elif (excerpt := Excerpt.of(recording, spans)).digest in excerpts:
            repeated.append(recording.name)
        else:
            if checker and excerpt.digest not in known and len(excerpt.samples) >= SHORTEST * RATE:
                _refuse_several(excerpt, checker)
            excerpts[excerpt.digest] = excerpt
            seconds += excerpt.seconds
    if seconds < LEAST:
        raise TooLittleSpeechError(
            f"{recordings[0].name}: found {seconds:.1f} s of speech, and enrolling needs at least {LEAST:g} s"
        )
    return Offer(speaker, tuple(excerpts.values()), tuple(repeated), tuple(unread))


def _refuse_several(excerpt: Excerpt, model: Model) -> None:
    assert model.system
    if not (turns := several_voices(excerpt.blocks(), model.system)):
        return
    voices: dict[str, list[tuple[float, float]]] = {}
    for turn in turns:
        voices.setdefault(turn.speaker, []).append((excerpt.on_the_clock(turn.start), excerpt.on_the_clock(turn.end)))
    described = [f"voice {number} at {_longest(spans)}" for number, spans in enumerate(voices.values(), 1)]
    longest = max(turns, key=lambda turn: turn.duration)
    raise SeveralVoicesError(
        f"{excerpt.source}: it holds several voices: {'; '.join(described[:_SHOWN])}"
        f"{'; and more' * (len(described) > _SHOWN)}. Pick one, as with --start "
        f"{excerpt.on_the_clock(longest.start):.1f} --end {excerpt.on_the_clock(longest.end):.1f}, "
        "or with --turns and --speaker; if it is all one person, add --one-voice"
    )


def _longest(spans: Sequence[tuple[float, float]]) -> str:
    shown = sorted(sorted(spans, key=lambda span: span[0] - span[1])[:_SHOWN])
    return ", ".join(f"{start:.1f}-{end:.1f}" for start, end in shown) + " s" + " and elsewhere" * (len(spans) > _SHOWN)
