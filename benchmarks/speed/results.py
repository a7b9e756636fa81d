"""What the benchmark finds, as rows of Markdown tables."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Check:
    finding: str
    passed: bool

    def __str__(self):
        return self.finding if self.passed else f"**Failed:** {self.finding}"


def at_least(limit, value, text):
    return Check(text.format(value), bool(value >= limit))


def at_most(limit, value, text):
    return Check(text.format(value), bool(value <= limit))


@dataclass(frozen=True)
class Comparison:
    HEADER: ClassVar = ("Work", "Ours", "Against", "Theirs", "Ratio", "Floor", "Aim", "Reached", "Check")

    work: str
    ours: float
    against: str
    theirs: float
    floor: float
    aim: float
    check: Check

    def cells(self):
        """With an aim below the floor, the ratio is a cost: our time as a multiple of theirs."""
        cost = self.aim < self.floor
        ratio = self.ours / self.theirs if cost else self.theirs / self.ours
        met = sum(ratio <= limit if cost else ratio >= limit for limit in (self.floor, self.aim))
        form = "≤ {:g}" if cost else "{:g}×"
        return (
            *(self.work, _time(self.ours), self.against, _time(self.theirs)),
            f"{ratio:.2f} of its time" if cost else f"{ratio:.3g}×",
            *(form.format(self.floor), form.format(self.aim), ("**Neither**", "Floor", "Aim")[met], str(self.check)),
        )


@dataclass(frozen=True)
class Workload:
    HEADER: ClassVar = ("Input", "Job", "Command", "Peak memory", "API", "Decoding", "Check")

    input: str
    job: str
    command: float
    megabytes: float
    api: float
    decoding: float
    check: Check

    def cells(self):
        share = f"{self.decoding / self.command:.0%}" if self.decoding else "none"
        times = _time(self.command), f"{self.megabytes:.0f} MB", _time(self.api)
        return self.input, f"`{self.job}`", *times, share, str(self.check)


def line(cells):
    return f"| {' | '.join(cells)} |"


def head(header):
    return f"{line(header)}\n{line(['---'] * len(header))}"


def _time(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
