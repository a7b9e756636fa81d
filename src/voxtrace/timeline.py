"""Who speaks when."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Turn:
    """One voice's stretch of a recording, in seconds on the recording's own clock."""

    start: float
    end: float
    speaker: str
    known: bool = True
    """False for a voice that is not in the gallery; `speaker` is then a label such as `unknown-1`."""
    score: float | None = None
    """The score of the nearest enrolled speaker, if there is one."""

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Timeline:
    """The turns of one recording, in order of their start."""

    file: str
    duration: float
    """Where the audio ends, on the same clock: for a part of a recording, more than the part's length."""
    turns: tuple[Turn, ...]
    calibrated: bool = True
    """Whether the turns' scores are natural-log likelihood ratios, not a method's raw scores."""

    def talk_time(self) -> dict[str, float]:
        """Seconds for each speaker, the most talkative first."""
        seconds: dict[str, float] = {}
        for turn in self.turns:
            seconds[turn.speaker] = seconds.get(turn.speaker, 0.0) + turn.duration
        return dict(sorted(seconds.items(), key=lambda item: -item[1]))
