"""Getting the networks that are known by name, and doing without those that can't be had."""

import hashlib
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from voxtrace.core.errors import StoreError, UsageError, VoxtraceError, VoxtraceWarning
from voxtrace.models import tuned
from voxtrace.runtime import failures
from voxtrace.runtime.downloads import download
from voxtrace.runtime.presets import CAMPPLUS, SEGMENTATION, Preset
from voxtrace.runtime.sessions import onnx_runtime
from voxtrace.store.networks import constants_for, read_network

DEFAULTS = (SEGMENTATION, CAMPPLUS)
SETTING = "VOXTRACE_NETWORKS"
_ALLOWED = {"on": DEFAULTS, "segmentation": (SEGMENTATION,), "off": ()}
_warned_of: set[tuple[Preset, str]] = set()


class Copy(NamedTuple):
    path: Path
    graph: bytes


def allowed() -> Sequence[Preset]:
    """The networks that may serve as defaults."""
    if (setting := os.environ.get(SETTING) or "on").lower() not in _ALLOWED:
        raise UsageError(f"{SETTING} must be on, off or segmentation, not {setting!r}")
    return _ALLOWED[setting.lower()]


def defaults(*presets: Preset) -> dict[Preset, Copy]:
    """Those that are here or can be fetched. One warning tells of the rest."""
    copies, errors = obtain([preset for preset in presets if preset in allowed()])
    _warn(errors)
    return copies


def obtain(
    presets: Sequence[Preset], *, insist: bool = False
) -> tuple[dict[Preset, Copy], dict[Preset, VoxtraceError]]:
    """Find or fetch each. `insist` tries patiently, despite an earlier failure or a damaged copy."""
    found = {preset: look_for(preset) for preset in presets}
    due = [preset for preset in presets if found[preset] is None or (insist and isinstance(found[preset], StoreError))]
    failed = download(due, check_whole, patient=insist)
    found |= {preset: failed.get(preset) or look_for(preset) for preset in due}
    return (
        {preset: copy for preset, copy in found.items() if isinstance(copy, Copy)},
        {preset: error for preset, error in found.items() if isinstance(error, VoxtraceError)},
    )


def named(preset: Preset) -> Copy:
    """A network that was asked for: it is fetched whatever failed before, and need not be the one that was measured."""
    found = look_for(preset, check_whole)
    if found is None or isinstance(found, StoreError):
        found = download([preset], check_whole).get(preset) or look_for(preset, check_whole)
    if isinstance(found, UsageError):
        raise UsageError(f"{preset.name}: {found}")
    if not isinstance(found, Copy):
        raise StoreError(
            f"{preset.name}: can't download {preset.file} from {preset.repository}: {found}", "download_failed"
        )
    return found


def check_whole(preset: Preset, graph: bytes) -> None:
    if preset.sha256 is None:
        tuned.encoder(graph)
    elif hashlib.sha256(graph).hexdigest() != preset.sha256:
        raise StoreError("it fails its checksum")


def check_measured(preset: Preset, graph: bytes) -> None:
    """A default must be the very network that the shipped settings were chosen for."""
    if preset.sha256 is not None:
        check_whole(preset, graph)
    elif constants_for(tuned.encoder(graph)) is None:
        raise StoreError(f"its fingerprint is not that of the {preset.title} that voxtrace is calibrated for")


def look_for(preset: Preset, check: Callable[[Preset, bytes], None] = check_measured) -> Copy | VoxtraceError | None:
    """A copy that passes `check`, or why there is none, or None if a download is due. It makes no connection.

    A `UsageError` says what to install, and no download would help.
    """
    try:
        require_runtime()
    except UsageError as error:
        return error
    faults = []
    for path in preset.copies():
        try:
            graph = read_network(path)
        except StoreError as error:
            faults.append(error)
            continue
        try:
            check(preset, graph or b"")
            return Copy(path, graph or b"")
        except UsageError as error:
            return error
        except StoreError as error:
            faults.append(StoreError(f"{path}: {error}"))
    if faults:
        return faults[0]
    return StoreError(cause) if (cause := failures.recall(preset)) else None


def require_runtime() -> None:
    try:
        onnx_runtime()
    except UsageError as error:
        raise UsageError("ONNX Runtime is missing: pip install onnxruntime onnx") from error


def listed(errors: dict[Preset, VoxtraceError]) -> str:
    """Which networks can't be had, and why."""
    causes = "; ".join(dict.fromkeys(map(str, errors.values())))
    return f"{' and '.join(preset.title for preset in errors)} can't be had ({causes})"


def _warn(errors: dict[Preset, VoxtraceError]) -> None:
    """Once in a process, however many models it opens."""
    if news := {preset: error for preset, error in errors.items() if (preset, str(error)) not in _warned_of}:
        _warned_of.update((preset, str(error)) for preset, error in news.items())
        counterparts = "counterparts serve" if len(news) > 1 else "counterpart serves"
        message = f"{listed(news)}, so the less accurate bundled {counterparts}"
        fetchable = any(isinstance(error, StoreError) for error in news.values())
        warnings.warn(VoxtraceWarning(message, "networks_missing" if fetchable else None), stacklevel=1)
