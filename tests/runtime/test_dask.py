"""A real scheduler and two worker processes, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import distributed
import pytest
from archives import contents, write_recording, write_tiny_model
from samples import DEMO
from training.synthetic import RECIPE, write_corpus

from voxtrace import Archive, AudioError, Recording, UsageError, Workers
from voxtrace.runtime import dask

WORKER = """import asyncio, sys, distributed
async def main():
    async with distributed.Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()
asyncio.run(main())"""


@contextmanager
def running_cluster(folder):
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **options) as local:
        line = [sys.executable, "-c", WORKER, local.scheduler_address]
        processes = [subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            local.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("elsewhere")) as (address, _):
        yield address


def test_results_come_in_order_from_both_workers_and_errors_stay_ours(scheduler):
    workers = Workers(scheduler=scheduler)
    numbers, processes = zip(*workers.map(lambda n: (time.sleep(0.02) or n, os.getpid()), range(30)), strict=True)
    assert (workers.cores, numbers, len(set(processes) - {os.getpid()})) == (2, tuple(range(30)), 2)
    with pytest.raises(AudioError, match="no such file"):
        list(workers.map(Recording.read, [Recording("typo.wav")]))


def test_score_and_train_give_the_local_results_from_relative_paths(cli, scheduler):
    write_corpus(Path("corpus"), 16)
    Path("recipe.toml").write_text(RECIPE)
    shutil.copytree(DEMO / "clips", "clips")
    Path("trials").write_text("clips/John.opus clips/Cori.opus\nclips/Linda.opus clips/Cori.opus\n")
    for name, where in (("local", []), ("cluster", ["--scheduler", scheduler])):
        assert cli("train", "corpus", "-o", f"{name}.safetensors", "--recipe", "recipe.toml", *where).status == 0
    assert Path("local.safetensors").read_bytes() == Path("cluster.safetensors").read_bytes()
    for model in ("local.safetensors", write_tiny_model("tiny.safetensors")):
        local, spread = (
            [float(line.split()[2]) for line in cli("score", "trials", "--model", model, *where).out.splitlines()]
            for where in ([], ["--scheduler", scheduler])
        )
        assert len(local) == 2
        assert spread == pytest.approx(local, abs=1e-4)


def test_index_gives_the_local_archive_when_a_worker_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr("voxtrace.archive.indexing._TASK_FILES", 2)
    model = write_tiny_model(tmp_path / "tiny.safetensors")
    for number in range(15):
        write_recording(tmp_path / f"audio/{number}.wav", number)
    Archive(tmp_path / "local", model).index(tmp_path / "audio")
    with running_cluster(tmp_path) as (address, (victim, _)):
        workers = Workers(scheduler=address, progress=lambda _, done, __: done == 2 and victim.kill())
        assert Archive(tmp_path / "cluster", model, workers=workers).index(tmp_path / "audio").added == 15
        assert victim.wait(10) < 0
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")


def test_an_update_sends_the_network_to_workers_that_have_none(tmp_path, scheduler, segmentation):
    model, other = (write_tiny_model(tmp_path / f"{seed}.safetensors", seed) for seed in range(2))
    files = [write_recording(tmp_path / f"audio/{number}.wav", number) for number in range(2)]
    for name, workers in (("local", Workers(1)), ("cluster", Workers(scheduler=scheduler))):
        Archive(tmp_path / name, model, fast=True).index(files)
        assert Archive(tmp_path / name, other, workers=workers).index(update=True).updated == 2
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr(dask, "TIMEOUT_SECONDS", 0.1)
    with socket.socket() as reserved, pytest.raises(UsageError, match="can't reach a Dask scheduler"):
        reserved.bind(("127.0.0.1", 0))
        list(Workers(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}").map(abs, [1]))


@pytest.mark.parametrize("address", ["", "typo://127.0.0.1:1", "127.0.0.1", "tcp://127.0.0.1:port"])
def test_what_is_not_an_address(address):
    with pytest.raises(UsageError, match="is not a scheduler's address"):
        list(Workers(scheduler=address).map(abs, [1]))
