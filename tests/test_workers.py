import threading

import pytest

from voxtrace.errors import AudioError
from voxtrace.workers import Workers


@pytest.mark.parametrize("jobs", [1, 2])
def test_running_ahead_keeps_the_items_and_makes_at_most_one_early(jobs):
    made = []

    def items():
        for item in (None, 0, [], "last"):
            made.append(item)
            yield item

    seen = [(item, len(made)) for item in Workers(jobs).ahead(items())]
    assert [item for item, _ in seen] == [None, 0, [], "last"]
    assert all(count <= number + 2 for number, (_, count) in enumerate(seen))


@pytest.mark.parametrize(("jobs", "here"), [(1, True), (2, False)])
def test_only_a_second_core_brings_a_thread(jobs, here):
    (thread,) = Workers(jobs).ahead(threading.current_thread() for _ in range(1))
    assert (thread is threading.current_thread()) == here


def test_an_error_ahead_comes_in_its_turn():
    def items():
        yield 1
        raise AudioError("damaged")

    ahead = Workers(2).ahead(items())
    assert next(ahead) == 1
    with pytest.raises(AudioError, match="damaged"):
        next(ahead)


def test_stopping_early_closes_the_source():
    closed = threading.Event()

    def items():
        try:
            yield from range(100)
        finally:
            closed.set()

    ahead = Workers(2).ahead(items())
    next(ahead)
    ahead.close()
    assert closed.wait(10)
