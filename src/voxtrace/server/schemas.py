"""What the OpenAPI description says of requests and answers. `api.serialise` makes the answers themselves.

Where an answer is a result of the Python API as it is, that class describes it.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

import voxtrace
from voxtrace.core.reasons import Reason
from voxtrace.gallery.dominant import OtherVoices
from voxtrace.server.jobs import State

Seconds = Annotated[float, Field(ge=0, le=1e7, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1, le=10_000)]
Id = Annotated[int, Field(ge=0, le=2**53)]
TranscriptFormat = Literal["json", "jsonl", "csv", "srt", "vtt", "rttm", "txt", "md"]


def answers(shape: Any, status: int = 200) -> dict[str, Any]:
    """The arguments of a route that answers with this JSON."""
    return {"status_code": status, "responses": {status: {"model": shape}}}


def sends(media_type: str) -> dict[str, Any]:
    """The arguments of a route that may answer with something other than JSON."""
    return {
        "responses": {
            status: {"content": {media_type: {}}} for status in ((200, 206) if media_type == "audio/wav" else (200,))
        }
    }


class Problem(TypedDict):
    error: str
    code: str | None


class Scored(TypedDict):
    """`llr` is a natural-log likelihood ratio. A model that is not calibrated gives a raw `score` instead."""

    llr: NotRequired[float | None]
    score: NotRequired[float | None]


class Candidate(Scored):
    speaker: str


class Identification(Scored):
    file: str
    speaker: str | None
    candidates: list[Candidate]
    reason: str | None
    reason_code: Reason | None
    voices: int


class Verdict(Scored):
    accepted: bool | None
    reason: str | None
    reason_code: Reason | None
    voices: int


class Verification(Verdict):
    file: str
    speaker: str


class Comparison(Verdict):
    files: list[str]


class Enrolment(TypedDict):
    speaker: str
    added: float
    seconds: float
    repeated: list[str]
    unused: list[str]
    left_out: list[OtherVoices]
    resembles: str | None
    more_would_help: bool


class Clip(TypedDict):
    id: int
    seconds: float
    source: str


class Speaker(TypedDict):
    speaker: str
    seconds: float
    clips: list[Clip]


class Turn(Scored):
    file: str
    start: float
    end: float
    speaker: str
    known: bool
    candidate: NotRequired[str | None]


class Hit(Scored):
    file: str
    recording: str | None
    start: float
    end: float
    believed: bool
    turns: list[tuple[float, float]]


class Recording(TypedDict):
    id: str
    file: str
    files: list[str]
    seconds: float
    uploaded: bool


class Cue(TypedDict):
    start: float
    end: float
    text: str
    speaker: str | None


class OpenRecording(Recording):
    turns: list[Turn]
    people: list[voxtrace.Person]
    cues: list[Cue] | None
    transcript_error: str | None


class Correction(TypedDict):
    id: int
    kind: str
    voice: str
    other: str | None
    speaker: str | None
    file: str | None
    start: float | None
    end: float | None
    text: str


class Failure(TypedDict):
    file: str
    error: str


@dataclass(frozen=True)
class Summary(voxtrace.Summary):
    archive: str
    failures: list[Failure]  # type: ignore[assignment]


class Job(TypedDict):
    id: str
    kind: str
    subject: str
    state: State
    task: str | None
    fraction: float | None
    cancelling: bool
    error: str | None
    code: str | None
    warnings: list[str]


class Status(TypedDict):
    version: str
    revision: str
    key: str
    most_bytes: int
    jobs: list[Job]
