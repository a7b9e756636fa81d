"""The files that a command reads and writes."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from voxtrace.cli.console import Failures
from voxtrace.errors import AudioError, StoreError, UsageError
from voxtrace.files import PathLike


def walked(paths: Sequence[str], failures: Failures | None = None) -> list[str]:
    """The paths as given, with each folder replaced by the audio files in it. With no `failures`, a fault is raised."""
    from voxtrace.audio import audio_files

    def fail(folder: str, error: AudioError) -> None:
        if failures is None:
            raise error
        failures.report(folder, error)

    files = []
    for path in paths:
        if path == "-" or not os.path.isdir(path):  # noqa: PTH112 (never raises)
            files.append(path)
            continue
        errors: list[AudioError] = []
        files += (found := list(map(str, audio_files(path, errors.append))))
        for error in errors or ([] if found else [AudioError(f"{path}: the folder holds no audio files")]):
            fail(path, error)
    return files


def check_output(output: str | None, inputs: Iterable[PathLike | None], hint: str = "choose another name") -> None:
    """Refuse, before the work starts, an output that can't be written or that would take the place of an input."""
    if output is None:
        return
    if not output:
        raise UsageError("the output file's name is empty")
    if os.path.abspath(output).startswith(("/dev/std", "/dev/fd/")):  # noqa: PTH100 (links must not be followed)
        raise UsageError(f"{output}: can't write: it is a stream, not a file")
    target = Path(os.path.realpath(output))
    if target.exists() and not target.is_file():
        raise StoreError(f"{output}: can't write: it is {'a folder' if target.is_dir() else 'not an ordinary file'}")
    if not target.parent.is_dir():
        raise StoreError(f"{output}: can't write: its folder doesn't exist")
    for path in filter(None, inputs):
        if target == Path(os.path.realpath(path)) or (
            target.exists() and Path(path).exists() and target.samefile(path)
        ):
            raise UsageError(f"{output}: writing it would overwrite {os.fspath(path)}, which this command uses; {hint}")
    if is_recording(output):  # as in `--output *.wav`
        raise UsageError(f"{output}: writing it would overwrite a recording; choose another name")


def is_recording(path: str) -> bool:
    from voxtrace.audio.folders import SUFFIXES

    return Path(path).suffix.lower() in SUFFIXES and os.path.isfile(path)  # noqa: PTH113 (never raises)
