"""Spreading work over cores or a cluster, and reporting how far it has come."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from voxtrace.core.errors import UsageError
from voxtrace.core.lists import batches
from voxtrace.runtime import cores, dask

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, float, float | None], None]
"""Called with a task's name, how much of it is done, and its total if that is known."""

_MOST_UNFORKED_ITEMS = 4
_FEWEST_SHARES = 8


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """How many cores to use. By default, all that this process may."""
    progress: Progress | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do what is given to `map`."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"the number of jobs must be at least 1, not {self.jobs}")

    @property
    def cores(self) -> int:
        if self.scheduler is not None:
            return dask.threads(self.scheduler)
        return self.jobs or cores.available()

    def report(self, task: str, done: float, total: float | None) -> None:
        if self.progress and task and total != 0:
            self.progress(task, done, total)

    def map(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        task: str = "",
        *,
        fork: bool = False,
        queue: int = 4,
    ) -> Iterator[Result]:
        """Results in the order of the items. Only `queue` for each core are in flight, so memory stays bounded.

        `fork` is for lengthy work whose items and results can be pickled: enough of it then runs in processes.
        """
        total = len(items) if isinstance(items, Sized) else None
        self.report(task, 0, total)
        with self._enough_for(total).team(work, fork and (total or 0) > _MOST_UNFORKED_ITEMS, queue) as results:
            for done, result in enumerate(results(items), 1):
                self.report(task, done, total)
                yield result

    @contextmanager
    def team(
        self, work: Callable[[Item], Result], fork: bool = False, queue: int = 4
    ) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
        """Yields a `map` that keeps its workers from one call to the next."""
        count, local = self.cores, cores.processes if fork else cores.threads
        if count == 1 and self.scheduler is None:
            yield partial(map, work)
            return
        with local(count, work) if self.scheduler is None else dask.executor(self.scheduler, work) as start:
            yield partial(_in_order, start, queue * count)

    def _enough_for(self, items: int | None) -> "Workers":
        if items == 0:
            return Workers(1)
        return self if items is None or self.scheduler is not None else Workers(min(self.cores, items))

    def ahead(self, items: Iterable[Item], depth: int = 1, *, wait: bool = False) -> Generator[Item, None, None]:
        """The same items. Given a second core, a thread makes up to `depth` more while one is in use.

        With `wait`, stopping early waits for that thread. That is not for a pipe, which may stay silent.
        """
        if (self.jobs or cores.available()) == 1:
            yield from items
            return
        source, executor, context = iter(items), ThreadPoolExecutor(1), copy_context()

        def make() -> list[Item]:
            return context.run(lambda: list(islice(source, 1)))

        try:
            pending = deque(executor.submit(make) for _ in range(depth))
            while made := pending.popleft().result():
                pending.append(executor.submit(make))
                yield made.pop()
            wait = True  # while the thread lingers, nothing is forked
        finally:
            executor.shutdown(wait, cancel_futures=True)


def _in_order(start: cores.Start[Item, Result], in_flight: int, items: Iterable[Item]) -> Iterator[Result]:
    pending: deque[Callable[[], Result]] = deque()
    for item in items:
        pending.append(start(item))
        if len(pending) > in_flight:
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()


def shares(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """Tasks of up to `most` items. They don't depend on the workers, so sums are made in one order on any number."""
    return batches(items, max(1, min(most, len(items) // _FEWEST_SHARES)))
