"""A recogniser's JSON, in any of the dialects, as a transcript."""

import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from numbers import Real
from pathlib import Path
from statistics import median
from typing import Any

from voxtrace.core.errors import FormatError
from voxtrace.core.files import PathLike
from voxtrace.core.spans import Span
from voxtrace.core.timeline import Turn
from voxtrace.formats.lines import error_at
from voxtrace.transcripts.dialects import DIALECTS, Dialect, first, lists
from voxtrace.transcripts.overlap import Overlaps
from voxtrace.transcripts.sentences import sentences
from voxtrace.transcripts.text import joined_words
from voxtrace.transcripts.transcript import Cue, Transcript, Word, speaker_name

MAX_NESTING = 100
MAX_HOURS = 100  # subtitles have two digits for the hour
_CONTROL_TOKEN = re.compile(r"\[_\w+\]|<\|.*\|>")  # whisper.cpp lists them among the words
_LETTERS_A_SECOND = 15
_LEAST_MILLISECONDS = 30  # no word is so short in milliseconds, nor so long in seconds
_RESTART = 10.0  # seconds


def read(path: PathLike) -> Transcript:
    return parse(_load(os.fspath(path)), os.fspath(path))


def parse(document: Any, file: str) -> Transcript:
    """Each cue and word keeps its `item` of the document, the speaker `given` there, and the `label` it got."""
    dialect = _dialect(document, file)
    segments = _best(document, dialect.segments, f"{file}: segment")
    if not (dialect.inner_words and any(item.get(dialect.inner_words) for items in segments for item in items)) and (
        words := _best(document, dialect.words, f"{file}: word")
    ):
        cues = _from_words(document, dialect, words, [item for items in segments for item in items], file)
    else:
        cues = _from_segments(dialect, [item for items in segments for item in items], file)
    return Transcript(file, "json", tuple(cues), {"document": document, "dialect": dialect})


def word_of(item: Mapping[str, Any], dialect: Dialect, where: str) -> Word:
    """Any item that may have text, times and a speaker."""
    start, end = (_seconds(item, key, dialect.per_second, where) for key in (dialect.start, dialect.end))
    text, label = first(item, *dialect.text) or "", first(item, *dialect.speaker)
    if not isinstance(text, str):
        raise FormatError(f"{where}: its text is {text!r:.40}, not text")
    if start is not None and end is None and dialect.segments_may_be_words:  # Transformers' last chunk may have none
        end = start + len(text) / _LETTERS_A_SECOND
    speaker = speaker_name(str(label)) if isinstance(label, str | Real) and not isinstance(label, bool) else None
    span = None if start is None or end is None else (start, end)
    return Word(text.strip(), speaker, span, {"item": item, "given": speaker, "label": speaker, "spaced": text})


def _load(file: str) -> Any:
    too_deep = FormatError(f"{file}: JSON is nested more than {MAX_NESTING} deep")
    try:
        document = json.loads(Path(file).read_bytes())
    except OSError as error:
        raise FormatError(f"{file}: can't read: {error.strerror}") from error
    except UnicodeDecodeError:
        raise FormatError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        raise error_at(file, error.lineno, f"not valid JSON: {error.msg}") from None
    except ValueError:
        raise FormatError(f"{file}: a number has too many digits") from None
    level = [document]
    for _ in range(MAX_NESTING + 1):
        if not (containers := [item for item in level if isinstance(item, dict | list)]):
            return document
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise too_deep


def _dialect(document: Any, file: str) -> Dialect:
    """The first whose times the document has. Failing that, one whose lists it has, which may be empty."""
    fitting = []
    for dialect in DIALECTS:
        found = [items for path in (*dialect.words, *dialect.segments) for items in lists(document, path)]
        items = next(filter(None, found), [])
        if found and (dialect.maker != "AssemblyAI" or _in_milliseconds(items)):
            if any(first(item, dialect.start) is not None for item in items):
                return dialect
            fitting.append(dialect)
    if fitting:
        return fitting[0]
    makers = ", ".join(dict.fromkeys(dialect.maker for dialect in DIALECTS))
    raise FormatError(f"{file}: it has no segments or words with times, as the JSON of these has: {makers}")


def _in_milliseconds(items: Sequence[Any]) -> bool:
    """AssemblyAI has the same keys as OpenAI, so only the numbers tell them apart."""
    lengths = []
    for item in items:
        with suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(length := float(first(item, "end")) - float(first(item, "start"))):
                lengths.append(length)
    return bool(lengths) and median(lengths) >= _LEAST_MILLISECONDS and all(length % 1 == 0 for length in lengths)


def _best(document: Any, paths: Sequence[str], where: str) -> list[list[Mapping[str, Any]]]:
    """The lists at the first path that has any items."""
    found = next((found for path in paths if any(found := lists(document, path))), [])
    for number, item in enumerate((item for items in found for item in items), 1):
        if not isinstance(item, dict):
            raise FormatError(f"{where} {number} is not an object")
    return found


def _from_segments(dialect: Dialect, items: Sequence[Mapping[str, Any]], file: str) -> list[Cue]:
    cues = [_cue(item, dialect, f"{file}: segment {number}") for number, item in enumerate(items, 1)]
    if not dialect.segments_may_be_words:
        return cues
    for number, (before, cue) in enumerate(pairwise(cues), 2):
        if cue.start < before.start - _RESTART:  # some versions of Transformers count from each 30 s window
            raise FormatError(f"{file}: segment {number}: its time goes back from {before.start:g} to {cue.start:g} s")
    if not cues or any(len(cue.text.split()) > 1 and not cue.text.startswith(("[", "(")) for cue in cues):
        return cues
    words = [Word(cue.text, cue.speaker, (cue.start, cue.end), cue.kept) for cue in cues]
    return sentences(words, _joined(words))


def _cue(item: Mapping[str, Any], dialect: Dialect, where: str) -> Cue:
    if (whole := word_of(item, dialect, where)).span is None:
        raise FormatError(f'{where} needs "{dialect.start}" and "{dialect.end}"')
    inner = (dialect.inner_words and item.get(dialect.inner_words)) or []
    if not isinstance(inner, list) or not all(isinstance(word, dict) for word in inner):
        raise FormatError(f'{where}: "{dialect.inner_words}" is not a list of objects')
    words = [word for word in _words(inner, dialect, f"{where}, word") if not _CONTROL_TOKEN.fullmatch(word.text)]
    if _all_outside(words, whole.span):  # they are on another clock, as after a recogniser has cut out silence
        words = [replace(word, span=None) for word in words]
    return Cue(*whole.span, whole.text or _joined(words), whole.speaker, tuple(words), whole.kept)


def _all_outside(words: Sequence[Word], span: Span) -> bool:
    return not any(word.span and word.span[0] < span[1] + 1 and word.span[1] > span[0] - 1 for word in words)


def _from_words(
    document: Any,
    dialect: Dialect,
    found: Sequence[Sequence[Mapping[str, Any]]],
    segment_items: Sequence[Mapping[str, Any]],
    file: str,
) -> list[Cue]:
    channels = [_words(items, dialect, f"{file}: word") for items in found]
    segments = _words(segment_items, dialect, f"{file}: segment")
    if not any(word.span for words in channels for word in words):
        raise FormatError(f'{file}: its words need "{dialect.start}" and "{dialect.end}"')
    if dialect.channel and len(channels) == 1:
        channels = _by_channel(channels[0], dialect.channel)
    if (dialect.list_per_channel or dialect.channel) and sum(map(bool, channels)) > 1:
        cues = (cue for number, words in enumerate(channels, 1) for cue in _channel(words, number))
        return sorted(cues, key=lambda cue: cue.start)
    words = [word for words in channels for word in words]
    if not any(word.speaker for word in words):
        turns = Overlaps(Turn(*each.span, each.speaker) for each in segments if each.span and each.speaker)
        words = [_labelled(word, word.span and turns.clear_speaker(word.span)) for word in words]
    text = dialect.whole_text and (_joined(segments) or first(document, dialect.whole_text))
    return sentences(words, text if text and isinstance(text, str) else _joined(words))


def _by_channel(words: Sequence[Word], key: str) -> list[list[Word]]:
    """Punctuation names no channel, and follows its word."""
    channels: dict[str, list[Word]] = defaultdict(list)
    channel = ""
    for word in words:
        channel = str(word.kept["item"].get(key) or channel)
        channels[channel].append(word)
    return [channels[name] for name in sorted(channels)]


def _channel(words: Sequence[Word], number: int) -> Iterator[Cue]:
    """Each channel numbers its speakers afresh."""
    own = [_labelled(word, "-".join(filter(None, ["channel", str(number), word.speaker]))) for word in words]
    yield from sentences(own, _joined(own))


def _labelled(word: Word, label: str | None) -> Word:
    return replace(word, speaker=label, kept={**word.kept, "label": label})


def _words(items: Sequence[Mapping[str, Any]], dialect: Dialect, where: str) -> list[Word]:
    return [word_of(item, dialect, f"{where} {number}") for number, item in enumerate(items, 1)]


def _joined(words: Sequence[Word]) -> str:
    return joined_words([word.kept["spaced"] for word in words])


def _seconds(item: Mapping[str, Any], key: str, per_second: int, where: str) -> float | None:
    value = first(item, key)
    if value is None or value != value:  # a word that couldn't be aligned has no time, or NaN
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and 0 <= (seconds := float(value) / per_second) < MAX_HOURS * 3600:
            return seconds
    raise FormatError(f'{where}: "{key}" is {value!r:.40}, not a time from 0 to {MAX_HOURS} hours')
