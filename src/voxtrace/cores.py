"""Running work on this machine's cores.

Each executor yields a function that starts the work on an item, and returns one that waits for the result.
"""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from voxtrace.errors import VoxtraceError

Item = TypeVar("Item")
Result = TypeVar("Result")

_work: Callable[[Any], Any]
"""In a forked process, what it does."""


def available() -> int:
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1


@contextmanager
def threads(cores: int, work: Callable[[Item], Result]) -> Iterator[Callable[[Item], Callable[[], Result]]]:
    """They start at once, but wait for each other whenever NumPy or a decoder hands back to Python."""
    with _running(ThreadPoolExecutor(cores)) as executor:
        yield lambda item: executor.submit(work, item).result


@contextmanager
def processes(cores: int, work: Callable[[Item], Result]) -> Iterator[Callable[[Item], Callable[[], Result]]]:
    """Forked, to share the loaded model and need no guard in the user's script. Threads where that can't be."""
    if (forked := _forked(cores, work)) is None:
        with threads(cores, work) as start:
            yield start
        return
    try:
        with _running(forked) as executor:
            yield lambda item: partial(_received, executor.submit(_run, item).result)
    except BrokenExecutor as error:
        raise VoxtraceError(
            "a worker process was ended, perhaps for want of memory; a lower --jobs needs less"
        ) from error


@contextmanager
def _running(executor: Executor) -> Iterator[Executor]:
    from threadpoolctl import threadpool_limits

    try:
        with threadpool_limits(1):  # BLAS must not add threads of its own
            yield executor
    except BaseException:
        executor.shutdown(wait=False, cancel_futures=True)
        raise
    executor.shutdown()


def _forked(cores: int, work: Callable[[Any], Any]) -> Executor | None:
    # A fork would inherit other threads' locks for good, and macOS's own libraries don't survive one.
    if sys.platform != "linux" or threading.active_count() > 1:
        return None
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    if multiprocessing.current_process().daemon:  # it may have no children
        return None
    try:
        return ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _adopt, (work,))
    except (OSError, NotImplementedError):  # some containers have no semaphores
        return None


def _adopt(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
    os._exit(1)


def _run(item: object) -> tuple[Any, list[Warning | str]]:
    with warnings.catch_warnings(record=True) as caught:
        return _work(item), [each.message for each in caught]


def _received(wait: Callable[[], tuple[Result, list[Warning | str]]]) -> Result:
    result, warned = wait()
    for warning in warned:
        warnings.warn(warning, stacklevel=1)
    return result
