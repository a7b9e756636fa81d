"""Run voxtrace beside senko and sherpa-onnx on whole recordings, and print the first table of docs/speed.md.

    python -m benchmarks.speed.diarizers CONVERSATIONS SPEECH SOUNDS --cache FOLDER --peers FOLDER

That page describes the inputs. The peers' answers are kept in the cache, so a second run times only voxtrace.
"""

import argparse
import json
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import corpus, markdown
from benchmarks.accuracy import simulation
from benchmarks.accuracy.recordings import read_conversations
from benchmarks.papers.__main__ import processor
from benchmarks.speed.commands import records
from benchmarks.speed.inputs import made
from benchmarks.speed.peers import Peers
from benchmarks.speed.timing import command
from voxtrace import Model, Recording, Turn
from voxtrace.audio import RATE
from voxtrace.evaluation.tracking import Comparison, tracking
from voxtrace.formats.rttm import read_rttm, rttm_line
from voxtrace.models.networks import named
from voxtrace.runtime.presets import SEGMENTATION
from voxtrace.training.sounds import Sounds

PEERS = "senko", "sherpa-onnx"
HEADER = "Diarizer", "DER %", "× real time", "Peak memory"
_TALKS, _TALK_SECONDS = 12, 300
_COLLAR = 0.25
_ROUNDS = 5


@dataclass(frozen=True)
class Result:
    name: str
    der: float
    times_real_time: float
    megabytes: float

    @classmethod
    def of(cls, name, folder, turns, cpu, megabytes):
        """`turns` holds each recording's (start, end, speaker), by its name."""
        reference = read_rttm(folder / "reference.rttm")
        compared = [Comparison(true, [Turn(*each) for each in turns[file]]) for file, true in reference.items()]
        seconds = sum(Recording(file).duration() for file in _files(folder))
        return cls(name, tracking(compared, (), _COLLAR).der, seconds / cpu, megabytes)

    def cells(self):
        return self.name, 100 * self.der, f"{self.times_real_time:,.0f}", f"{self.megabytes:,.0f} MB"


def ours(name, options, folder):
    runs = sorted((_tracked(folder, *options, "--jobs", 1) for _ in range(_ROUNDS)), key=lambda run: run.cpu)
    run, turns = runs[_ROUNDS // 2], defaultdict(list)  # the median, since a peer's one long run is an average too
    for turn in records(run):
        turns[Path(turn["file"]).stem].append((turn["start"], turn["end"], turn["speaker"]))
    return Result.of(f"voxtrace, {name}", folder, turns, run.cpu, run.megabytes)


def theirs(peer, peers, model, folder):
    def make(path):
        found = peers.diarize(peer, named(SEGMENTATION).path, model.path, _files(folder))
        path.write_text(json.dumps(found), encoding="utf-8")

    found = json.loads(made(folder.parent, f"{folder.name}-{peer}.json", make).read_text(encoding="utf-8"))
    return Result.of(f"{peer} {found['version']}", folder, found["turns"], found["cpu"], found["megabytes"])


def two_cores(options, folder):
    runs = [[_tracked(folder, *options, "--jobs", jobs) for jobs in (1, 2)] for _ in range(_ROUNDS)]
    one, two = (min(side, key=lambda run: run.wall) for side in zip(*runs, strict=True))
    if one.output != two.output:
        sys.exit("two cores give other turns than one")
    return (
        f"With both networks, the hour takes {one.wall:.1f} s by the clock on one core and {two.wall:.1f} s on two, "
        f"which is {one.wall / two.wall:.2f} times as fast."
    )


def write_conversations(source, folder):
    """As 16 kHz WAV, which is all that senko reads."""
    _write(folder, {each.file.stem: (Recording(each.file).read(), each.turns) for each in read_conversations(source)})


def write_hour(speech, sounds, folder):
    """Talks end to end, each in its own room and with its own speakers."""
    unused, parts, turns, sounds = corpus.cast(corpus.read_sessions(speech))[1], [], [], Sounds.read(sounds)
    for number in range(_TALKS):
        cast = {name: unused.pop(name) for name in list(unused)[:3]}
        samples, own = next(simulation.talks(cast, sounds, _TALK_SECONDS, seed=number))
        start = sum(map(len, parts)) / RATE
        turns += [replace(turn, start=start + turn.start, end=start + turn.end) for turn in own]
        parts.append(samples.astype(np.float32))
    _write(folder, {"hour": (np.concatenate(parts), turns)})


def _write(folder, recordings):
    for name, (samples, _) in recordings.items():
        corpus.write_audio(folder / f"{name}.wav", samples)
    lines = (rttm_line(turn, name) for name, (_, turns) in recordings.items() for turn in turns)
    (folder / "reference.rttm").write_text("".join(lines), encoding="utf-8")


def _files(folder):
    return sorted(folder.glob("*.wav"))


def _tracked(folder, *options):
    return command("track", *_files(folder), "--gallery", folder / "nobody.db", "--json", *options)


def _table(results):
    return markdown.table(HEADER, [result.cells() for result in results])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("conversations", "speech", "sounds"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="where the inputs and the peers' answers are kept")
    parser.add_argument("--peers", type=Path, help="the folder that install_peers.sh filled")
    parser.add_argument("--model", default="campplus", help="CAM++'s file, if it can't be downloaded")
    parser.add_argument("--two-cores", action="store_true", help="also time two cores; the machine must be idle")
    parser.add_argument("--write", action="store_true", help="put the results into docs/speed.md and README.md")
    given = parser.parse_args()
    conversations = made(given.cache, "conversations", partial(write_conversations, given.conversations))
    hour = made(given.cache, "hour", partial(write_hour, given.speech, given.sounds))
    named(SEGMENTATION)  # now, and not while the clock runs; without it, BIC would be timed
    both = "--model", given.model
    systems = {"both networks": both, "bundled voiceprints": ("--model", "bundled"), "`--fast`": ("--fast",)}
    peer_on = partial(theirs, peers=Peers(given.peers), model=Model(given.model))

    peers = {peer: peer_on(peer, folder=conversations) for peer in PEERS}
    faster = peer_on(max(PEERS, key=lambda peer: peers[peer].times_real_time), folder=hour)
    real = _table([*(ours(*system, conversations) for system in systems.items()), *peers.values()])
    simulated = _table([*(ours(*system, hour) for system in systems.items()), faster])
    parts = [
        f"Real conversations, by CPU time on one core ({processor()}):",
        real,
        "An hour of simulated talks, beside the faster peer:",
        simulated,
        *([two_cores(both, hour)] if given.two_cores else []),
    ]
    print(text := "\n\n".join(parts))
    if given.write:
        markdown.replace_section(markdown.ROOT / "docs" / "speed.md", "Beside other diarizers", text)
        markdown.replace_table(markdown.ROOT / "README.md", real)


if __name__ == "__main__":
    main()
