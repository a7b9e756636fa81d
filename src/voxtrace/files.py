"""Output files that are either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voxtrace.errors import StoreError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` and its permissions only if the block succeeds."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):  # there is no earlier file, or the file system has no modes
            scratch.chmod(target.stat().st_mode & 0o777)
        scratch.replace(target)
    except OSError as error:
        raise StoreError(f"{path}: can't write: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()
