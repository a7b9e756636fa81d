"""The figures of docs/voices.md.

    python -m benchmarks.voices accuracy FOLDER... [--strangers FOLDER...] [--model MODEL] [--keep DIR]
    python -m benchmarks.voices scale FOLDER [--voices 10000 100000] [--model MODEL] [--gallery FILE]

A FOLDER holds recordings, whose true turns are in FOLDER.rttm. One of strangers has a file for each speaker. `--keep`
keeps the analysed archives, so that another run of the same model only links. Each result is a JSON object.
"""

import argparse
import hashlib
import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import ChainMap, Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from math import comb
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import voxtrace
from voxtrace.archive.catalogue import CATALOGUE, ArchiveFolder, FileEntry, RecordingSpeakers, Stamp
from voxtrace.archive.vectors import VectorIndex
from voxtrace.core.arrays import directions
from voxtrace.core.spans import intersection, length
from voxtrace.features.pauses import NO_PAUSES
from voxtrace.formats.rttm import read_rttm

LEAST_SECONDS = 10
ORDERS = 5
VOICES_PER_RECORDING = 8
SESSION_SPREAD = 0.5  # of a synthetic person's voices, as a share of the spread between people


def say(**figures):
    print(json.dumps({name: round(v, 2) if isinstance(v, float) else v for name, v in figures.items()}), flush=True)


def opened(folder, model=None):
    """On one core, and with nobody enrolled."""
    return voxtrace.Archive(folder, model, gallery=Path(folder).with_name("nobody.db"), workers=voxtrace.Workers(1))


def empty_archive(folder, model):
    shutil.rmtree(folder, ignore_errors=True)
    (archive := ArchiveFolder(folder)).create(
        lambda path: (model.save(path), voxtrace.Model(path).digest)[1], model.digest, model.system.layout
    )
    return archive


def analysed(folder, model, *audio):
    """Each recording as the catalogue takes it, so that it can be linked again and again."""
    if not folder.exists():
        voxtrace.Archive(folder, model).index(*audio)
    archive = ArchiveFolder(folder)
    with archive.database.reading() as db:
        rows = {row[0]: row[1:] for row in db.execute("SELECT id, digest, seconds FROM recordings")}
    return [
        ([FileEntry(file, archive.files(file)[file], rows[row][0])], rows[row][1], voices)
        for row, (file, *_), voices in archive.heard(rows, 0, model.system.layout)
    ]


def linked(scratch, model, *runs):
    """The turns of each (file, person), after adding and linking each run of recordings in turn."""
    folder, archive = empty_archive(scratch / "linked", model), opened(scratch / "linked")
    for run in runs:
        folder.add(model.digest, "neural-2", run)
        archive.voices.link()
    turns = defaultdict(list)
    for timeline in archive.timelines(archive.recordings()):
        for turn in timeline.turns:
            turns[timeline.file, turn.speaker].append((turn.start, turn.end))
    return turns


def same_pairs(labels):
    return sum(comb(count, 2) for count in Counter(labels).values())


def agreement(said, true):
    """Over the pairs of items."""
    both, links, targets = same_pairs(zip(said, true, strict=True)), same_pairs(said), same_pairs(true)
    return {
        "precision": 100 * both / max(links, 1),
        "recall": 100 * both / max(targets, 1),
        "false_pairs": links - both,
    }


def accuracy(given, model, scratch):
    keep = given.keep or scratch
    reference = dict(ChainMap(*(read_rttm(f"{folder}.rttm") for folder in given.folders)))
    recordings = analysed(keep / "recurring", model, *given.folders)

    def speaker(file, spans):
        seconds = Counter()
        for turn in reference[Path(file).stem]:
            seconds[turn.speaker] += length(intersection(spans, [(turn.start, turn.end)]))
        return seconds.most_common(1)[0][0]

    def people(*runs):
        """By each voice's file and first moment."""
        turns = {key: spans for key, spans in linked(scratch, model, *runs).items() if length(spans) >= LEAST_SECONDS}
        return {(file, spans[0][0]): (person, speaker(file, spans)) for (file, person), spans in turns.items()}

    def pairs(found):
        return {pair for pair in combinations(sorted(found), 2) if found[pair[0]][0] == found[pair[1]][0]}

    usual = people(recordings)
    said, true = zip(*usual.values(), strict=True)
    say(
        voices=len(said),
        speakers=len(set(true)),
        people=len(set(said)),
        pairs=same_pairs(true),
        **agreement(said, true),
    )
    near = [(each.first.voice, each.second.voice) for each in opened(scratch / "linked").voices.suggestions(top=1000)]
    right = [len({who for person, who in usual.values() if person in pair}) == 1 for pair in near]
    say(suggestions=len(near), right=sum(right), right_of_first_ten=sum(right[:10]))

    rng, half = random.Random(0), len(recordings) // 2
    for way, runs in (
        ("another order", lambda order: [order]),
        ("two runs", lambda order: [order[:half], order[half:]]),
        ("a run for each file", lambda order: [[each] for each in order]),
    ):
        found = [people(*runs(rng.sample(recordings, len(recordings)))) for _ in range(ORDERS)]
        shared = [100 * len(pairs(each) & pairs(usual)) / len(pairs(each) | pairs(usual)) for each in found]
        scores = [agreement(*zip(*each.values(), strict=True)) for each in found]
        least = {f"least_{name}": min(each[name] for each in scores) for name in ("precision", "recall")}
        say(way=way, links_in_common=float(np.mean(shared)), least_in_common=min(shared), **least)

    for folder in given.strangers:
        files = defaultdict(set)
        for file, person in linked(scratch, model, strangers := analysed(keep / folder.name, model, folder)):
            files[person].add(file)
        wrong = {file for own in files.values() if len(own) > 1 for file in own}
        say(
            strangers=folder.name,
            people=len(strangers),
            falsely_linked=len(wrong),
            share=100 * len(wrong) / len(strangers),
        )


def synthetic(system, people, rng):
    """SYNTHETIC voiceprints: people spread as the model's cohort is, and each voice some way from its person."""
    vectors = []
    for cohort in system.backend.cohorts:
        members, axes = (part.codes * part.scales[:, None] for part in (cohort.members, cohort.axes))
        spread = members.std(0)
        own = np.array([np.random.default_rng(person).standard_normal(len(spread)) for person in people])
        places = (own + SESSION_SPREAD * rng.standard_normal(own.shape)) * spread
        vectors.append(directions(np.float32(places) @ np.float32(axes)))
    novelty = np.zeros((len(people), system.encoder.novelty_size))
    encoder = SimpleNamespace(
        sizes=system.encoder.sizes,
        vectors=lambda _, band: vectors[band],
        novelty_size=novelty.shape[1],
        novelty=lambda *_: novelty,
    )
    seconds = rng.uniform(10, 40, len(people))
    stats = [SimpleNamespace(seconds=[each, each], pauses=NO_PAUSES) for each in seconds]
    return replace(system, encoder=encoder).voiceprints(stats), seconds


def synthetic_archive(folder, model, count):
    """Returns each voice's person. A third are heard once, and a few in a hundredth of the recordings or more."""
    archive, rng = empty_archive(folder, model), np.random.default_rng(0)
    recurring = np.exp(rng.uniform(np.log(10), np.log(count / 4), count)).astype(int)
    people = np.where(rng.random(count) < 1 / 3, count + np.arange(count), recurring)
    for first in range(0, count, 2000):
        prints, seconds = synthetic(model.system, people[first : first + 2000].tolist(), rng)
        recordings = []
        for at in range(0, len(prints), VOICES_PER_RECORDING):
            own, name = slice(at, at + VOICES_PER_RECORDING), f"/synthetic/{first + at}.wav"
            turns = [[(40.0 * voice, 40.0 * voice + each)] for voice, each in enumerate(seconds[own].tolist())]
            entry = FileEntry(name, Stamp(0, 0), hashlib.sha256(name.encode()).digest())
            recordings.append(([entry], 40.0 * VOICES_PER_RECORDING, RecordingSpeakers(prints[own], turns)))
        archive.add(model.digest, "neural-2", recordings)
    VectorIndex(archive).update()
    return people


def cost(archive, *arguments, gallery=None):
    """Of a whole command. A small process starts it, since a child's peak of memory begins at its parent's."""
    line = [*arguments, "--archive", archive, "--gallery", gallery or archive.with_name("nobody.db")]
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_cost, [sys.executable, "-m", "voxtrace", *line]).result()


def _cost(line):
    start = time.perf_counter()
    subprocess.run(line, check=True, capture_output=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "cpu_s": used.ru_utime + used.ru_stime,
        "wall_s": time.perf_counter() - start,
        "peak_mb": used.ru_maxrss / 1e3,
    }


def scale(given, model, scratch):
    file = min(given.folders[0].iterdir())
    empty_archive(scratch / "empty", model)
    say(run="index one file", synthetic_voices=0, **cost(scratch / "empty", "index", file))
    for count in given.voices:
        people = synthetic_archive(folder := scratch / "synthetic", model, count)
        say(run="link", synthetic_voices=count, **cost(folder, "voices", "history"))  # any such command links first
        with closing(sqlite3.connect(folder / CATALOGUE)) as db:
            said = [person for (person,) in db.execute("SELECT person FROM voices ORDER BY id")]
        say(synthetic_people=len(set(people)), found=len(set(said)), **agreement(said, people.tolist()))
        say(run="index one file", synthetic_voices=count, **cost(folder, "index", file))
        say(run="list everyone", synthetic_voices=count, **cost(folder, "voices", "list"))
        if given.gallery:
            cost(folder, "voices", "history", gallery=given.gallery)  # it makes any voiceprints that the gallery lacks
            say(run="list and name", synthetic_voices=count, **cost(folder, "voices", "list", gallery=given.gallery))
        say(run="forget someone", synthetic_voices=count, **cost(folder, "voices", "forget", "voice-1"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--strangers", type=Path, nargs="*", default=[])
    parser.add_argument("--voices", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--gallery", type=Path, help="whose speakers are looked for among the people")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[given.part](given, voxtrace.Model(given.model), Path(scratch))
