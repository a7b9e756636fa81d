"""One type for every transcript: cues of text, with times and speakers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any

from voxtrace.core.spans import Span
from voxtrace.core.timeline import Turn
from voxtrace.formats.lines import composed
from voxtrace.transcripts.overlap import leader
from voxtrace.transcripts.text import spellings

Kept = Mapping[str, Any]
"""What the file held besides times, text and speakers. Only a writer of the same format looks inside."""


@dataclass(frozen=True)
class Word:
    """A word, or what one voice says in a subtitle."""

    text: str
    speaker: str | None = None
    span: Span | None = None
    kept: Kept = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Cue:
    """A subtitle, a JSON segment or a sentence. Its text is plain: no markup, and no speaker's name."""

    start: float
    end: float
    text: str
    speaker: str | None = None
    words: tuple[Word, ...] = ()
    kept: Kept = field(default_factory=dict, repr=False)
    dialogue: bool = False
    """Its `words` are what several people say in turn, with no times."""

    @property
    def timed(self) -> bool:
        return any(word.span for word in self.words)

    def pieces(self) -> tuple[Word, ...]:
        """The parts that may each have a speaker of their own: its words, or else the whole of it."""
        if self.dialogue:
            return self.words
        if self.timed or {word.speaker for word in self.words} - {None, self.speaker}:
            return _inherit(self.words, self.speaker)
        return (Word(self.text, self.speaker, (self.start, self.end)),)

    def spoken_by(self, speakers: Sequence[str | None]) -> "Cue":
        """With a speaker for each piece. The cue is whose it clearly is, or mostly, if it had a speaker before."""
        each = list(speakers) * len(self.words) if len(speakers) == 1 else speakers
        words = tuple(replace(word, speaker=speaker) for word, speaker in zip(self.words, each, strict=True))
        speaker = None if self.dialogue else leader(Counter(speakers), clearly=self.speaker is None)
        return replace(self, speaker=speaker, words=words)

    def runs(self) -> list["Cue"]:
        """The cue, cut wherever its words change speaker."""
        runs = [(speaker, tuple(words)) for speaker, words in groupby(self.pieces(), key=lambda word: word.speaker)]
        if len(runs) == 1:
            return [replace(self, speaker=runs[0][0])]
        texts = iter(spellings(self.text, [word.text for word in self.words]))
        spans = [[word.span for word in words if word.span] for _, words in runs]
        cues = []
        for index, (speaker, words) in enumerate(runs):
            # A run without times fills the gap between its neighbours.
            before = spans[index - 1][-1][1] if index and spans[index - 1] else self.start
            after = spans[index + 1][0][0] if index + 1 < len(runs) and spans[index + 1] else self.end
            own = spans[index] or [(before, after)]
            cues.append(Cue(own[0][0], own[-1][1], "".join(islice(texts, len(words))).strip(), speaker, words))
        return cues


@dataclass(frozen=True)
class Transcript:
    file: str
    format: str
    cues: tuple[Cue, ...]
    kept: Kept = field(default_factory=dict, repr=False)
    file_id: str = "audio"
    """The recording's name in RTTM and CSV."""

    @property
    def end(self) -> float:
        """When the last cue ends, in seconds."""
        return max((cue.end for cue in self.cues), default=0.0)

    def pieces(self) -> list[Word]:
        return [piece for cue in self.cues for piece in cue.pieces()]

    def spoken_by(self, speakers: Iterable[str | None]) -> "Transcript":
        """With a speaker for each piece."""
        each = iter(speakers)
        return replace(self, cues=tuple(cue.spoken_by(list(islice(each, len(cue.pieces())))) for cue in self.cues))

    def runs(self) -> list[Cue]:
        """The cues, cut so that each has one speaker at most."""
        return [run for cue in self.cues for run in cue.runs()]

    def turns(self) -> list[Turn]:
        """The speech of the speakers that the transcript names. A cue that two share, without times, is left out."""
        turns = []
        for cue in self.cues:
            runs = cue.runs()
            for run in runs:
                spans = [word.span for word in run.words if word.span and word.speaker]
                if run.speaker and (spans or len(runs) == 1):
                    start, end = (spans[0][0], spans[-1][1]) if spans else (cue.start, cue.end)
                    turns.append(Turn(start, end, run.speaker))
        return sorted(turn for turn in turns if turn.duration > 0)

    def renamed(self, names: Mapping[str, str | None]) -> "Transcript":
        """With new names for the speakers in `names`. The others keep their labels."""

        def new(speaker: str | None) -> str | None:
            return speaker and names.get(speaker, speaker)

        def rename(cue: Cue) -> Cue:
            words = tuple(replace(word, speaker=new(word.speaker)) for word in cue.words)
            return replace(cue, speaker=new(cue.speaker), words=words)

        return replace(self, cues=tuple(map(rename, self.cues)))

    def without_speakers(self) -> "Transcript":
        labels = {cue.speaker for cue in self.cues} | {word.speaker for cue in self.cues for word in cue.words}
        return self.renamed(dict.fromkeys(filter(None, labels)))


def speaker_name(label: str) -> str | None:
    """A label from a file as a name: one line, accents composed. None if it is blank, or whisper.cpp's `?`."""
    name = composed(" ".join(label.split()))
    return None if name.casefold() in ("", "?", "speaker?", "speaker ?") else name


def _inherit(words: Sequence[Word], cue_speaker: str | None) -> tuple[Word, ...]:
    """Words without a speaker take the cue's, unless they lie between two words of someone else."""
    filled: list[Word] = []
    for nameless, group in groupby(words, key=lambda word: word.speaker is None):
        run = list(group)
        if nameless:
            following = len(filled) + len(run)
            enclosed = filled and following < len(words) and filled[-1].speaker == words[following].speaker
            if speaker := filled[-1].speaker if enclosed else cue_speaker:
                run = [replace(word, speaker=speaker) for word in run]
        filled += run
    return tuple(filled)
