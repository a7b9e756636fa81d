"""The people of the archive: finding, correcting and hearing them. `who` is a lasting id or a name."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Form, Header, Response
from pydantic import BaseModel

import voxtrace
from voxtrace.api import serialise
from voxtrace.core.errors import no_such
from voxtrace.core.files import scratch_folder
from voxtrace.server import schemas
from voxtrace.server.answers import Json
from voxtrace.server.jobs import Job
from voxtrace.server.routes.jobs import accepted
from voxtrace.server.routes.recognition import MULTIPART, Part
from voxtrace.server.schemas import Count, Id, Seconds, answers, sends
from voxtrace.server.service import Served, Service
from voxtrace.server.transfers import Download, sound, text_file

router = APIRouter()

Field = Annotated[str, Body(embed=True)]


class Naming(BaseModel):
    name: str
    enroll: bool = True


class Span(BaseModel):
    recording: str
    start: Seconds
    end: Seconds
    instead_of: str | None = None


class Extraction(BaseModel):
    recording: str | None = None
    format: Literal["wav", "flac"] = "wav"
    clips: bool = False
    overlap: bool = False


class Likeness(Part):
    top: Count | None = None


@router.get("/voices", **answers(list[voxtrace.Person]))
def list_people(service: Served, recording: str | None = None) -> Json:
    """Everyone, the most talkative first; or those in one recording."""
    file = None if recording is None else service.archive.recording(recording)
    return Json(list(map(serialise.person, service.archive.voices.people(file))) if service.archive.exists else [])


@router.get("/suggestions", **answers(list[voxtrace.Suggestion]))
def suggest(service: Served, who: str | None = None, top: Count = 20) -> Json:
    """People who were not linked but may be one, the likeliest first."""
    return Json(list(map(serialise.suggestion, service.archive.voices.suggestions(who, top))))


@router.get("/talk-times", **sends("text/plain"))
def talk_times(service: Served, who: str | None = None, format: Literal["json", "csv"] = "json") -> Response:
    """A row for each person and recording."""
    rows = service.archive.voices.talk_times(who)
    if format == "csv":
        return text_file("talk-times.csv", voxtrace.format_talk_times(rows))
    return Json(list(map(serialise.talk_time, rows)))


@router.post("/voices/{who:path}/name", **answers(schemas.Correction))
def name(service: Served, who: str, naming: Naming) -> Json:
    """Name or rename someone, and enrol them from their cleanest speech. People who are given one name are one."""
    return _corrected(service.archive.voices.name(who, naming.name, enroll=naming.enroll))


@router.post("/voices/{who:path}/merge", **answers(schemas.Correction))
def merge(service: Served, who: str, other: Field) -> Json:
    """Say that two people are one. The id is `who`'s."""
    return _corrected(service.archive.voices.merge(who, other))


@router.post("/voices/{who:path}/detach", **answers(schemas.Correction))
def detach(service: Served, who: str, recording: Field) -> Json:
    """Say that someone is not in a recording. What was theirs there goes to a new person."""
    return _corrected(service.archive.voices.detach(who, service.archive.recording(recording)))


@router.post("/voices/{who:path}/assign", **answers(schemas.Correction))
def assign(service: Served, who: str, span: Span) -> Json:
    """Give a span to someone alone, or only what `instead_of` says in it. A new name makes a new person."""
    file = service.archive.recording(span.recording)
    return _corrected(service.archive.voices.assign(who, file, span.start, span.end, instead_of=span.instead_of))


@router.post("/voices/{who:path}/extract", **answers(schemas.Job, 202))
def extract(service: Served, who: str, asked: Extraction) -> Json:
    """Cut out someone's speech. The job's result is one audio file, or with `clips` a ZIP file of turns."""
    label = service.archive.voices.person(who).label
    only = None if asked.recording is None else service.archive.recording(asked.recording)

    def work() -> Download:
        timelines = service.archive.voices.timelines(who)
        timelines = [each for each in timelines if only is None or each.file in only.files]
        with scratch_folder(Path(tempfile.gettempdir(), "extract")) as folder:
            output = folder / ("clips" if asked.clips else f"speech.{asked.format}")
            voxtrace.extract(
                output, label, timelines, clips=asked.clips, overlap=asked.overlap, workers=service.workers
            )
            made = Path(shutil.make_archive(str(output), "zip", output)) if asked.clips else output
            return Download.of(f"{label}{made.suffix}", made)

    return accepted(service.analysing.submit(Job("extract", label, work)))


@router.get("/voices/{who:path}/search", **answers(list[schemas.Hit]))
def search_person(service: Served, who: str, top: Count | None = None) -> Json:
    """Where a voice like their sample is heard. They need not be enrolled."""
    return _hits(service, service.archive.search_person(who, top=top))


@router.get("/voices/{who:path}/audio", response_class=Response, **sends("audio/wav"))
def hear_person(service: Served, who: str, recording: str, range: Annotated[str | None, Header()] = None) -> Response:
    """Their sample in one recording."""
    file, voice = service.archive.recording(recording), service.archive.voices.person(who).voice
    samples = {each.voice: each.sample for each in service.archive.voices.people(file)}
    if not (sample := samples.get(voice)):
        raise no_such("person in this recording", who, [])
    return sound(service.archive.playback(file, sample.start, sample.end), range)


@router.get("/voices/{who:path}", **answers(voxtrace.Person))
def get_person(service: Served, who: str) -> Json:
    """One person."""
    return Json(serialise.person(service.archive.voices.person(who)))


@router.delete("/voices/{who:path}", **answers(list[voxtrace.Person]))
def forget(service: Served, who: str) -> Json:
    """Erase someone's voiceprints and name from the archive, for good. The gallery is separate."""
    return Json(list(map(serialise.person, service.archive.voices.forget(who))))


@router.get("/corrections", **answers(list[schemas.Correction]))
def list_corrections(service: Served) -> Json:
    """Those that can be undone, the latest first."""
    return Json(list(map(serialise.correction, service.archive.voices.corrections())) if service.archive.exists else [])


@router.delete("/corrections/{id}", **answers(schemas.Correction))
def undo(service: Served, id: Id) -> Json:
    """Take back a correction. Undoing a name withdraws the clips that it enrolled."""
    return _corrected(service.archive.voices.undo(id))


@router.get("/search", **answers(list[schemas.Hit]))
def search(service: Served, name: str, top: Count | None = None) -> Json:
    """Where an enrolled speaker is heard, best first: the hits that are believed, or the `top` best of all."""
    return _hits(service, service.archive.search(name, top=top))


@router.post("/search", **answers(list[schemas.Hit]))
def search_like(service: Served, form: Annotated[Likeness, Form(media_type=MULTIPART)]) -> Json:
    """The same, for the person who speaks most in a clip."""
    with service.core:
        return _hits(service, service.archive.search_like(form.recording(), top=form.top))


def _corrected(correction: voxtrace.Correction) -> Json:
    return Json(serialise.correction(correction))


def _hits(service: Service, hits: list[voxtrace.Hit]) -> Json:
    ids = {file: each.id for each in service.archive.recordings() for file in each.files}
    calibrated = service.archive.calibrated
    return Json([serialise.hit(hit, calibrated) | {"recording": ids.get(hit.file)} for hit in hits])
