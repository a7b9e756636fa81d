"""The figures of the server in docs/speed.md. Run it as `python -m benchmarks.server`.

Eight clients call `identify` on 5 s clips of the demo's voices, over loopback. Rounds of the server and of the API take
turns, so other work on the machine slows both alike. Then an index job is cancelled under the same load.

With `--routes`, it times every route instead: on the demo's voices, and on a copy of each gallery and archive given.
"""

import argparse
import http.client
import io
import json
import os
import re
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does

import numpy as np
import psutil
import soundfile

import voxtrace
from benchmarks import markdown
from voxtrace.api import serialise
from voxtrace.api.demo import SAMPLES
from voxtrace.audio import RATE

CLIENTS, ROUNDS, CLIP_SECONDS = 8, 10, 5
TOKEN, BOUNDARY = secrets.token_hex(16), secrets.token_hex(16)


class Client(threading.local):
    """A lean one, since it shares the cores with the server. Each thread has its own connection."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def call(self, method, path, fields=None, **files):
        """Each file is its name and content. Without any, the fields go as JSON."""
        body, kind = fields and json.dumps(fields), "application/json"
        if files:
            parts = [(f'name="{key}"', value.encode()) for key, value in (fields or {}).items()]
            parts += [(f'name="{key}"; filename="{name}"', content) for key, (name, content) in files.items()]
            head = f"--{BOUNDARY}\r\nContent-Disposition: form-data; %s\r\n\r\n"
            body = b"".join((head % names).encode() + content + b"\r\n" for names, content in parts)
            body, kind = body + f"--{BOUNDARY}--\r\n".encode(), f"multipart/form-data; boundary={BOUNDARY}"
        self.connection.request(method, f"/v1{path}", body, {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind})
        content = (response := self.connection.getresponse()).read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {content.decode()}")
        return json.loads(content) if content and response.headers["Content-Type"] == "application/json" else content

    def identify(self, clip):
        return self.call("POST", "/identify", audio=("<bytes>", clip))


def wav(samples):
    soundfile.write(content := io.BytesIO(), samples, RATE, format="WAV")
    return content.getvalue()


def timed(work, clips, threads):
    """Answers, and how many come in a second."""
    began = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        answers = list(pool.map(work, clips))
    return answers, len(clips) / (time.perf_counter() - began)


def throughput(client, server, recognizer, clips):
    def direct(clip):
        return serialise.identification(recognizer.identify(clip))

    timed(client.identify, clips[:CLIENTS], CLIENTS)
    direct(clips[0])
    rates, megabytes, wrong, own_cpu, server_cpu = [], [], 0, 0.0, -sum(server.cpu_times()[:2])
    for _ in range(ROUNDS):
        began = time.process_time()
        serial, alone = timed(direct, clips, 1)
        own_cpu += time.process_time() - began
        _, together = timed(direct, clips, CLIENTS)
        served, rate = timed(client.identify, clips, CLIENTS)
        wrong += sum(ours != theirs for ours, theirs in zip(served, serial, strict=True))
        rates.append((alone, together, rate))
        megabytes.append(round(server.memory_info().rss / 1e6))
    alone, together, served = np.array(rates).T
    print(f"{ROUNDS * len(clips)} requests, of which {wrong} differ from the API's serial answer")
    print(f"server, {CLIENTS} clients: {statistics.median(served):.1f} a second")
    for name, rate in (("one thread", alone), (f"{CLIENTS} threads", together)):
        low, middle, high = np.percentile(served / rate, [0, 50, 100])
        print(f"API, {name}: {np.median(rate):.1f} a second; the server has {middle:.0%} ({low:.0%} to {high:.0%})")
    each = 1000 * np.array([server_cpu + sum(server.cpu_times()[:2]), own_cpu]) / (ROUNDS * len(clips))
    print(f"CPU for each: {each[0]:.1f} ms in the server, and {each[1]:.1f} ms in the API")
    print("the server's MB after each round:", *megabytes)
    return wrong


def cancelling(client, clips, recording):
    done = threading.Event()

    def load(clip):
        while not done.is_set():
            client.identify(clip)

    with ThreadPoolExecutor(CLIENTS) as pool:
        loads = pool.map(load, clips[:CLIENTS])
        try:
            job = "/jobs/" + client.call("POST", "/recordings", audio=("long.wav", recording))["id"]
            while not ((state := client.call("GET", f"{job}?wait=0.1"))["fraction"] or state["error"]):
                pass
            began = time.perf_counter()
            client.call("DELETE", job)
            state = client.call("GET", f"{job}?wait=60")["state"]
            print(f"an index job of 30 minutes under that load: {state} after {time.perf_counter() - began:.2f} s")
        finally:
            done.set()
        list(loads)
    return state == "cancelled"


def routes(client, server):
    """The server's CPU seconds for one call of each route, with any job that it starts and the fetching of its result.

    The recording is the archive's longest, and the person is whoever speaks most in it.
    """
    seconds = {}

    def call(route, fields=None, **files):
        method, path = route.split()
        before = sum(server.cpu_times()[:2])
        answer = client.call(method, path.format_map(values), fields, **files)
        if isinstance(answer, dict) and "state" in answer:
            while client.call("GET", f"/jobs/{answer['id']}?wait=60")["state"] in ("queued", "running"):
                pass
            answer = client.call("GET", f"/jobs/{answer['id']}/result")
        seconds[f"{method} {path.partition('?')[0]}"] = sum(server.cpu_times()[:2]) - before
        return answer

    values, talk = {}, ("talk.wav", wav(voxtrace.Recording(SAMPLES / "conversation.opus").read()))
    words = ("talk.vtt", (SAMPLES / "conversation.vtt").read_bytes())
    values["id"] = recording = max(call("GET /recordings"), key=lambda each: each["seconds"])["id"]
    opened = call("GET /recordings/{id}")
    (who, *_, other), late = opened["people"], opened["turns"][-1]
    values |= {"who": who["voice"], "name": quote(name := call("GET /speakers")[0]["speaker"]), "start": late["start"]}
    call("GET /recordings/{id}/audio?start={start}")
    for path in ("status", "archive", "voices", "voices/{who}", "suggestions", "talk-times", "speakers/{name}/audio"):
        call(f"GET /{path}")
    for path in ("search?name={name}", "voices/{who}/search", "recordings/{id}/turns"):
        call(f"GET /{path}")
    clip = ("clip.wav", call("GET /voices/{who}/audio?recording={id}"))
    call("POST /search", audio=clip)
    call("POST /identify", audio=clip)
    call("POST /verify", {"name": name}, audio=clip)
    call("POST /compare", first=clip, second=clip)
    call("POST /track", audio=talk)
    call("POST /label", audio=talk, transcript=words)
    call("POST /voices/{who}/extract", {"recording": recording})
    call("POST /enroll", {"name": "New", "force": "true"}, audio=clip)
    call("POST /voices/{who}/name", {"name": "New"})
    call("POST /voices/{who}/assign", {"recording": recording, "start": late["start"], "end": late["end"]})
    call("POST /voices/{who}/merge", {"other": other["voice"]})
    call("POST /voices/{who}/detach", {"recording": recording})
    values["id"] = call("GET /corrections")[0]["id"]
    call("DELETE /corrections/{id}")
    call("DELETE /voices/{who}")
    call("PATCH /speakers/{name}", {"new_name": "Renamed"})
    values["name"] = "Renamed"
    call("DELETE /speakers/{name}")
    call("POST /recordings", audio=talk, transcript=words)
    values["id"] = next(each["id"] for each in client.call("GET", "/recordings") if each["uploaded"])
    call("GET /recordings/{id}/transcript")
    call("DELETE /recordings/{id}")
    return seconds


@contextmanager
def serving(gallery, fast):
    """Yields a client and the server's process. The archive is the one beside the gallery."""
    command = [sys.executable, "-m", "voxtrace", "serve", "--port", "0", "--gallery", gallery]
    environment = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    environment["VOXTRACE_TOKEN"] = TOKEN
    with subprocess.Popen(command + ["--fast"] * fast, env=environment, stdout=subprocess.PIPE) as server:
        try:
            yield Client(int(re.search(rb":(\d+)/", server.stdout.readline())[1])), psutil.Process(server.pid)
        finally:
            server.terminate()


def under_load(gallery, options):
    talk = voxtrace.Recording(SAMPLES / "conversation.opus").read()
    starts = np.linspace(0, len(talk) - CLIP_SECONDS * RATE, options.requests // ROUNDS).astype(int)
    clips = [wav(talk[start : start + CLIP_SECONDS * RATE]) for start in starts]
    with serving(gallery, options.fast) as (client, server):
        wrong = throughput(client, server, voxtrace.Recognizer(gallery, fast=options.fast), clips)
        cancelled = cancelling(client, clips, wav(np.resize(talk, 1800 * RATE)))
    sys.exit(bool(wrong) or not cancelled)


def route_table(demo, options, folder):
    voxtrace.Archive(folder / "demo-archive", gallery=demo, fast=options.fast).index(SAMPLES / "conversation.opus")
    galleries, columns = [demo], []
    for number, (gallery, archive) in enumerate(options.routes):
        galleries.append(shutil.copy(gallery, folder / f"{number}.db"))
        shutil.copytree(archive, folder / f"{number}-archive")
    for gallery in galleries:
        with serving(gallery, options.fast) as served:
            columns.append(routes(*served))
    print(markdown.table(("Route", "Demo", *(Path(archive).name for _, archive in options.routes))))
    for route in sorted(columns[-1], key=columns[-1].get, reverse=True):
        print(markdown.line((f"`{route}`", *(f"{column[route]:.2f} s" for column in columns))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--routes", nargs=2, action="append", metavar=("GALLERY", "ARCHIVE"))
    parser.add_argument("--model")
    parser.add_argument("--fast", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        gallery = voxtrace.Gallery(Path(folder, "demo.db"), options.model, fast=options.fast)
        list(gallery.enroll_folders(SAMPLES / "voices"))
        route_table(gallery, options, Path(folder)) if options.routes else under_load(gallery, options)


if __name__ == "__main__":
    main()
