"""`voxtrace voices`"""

from typing import TYPE_CHECKING, Annotated

import typer

import voxtrace
from voxtrace.api import serialise
from voxtrace.cli import console
from voxtrace.cli.archive import ArchivePath
from voxtrace.cli.console import counted
from voxtrace.cli.options import Fast, GalleryPath, Json, argument, option, seconds, workers
from voxtrace.cli.paths import check_output
from voxtrace.core.errors import UsageError
from voxtrace.core.files import replacing
from voxtrace.formats.clock import clock

if TYPE_CHECKING:
    from voxtrace import Archive, Correction, Person

app = typer.Typer(help="See who is in an archive, name them, and correct mistakes.")

Who = Annotated[str, argument("An id, such as voice-12, or a name.", "WHO")]
Someone = Annotated[str | None, argument("Only this person.", "WHO")]
File = Annotated[str, argument("A recording in the archive.", "AUDIO")]


def _archive(path: str, gallery: str | None, fast: bool) -> "Archive":
    return voxtrace.Archive(path, gallery=gallery, fast=fast, workers=workers(None))


@app.command("list")
def list_people(
    archive: ArchivePath,
    file: Annotated[str | None, option("Only those in this recording.", "AUDIO")] = None,
    top: Annotated[int | None, option("Only the N who speak most.", "N", min=1)] = None,
    gallery: GalleryPath = None,
    fast: Fast = False,
    as_json: Json = False,
) -> None:
    """List the people, the most talkative first."""
    if not (people := _archive(archive, gallery, fast).voices.people(file, top)):
        console.note(f"nobody is heard in {file or archive}")
    if as_json:
        for person in people:
            console.say_json(serialise.person(person))
    elif people:
        rows = [
            (each.voice, each.speaker or "-", f"{each.seconds / 60:.1f}", f"{each.files:,}", _sample(each))
            for each in people
        ]
        console.say_table([("voice", "speaker", "minutes", "files", "sample"), *rows], right=(2, 3))


@app.command()
def suggest(
    archive: ArchivePath,
    who: Someone = None,
    top: Annotated[int, option("How many pairs. Default: 20.", "N")] = 20,
    gallery: GalleryPath = None,
    fast: Fast = False,
    as_json: Json = False,
) -> None:
    """List people who may be the same, to listen to and merge."""
    if not (found := _archive(archive, gallery, fast).voices.suggestions(who, top)):
        console.note("there is nothing to suggest")
    if as_json:
        for suggestion in found:
            console.say_json(serialise.suggestion(suggestion))
    elif found:
        rows = [("llr ", "voice", "speaker", "sample")]
        for each in found:
            llr = f"{each.llr:.1f}{' ' if each.believed else '?'}"
            for mark, person in ((llr, each.first), ("", each.second)):
                rows.append((mark, person.voice, person.speaker or "-", _sample(person)))
        console.say_table(rows, right=(0,))


@app.command("name")
def name_person(
    who: Who,
    name: Annotated[str, argument("Their name.", "NAME")],
    archive: ArchivePath,
    no_enroll: Annotated[bool, option("Name them in the archive alone.", None, "--no-enroll")] = False,
    gallery: GalleryPath = None,
    fast: Fast = False,
    as_json: Json = False,
) -> None:
    """Name someone, and enrol them from their cleanest speech."""
    _say(done := _archive(archive, gallery, fast).voices.name(who, name, enroll=not no_enroll), as_json)
    clips = [clip for clip in voxtrace.Gallery(gallery).clips() if clip.speaker == done.speaker]
    if clips and not (as_json or no_enroll):
        speech = sum(clip.seconds for clip in clips)
        console.say(f"The gallery has {speech:.0f} s of their speech, in {counted(len(clips), 'clip')}.")


@app.command()
def merge(
    archive: ArchivePath,
    who: Annotated[str | None, argument("An id or a name.", "WHO")] = None,
    other: Annotated[str | None, argument("Who is the same person, and takes WHO's id.", "OTHER")] = None,
    believed: Annotated[bool, option("Merge every pair that `voices suggest` believes.", None, "--believed")] = False,
    gallery: GalleryPath = None,
    fast: Fast = False,
    as_json: Json = False,
) -> None:
    """Say that two people are one."""
    voices = _archive(archive, gallery, fast).voices
    if believed and who is None:
        if not (corrections := voices.merge_believed()):
            console.note("no suggestion is believed")
    elif not believed and who is not None and other is not None:
        corrections = [voices.merge(who, other)]
    else:
        raise UsageError("give either two people or --believed")
    for correction in corrections:
        _say(correction, as_json)


@app.command()
def detach(
    who: Who, audio: File, archive: ArchivePath, gallery: GalleryPath = None, fast: Fast = False, as_json: Json = False
) -> None:
    """Say that someone is not in a recording."""
    _say(_archive(archive, gallery, fast).voices.detach(who, audio), as_json)


@app.command()
def assign(
    who: Annotated[str, argument("An id or a name. A new name makes a new person.", "WHO")],
    audio: File,
    archive: ArchivePath,
    start: Annotated[float, option("From here: 83.5 or 1:23.5.", "TIME", parser=seconds)],
    end: Annotated[float, option("To here.", "TIME", parser=seconds)],
    instead_of: Annotated[str | None, option("Only what this person says in the span.", "OTHER")] = None,
    gallery: GalleryPath = None,
    fast: Fast = False,
    as_json: Json = False,
) -> None:
    """Give a span of a recording to someone."""
    _say(_archive(archive, gallery, fast).voices.assign(who, audio, start, end, instead_of=instead_of), as_json)


@app.command()
def history(archive: ArchivePath, gallery: GalleryPath = None, fast: Fast = False, as_json: Json = False) -> None:
    """List the corrections that can be undone, the latest first."""
    if not (corrections := _archive(archive, gallery, fast).voices.corrections()):
        console.note("there are no corrections")
    for correction in corrections:
        _say(correction, as_json, f"{correction.id:4}  ")


@app.command()
def undo(
    archive: ArchivePath,
    number: Annotated[int | None, argument("As `voices history` shows it. Default: the latest.", "NUMBER")] = None,
    gallery: GalleryPath = None,
    fast: Fast = False,
    as_json: Json = False,
) -> None:
    """Take a correction back."""
    _say(_archive(archive, gallery, fast).voices.undo(number), as_json, "Undone: ")


@app.command()
def forget(
    who: Who, archive: ArchivePath, gallery: GalleryPath = None, fast: Fast = False, as_json: Json = False
) -> None:
    """Erase someone's voiceprints and name from the archive. This can't be undone."""
    people = _archive(archive, gallery, fast).voices.forget(who)
    for person in people:
        if as_json:
            console.say_json(serialise.person(person))
        else:
            name = f" ({person.speaker})" if person.speaker else ""
            console.say(f"Erased {person.voice}{name} from {counted(person.files, 'recording')}.")
    for speaker in sorted({person.label for person in people} & set(voxtrace.Gallery(gallery).names())):
        console.note(f"{speaker} is still enrolled: the gallery is separate, and `voxtrace speakers remove` erases it")


@app.command("talk-time")
def talk_time(
    archive: ArchivePath,
    who: Someone = None,
    output: Annotated[str | None, option("Write here.", "FILE.csv", "--output", "-o")] = None,
    gallery: GalleryPath = None,
    fast: Fast = False,
    as_json: Json = False,
) -> None:
    """Print how long each person speaks in each file, as CSV."""
    from voxtrace.archive.people import TALK_TIME_HEADINGS
    from voxtrace.formats.csv import csv_kind

    if output is not None and as_json:
        raise UsageError("--output writes CSV, so not with --json")
    check_output(output, [gallery], kind=csv_kind("a table of talk times", TALK_TIME_HEADINGS))
    rows = _archive(archive, gallery, fast).voices.talk_times(who)
    if as_json:
        for row in rows:
            console.say_json(serialise.talk_time(row))
    elif output is None:
        print(console.for_stdout(voxtrace.format_talk_times(rows)), end="")
    else:
        with replacing(output, private=False) as scratch:
            scratch.write_text(voxtrace.format_talk_times(rows), "utf-8", "backslashreplace")


@app.command()
def summary(archive: ArchivePath, gallery: GalleryPath = None, fast: Fast = False, as_json: Json = False) -> None:
    """Say what the archive holds."""
    held = _archive(archive, gallery, fast).summary()
    if as_json:
        console.say_json(serialise.summary(held, archive))
        return
    copies = f", of {counted(held.recordings, 'recording')}" * (held.recordings != held.files)
    console.say_table(
        [
            ("files", f"{held.files:,}{copies}"),
            ("hours", f"{held.seconds / 3600:,.2f}"),
            ("people", f"{held.people:,}, of whom {held.named:,} named"),
            ("model", held.model),
            ("pipelines", ", ".join(f"{name} for {count:,}" for name, count in held.pipelines.items()) or "-"),
            ("failures", f"{len(held.failures):,}"),
            *(("", str(failure.error)) for failure in held.failures),
        ]
    )


def _sample(person: "Person") -> str:
    sample = person.sample
    return f"{clock(sample.start)}-{clock(sample.end)} {sample.file}" if sample else "-"


def _say(correction: "Correction", as_json: bool, prefix: str = "") -> None:
    if as_json:
        console.say_json(serialise.correction(correction))
    else:
        console.say(f"{prefix}{correction}.")
