"""Writes JSON. A document that was read comes back with other speakers, and nothing else changed."""

import json
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import accumulate
from typing import Any

from voxtrace.core.errors import FormatError
from voxtrace.core.spans import Span
from voxtrace.transcripts.dialects import Dialect, lists
from voxtrace.transcripts.documents import word_of
from voxtrace.transcripts.overlap import leader
from voxtrace.transcripts.transcript import Cue, Transcript, Word


def render(transcript: Transcript) -> str:
    return json.dumps(as_document(transcript), ensure_ascii=False, indent=2, default=float) + "\n"


def as_document(transcript: Transcript) -> Any:
    """In the dialect that was read, or else in Whisper's."""
    if "document" not in transcript.kept:
        segments = [
            {"id": number, "start": run.start, "end": run.end, "text": run.text}
            | ({"speaker": run.speaker} if run.speaker else {})
            for number, run in enumerate(transcript.runs())
        ]
        return {"text": " ".join(filter(None, (run.text for run in transcript.runs()))), "segments": segments}
    copied: dict[int, Any] = {}
    document, dialect = deepcopy(transcript.kept["document"], copied), transcript.kept["dialect"]
    read: list[Cue | Word] = [cue for cue in transcript.cues if cue.kept]
    read += [word for cue in transcript.cues for word in cue.words]
    if changed := [(each, each.speaker) for each in read if each.speaker != each.kept["label"]]:
        done = {id(each.kept["item"]) for each in read}
        copies = [copy for copy in _items(transcript.kept["document"], dialect) if id(copy.kept["item"]) not in done]
        for each, speaker in [*changed, *zip(copies, _speakers(copies, transcript), strict=True)]:
            if speaker != each.kept["label"]:
                _set_speaker(copied[id(each.kept["item"])], speaker, dialect)
    return document


def _items(document: Any, dialect: Dialect) -> Iterator[Word]:
    for path in (*dialect.segments, *dialect.words, *dialect.copies):
        for item in (item for items in lists(document, path) for item in items if isinstance(item, dict)):
            with suppress(FormatError):  # nothing was read from it, so it may hold anything
                yield word_of(item, dialect, "")


def _speakers(copies: Sequence[Word], transcript: Transcript) -> Iterator[str | None]:
    """For items that repeat what was read: the speaker of the same word, or else of the words in the same time."""
    own: list[Word] = []
    for cue in transcript.cues:
        own += cue.words or [Word(cue.text, cue.speaker, (cue.start, cue.end), cue.kept)]
    twins: dict[tuple[str, Span | None], deque[str | None]] = defaultdict(deque)
    for word in own:
        twins[word.text, word.span].append(word.speaker)
    timed = sorted(((word.span, word) for word in own if word.span), key=lambda each: each[0])
    starts, reach = [span[0] for span, _ in timed], list(accumulate((span[1] for span, _ in timed), max))
    for copy in copies:
        if same := twins.get((copy.text, copy.span)):
            same.rotate(-1)
            yield same[-1]
        elif copy.span:
            yield _most_within(
                copy, copy.span, timed[bisect_left(reach, copy.span[0]) : bisect_left(starts, copy.span[1])]
            )
        else:
            yield copy.speaker


def _most_within(copy: Word, span: Span, near: Sequence[tuple[Span, Word]]) -> str | None:
    """Where people talk at once, only the words that had the copy's label count. With no words, it keeps its own."""
    inside = [(seconds, word) for own, word in near if (seconds := min(own[1], span[1]) - max(own[0], span[0])) > 0]
    if copy.speaker:
        inside = [(seconds, word) for seconds, word in inside if word.kept["given"] in (copy.speaker, None)]
    amounts: dict[str | None, float] = defaultdict(float)
    for seconds, word in inside:
        amounts[word.speaker] += seconds
    return leader(amounts, clearly=copy.speaker is None) if amounts else copy.speaker


def _set_speaker(item: dict[str, Any], speaker: str | None, dialect: Dialect) -> None:
    key = next((key for key in dialect.speaker if key in item), dialect.speaker[0])
    if speaker is None:
        item.pop(key, None)
    else:
        item[key] = speaker
