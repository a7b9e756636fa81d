"""`voxtrace speakers`"""

import os
from typing import Annotated

import typer

import voxtrace
from voxtrace.api import serialise
from voxtrace.cli import console
from voxtrace.cli.console import counted
from voxtrace.cli.options import (
    Fast,
    GalleryPath,
    Jobs,
    Json,
    ModelPath,
    Speakers,
    argument,
    option,
    speaker_list,
    workers,
)

app = typer.Typer(help="Look after the gallery.")

Name = Annotated[str, argument("An enrolled speaker.", "NAME")]


@app.command("list")
def list_speakers(
    name: Annotated[str | None, argument("List this speaker's clips.", "NAME")] = None,
    gallery: GalleryPath = None,
    as_json: Json = False,
) -> None:
    """List the speakers, or one speaker's clips."""
    source = voxtrace.Gallery(gallery)
    if gallery is not None:
        source.require()
    if name is None:
        speakers = source.speakers()
    else:
        clips = source.clips(name)
        speakers = [voxtrace.Speaker(clips[0].speaker, tuple(clips))]
    if not speakers:
        console.note(f"nobody is enrolled in {os.fspath(source)}")
    for speaker in speakers:
        if as_json:
            console.say_json(serialise.speaker(speaker))
            continue
        console.say(f"{speaker.seconds:6.1f} s  {counted(len(speaker.clips), 'clip'):<9}  {speaker.name}")
        if name is not None:
            for clip in speaker.clips:
                console.say(f"{clip.seconds:6.1f} s  clip {clip.id:<4}  {clip.source}")


@app.command()
def rename(
    name: Name, new_name: Annotated[str, argument("Their new name.", "NEW")], gallery: GalleryPath = None
) -> None:
    """Give a speaker another name."""
    voxtrace.Gallery(gallery).rename(name, new_name)
    console.say(f"{name} is now {new_name}.")


@app.command()
def merge(
    name: Name,
    other: Annotated[str, argument("The same person under another name, which goes.", "OTHER")],
    gallery: GalleryPath = None,
) -> None:
    """Make two speakers one."""
    voxtrace.Gallery(gallery).merge(name, other)
    console.say(f"{name} now has the clips of {other}.")


@app.command()
def move(
    name: Name,
    to: Annotated[str, argument("Whose it really is: an enrolled speaker or a new one.", "TO")],
    clip: Annotated[int, option("The clip, as `speakers list NAME` numbers it.", "ID")],
    gallery: GalleryPath = None,
) -> None:
    """Give one clip to another speaker."""
    voxtrace.Gallery(gallery).move(name, clip, to)
    console.say(f"Moved clip {clip} from {name} to {to}.")


@app.command()
def remove(
    name: Name,
    clip: Annotated[int | None, option("Only this clip, as `speakers list NAME` numbers it.", "ID")] = None,
    gallery: GalleryPath = None,
) -> None:
    """Erase a speaker's speech and voiceprints, or one clip."""
    voxtrace.Gallery(gallery).remove(name, clip)
    console.say(f"Erased {name}." if clip is None else f"Erased clip {clip} of {name}.")
    if clip is None:
        console.note("archives are separate: `voxtrace voices forget` erases someone from one")


@app.command()
def export(
    file: Annotated[str, argument("A new file.", "FILE")],
    speakers: Speakers = None,
    compact: Annotated[bool, option("Write only 512-byte voiceprints, as lines of JSON.", None, "--compact")] = False,
    gallery: GalleryPath = None,
    fast: Fast = False,
) -> None:
    """Copy speakers, with their speech, to a new gallery."""
    source = voxtrace.Gallery(gallery)
    chosen = speaker_list(speakers, source)
    names = voxtrace.export_compact(file, source, chosen, fast=fast) if compact else source.export(file, chosen)
    console.say(f"Exported {counted(len(names), 'speaker')} to {file}.")


@app.command("import")
def import_speakers(
    file: Annotated[str, argument("Another gallery.", "FILE")],
    gallery: GalleryPath = None,
    model: ModelPath = None,
    fast: Fast = False,
    jobs: Jobs = None,
) -> None:
    """Add the speakers of another gallery. Those of the same name are merged."""
    for name, added in voxtrace.Gallery(gallery, model, fast=fast, workers=workers(jobs)).import_from(file).items():
        console.say(f"{name}: added {counted(added, 'clip')}.")


@app.command("use-model")
def use_model(
    model: Annotated[str, argument("A model or ONNX file, campplus, resnet34, `bundled` or `default`.", "MODEL")],
    gallery: GalleryPath = None,
    fast: Fast = False,
    jobs: Jobs = None,
) -> None:
    """Make the voiceprints anew with another model, and use it from now on."""
    voxtrace.Gallery(gallery, fast=fast, workers=workers(jobs)).use_model(None if model == "default" else model)
    console.say(f"The gallery's model is now {model}.")
