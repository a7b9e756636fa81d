"""Fitting the tracker's sketches: a small mixture, and the axes that best separate voices in one second."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np

from voxtrace.arrays import Floats
from voxtrace.features.cepstra import FrontEnd
from voxtrace.features.speech import Speech
from voxtrace.gmm.mixture import Mixture
from voxtrace.spaces.sketch import CELL_SECONDS, Sketcher, cell_sums, in_cells
from voxtrace.training.background import fit_background
from voxtrace.training.channels import Channel, at_speed
from voxtrace.training.corpus import Excerpt
from voxtrace.training.standard.augmented import varied
from voxtrace.training.workspace import Workspace
from voxtrace.workers import Workers

_FRONT_END = FrontEnd(28, 1, derived=(8,), high=7600, mean_share=0, normalise_variance=False, scale="broad")
_COMPONENTS = 32
_AXES = 64
_CELLS_PER_SECOND = round(1 / CELL_SECONDS)
_SPEAKERS_PER_TASK = 24
_TELEPHONE_SHARE = 0.15
_SHRINKAGE = 0.05


def fit_sketcher(
    speakers: Sequence[Sequence[Excerpt]], speeds: Sequence[float], workspace: Workspace, workers: Workers, seed: int
) -> Sketcher:
    tasks = [(at, speakers[at : at + _SPEAKERS_PER_TASK]) for at in range(0, len(speakers), _SPEAKERS_PER_TASK)]
    saved = list(workers.map(partial(_save_takes, speeds, workspace, seed), tasks, "Preparing sketches"))
    background = fit_background([files[0] for files in saved], _COMPONENTS, 8, seed, workspace, workers, "sketch")
    within, between = reduce(add, workers.map(partial(_scatters, background), saved, "Fitting sketches"))
    # The last entry of each vector is 1, so the last row of a scatter holds the count and the sum.
    mean = between[-1, :-1] / between[-1, -1]
    between, within = between[:-1, :-1] / between[-1, -1] - np.outer(mean, mean), within[:-1, :-1] / within[-1, -1]
    within += np.diag(_SHRINKAGE * within.diagonal() + 1e-8)
    whiten = np.linalg.inv(np.linalg.cholesky(within)).T
    spread, axes = np.linalg.eigh(whiten.T @ between @ whiten)
    projection = whiten @ axes[:, ::-1][:, :_AXES]
    return Sketcher(
        _FRONT_END, background, projection.astype(np.float32), np.maximum(spread[::-1][:_AXES], 1e-3).astype(np.float32)
    )


def _save_takes(
    speeds: Sequence[float], workspace: Workspace, seed: int, task: tuple[int, Sequence[Sequence[Excerpt]]]
) -> tuple[Path, ...]:
    """Files of a sample of the frames, of the whole seconds of all takes, and of each take's length and kind."""
    number, speakers = task
    takes = list(_takes(speakers, speeds, np.random.default_rng([seed, number])))
    seconds = np.concatenate([cells for cells, _ in takes], dtype=np.float16)
    arrays = (
        seconds.reshape(-1, seconds.shape[-1])[::23],
        seconds,
        np.array([(len(cells), real) for cells, real in takes]),
    )
    return tuple(workspace.save(f"sketch/{number}-{index}", array) for index, array in enumerate(arrays))


def _takes(
    speakers: Sequence[Sequence[Excerpt]], speeds: Sequence[float], rng: np.random.Generator
) -> Iterator[tuple[Floats, bool]]:
    """(seconds, frames, D) of one voice in one channel, and whether that channel is the real one."""
    for samples in (excerpt.samples() for excerpts in speakers for excerpt in varied(excerpts, 2)):
        for clean in (at_speed(samples, speed) for speed in speeds):
            channel = (Channel.telephone_line if rng.random() < _TELEPHONE_SHARE else Channel.random)(rng)
            for version in (clean, channel(clean)):
                if (speech := Speech.of(version)).seconds >= 2:
                    cells = in_cells(_FRONT_END(speech))
                    whole = len(cells) // _CELLS_PER_SECOND
                    yield cells[: whole * _CELLS_PER_SECOND].reshape(whole, -1, cells.shape[-1]), version is clean


def _scatters(background: Mixture, files: Sequence[Path]) -> Floats:
    """Of seconds about their take's mean, and of the means of real takes: simulated channels aren't voices."""
    seconds, (lengths, real) = np.load(files[1]), np.load(files[2]).T
    takes = [cell_sums(take.astype(np.float32), background) for take in np.split(seconds, np.cumsum(lengths)[:-1])]
    residuals = np.concatenate([(take - take.mean(0)) * (1 - 1 / len(take)) ** -0.5 for take in takes])
    means = np.array([take.mean(0) for take in takes])[real == 1]
    padded = [np.pad(rows, [(0, 0), (0, 1)], constant_values=1) for rows in (residuals, means)]
    return np.array([rows.T @ rows for rows in padded], np.float64)
