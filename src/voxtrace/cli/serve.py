"""`voxtrace serve`"""

import os
import secrets
from typing import Annotated
from urllib.parse import quote

import typer

from voxtrace.cli import console
from voxtrace.cli.options import Fast, GalleryPath, Jobs, ModelPath, argument, option, workers
from voxtrace.core.errors import AudioError, require

PORT = 8642
Port = Annotated[int, option(f"Listen on this port; 0 is any. Default: {PORT}.", "N", "--port", min=0, max=65535)]
Open = Annotated[bool, option("Open the app in your browser.", None, "--open")]


def serve(
    paths: Annotated[list[str] | None, argument("Recordings or folders to add to the archive.", "PATH")] = None,
    *,
    archive: Annotated[str | None, option("The archive's folder. Default: one beside the gallery.", "DIR")] = None,
    gallery: GalleryPath = None,
    port: Port = PORT,
    open: Open = False,
    max_upload: Annotated[float, option("The largest upload. Default: 2000.", "MB", min=0.001, max=1e6)] = 2000,
    model: ModelPath = None,
    fast: Fast = False,
    jobs: Jobs = None,
) -> None:
    """Listen, name and correct in a browser, and answer calls over HTTP. VOXTRACE_TOKEN sets the token."""
    require_server()
    from voxtrace import server

    if missing := [path for path in paths or [] if not os.path.exists(path)]:  # noqa: PTH110 (never raises)
        raise AudioError(f"{missing[0]}: no such file or folder")
    chosen = os.environ.get("VOXTRACE_TOKEN")
    token = chosen or secrets.token_urlsafe(24)
    with server.listen(port) as listener:
        service = server.Service(gallery, archive, model=model, fast=fast, jobs=jobs, starting=workers(jobs).progress)
        app = server.create_app(service, token, round(max_upload * 1e6))
        service.catch_up(paths or [])
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        link = f"{address}#token={quote(token, safe='')}"
        console.note(f"Gallery: {os.fspath(service.gallery)}")
        console.note(f"Archive: {service.folder}")
        # A token of the user's own may last, so it stays out of logs.
        print(f"Open {address} and give it your VOXTRACE_TOKEN" if chosen else f"Open {link}", flush=True)
        console.note("Ctrl-C stops the server.")
        if open:
            typer.launch(link)
        server.run(app, listener)


def require_server() -> None:
    for module in ("fastapi", "uvicorn", "python_multipart"):
        require(module, "server")
