"""What the routes work with. It is made once, so the model is loaded once."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request

from voxtrace import Archive, AudioError, Gallery, Recognizer, Workers
from voxtrace.api import serialise
from voxtrace.archive.catalogue import CATALOGUE
from voxtrace.core.files import PathLike, stamp
from voxtrace.runtime.workers import Progress
from voxtrace.server import notices
from voxtrace.server.jobs import Job, Lane, progress


class Service:
    """With no `archive`, it is a folder beside the gallery. Neither need exist yet.

    Voiceprints that the gallery lacks, as after a change of model, are made first. `starting` is told how far that is.
    """

    def __init__(
        self,
        gallery: PathLike | None = None,
        archive: PathLike | None = None,
        *,
        model: PathLike | None = None,
        fast: bool = False,
        jobs: int | None = None,
        starting: Progress | None = None,
    ) -> None:
        self.workers = workers = Workers(jobs, progress)
        self.gallery = Gallery(gallery, model, fast=fast, workers=workers)
        beside = Path(self.gallery).with_name(f"{Path(self.gallery).stem}-archive")
        self.folder = os.fspath(beside if archive is None else archive)
        self.archive = Archive(self.folder, model, gallery=self.gallery, fast=fast, workers=workers)
        if self.archive.exists:
            self.archive.model.require_system()  # a damaged archive, or one of another model, fails here
        self.recognizer = Recognizer(self.gallery, model=model, fast=fast, workers=Workers(jobs, starting))
        self.recognizer.setup()
        self.recognizer.workers = workers
        self.core = threading.Semaphore(max(2, workers.cores))
        """Held while a clip is analysed. More at once would only wait for each other."""
        self.indexing, self.analysing = Lane(), Lane()

    @property
    def lanes(self) -> tuple[Lane, ...]:
        return self.indexing, self.analysing

    @property
    def revision(self) -> str:
        """It changes whenever any process writes to the gallery or the archive."""
        return f"{hash((stamp(self.gallery) or 0, stamp(Path(self.folder, CATALOGUE)) or 0)) & 0xFFFFFFFFFFFF:x}"

    def catch_up(self, paths: Sequence[str]) -> None:
        """Queue the uploads that an earlier run accepted and did not finish, and then these files and folders."""
        for file in self.archive.uploads.waiting():
            self.indexing.submit(self.adding(file), insist=True)
        if paths:
            subject = ", ".join(Path(path).resolve().name for path in paths)
            self.indexing.submit(Job("index", subject, partial(self._index, paths)), insist=True)

    def adding(self, upload: Path) -> Job:
        def work() -> dict[str, Any]:
            done = self.archive.index(upload)
            if done.failures:
                raise AudioError(str(done.failures[0].error).replace(str(upload), upload.name))
            return serialise.indexed(done, self.folder)

        return Job("index", upload.name, work, lambda: self.archive.uploads.settle(upload))

    def _index(self, paths: Sequence[str]) -> dict[str, Any]:
        done = self.archive.index(paths, on_failure=lambda failure: notices.note(failure.error))
        return serialise.indexed(done, self.folder)

    def close(self) -> None:
        for lane in self.lanes:
            lane.close()


async def _of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_of)]
