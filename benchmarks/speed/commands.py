"""Whole commands with the networks, beside a yardstick, and on two cores beside one."""

import json
import sys

import numpy as np

from benchmarks.speed.inputs import ENROLLED, LONG_HOURS, SMALL_FILES
from benchmarks.speed.peers import librosa_mfcc
from benchmarks.speed.results import Check, Comparison, Pace
from benchmarks.speed.timing import command, fast, process
from voxtrace import Model, Recording

_TURNS = 5  # the two sides alternate, since a shared machine's speed drifts
_LIVE_SECONDS = 120
_SPEEDS = 0.8, 0.85, 0.9, 0.95, 1, 1.05, 1.1  # at which the shows make ten hours
_MOST_MEGABYTES = 600


def both_networks(inputs, _):
    yield from _paces(inputs, "Both networks", inputs.model)


def bundled_voiceprints(inputs, _):
    yield from _paces(inputs, "Bundled voiceprints", "bundled")


def ten_hours(inputs, _):
    file = inputs.long_wav(_SPEEDS)
    run = command("track", file, *_with_model(inputs, inputs.model))
    seconds, voices = Recording(file).duration(), len({turn["speaker"] for turn in records(run)})
    check = Check(f"Finds {voices} voices", records(run)[-1]["end"] > seconds - 10 and run.megabytes < _MOST_MEGABYTES)
    yield Pace("Both networks", "`track`, one file", seconds, run.cpu, run.megabytes, check)


def _with_model(inputs, model):
    return "--gallery", inputs.small_gallery(model), "--model", model, "--json", "--jobs", 1


def _paces(inputs, title, model):
    using, shows = _with_model(inputs, model), inputs.shows[:3]
    seconds = sum(Recording(show).duration() for show in shows)

    def pace(job, audio, run, check):
        return Pace(title, job, audio, run.cpu, run.megabytes, check)

    run = command("track", *shows, *using)
    yield pace("`track`", seconds, run, named_rightly(inputs, records(run), shows))

    with inputs.scratch() as folder:
        run = command("index", *shows, "--archive", folder / "archive", *using)
    added = records(run)[0]["added"]
    yield pace("`index`", seconds, run, Check(f"Adds {added} shows", added == len(shows)))

    run = command("track", "-", "--end", _LIVE_SECONDS, *using, given=shows[0])
    turns = [turn | {"file": str(shows[0])} for turn in records(run)]
    yield pace("`track -`, live", _LIVE_SECONDS, run, named_rightly(inputs, turns, shows[:1], _LIVE_SECONDS))


def track(inputs, _):
    yardsticks, runs = [], []
    for _ in range(_TURNS):
        yardsticks.append([librosa_mfcc(Recording(show).read(), rounds=1)[0] for show in inputs.shows])
        runs.append(fast("track", *inputs.shows, "--gallery", inputs.gallery, "--json", "--jobs", 1))
    theirs, run = np.min(yardsticks, axis=0).sum(), min(runs, key=lambda run: run.cpu)
    check = named_rightly(inputs, records(run), inputs.shows)
    minutes = sum(Recording(show).duration() for show in inputs.shows) / 60
    work = f"`track --fast`, {minutes:.0f} min, {ENROLLED} speakers"
    yield Comparison(work, run.cpu, "librosa's MFCC alone", theirs, check)


def verify(inputs, _):
    systems = {
        "both networks": _with_model(inputs, inputs.model),
        "bundled voiceprints": _with_model(inputs, "bundled"),
        "`--fast`": ("--gallery", inputs.gallery, "--json", "--fast"),
    }
    for title, using in systems.items():
        pairs = [
            (command("verify", *inputs.clip(10), *using), process(sys.executable, "-c", "import numpy"))
            for _ in range(_TURNS)
        ]
        ours, theirs = (min(side, key=lambda run: run.cpu) for side in zip(*pairs, strict=True))
        llr, accepted = (records(ours)[0][field] for field in ("llr", "accepted"))
        check = Check(f"The true speaker is {'accepted' if accepted else 'missed'}, at LLR {llr:.1f}", accepted)
        yield Comparison(f"`verify`, 10 s, {title}", ours.cpu, '`python -c "import numpy"`', theirs.cpu, check)


def cores_files(inputs, _):
    yield _two_cores(
        f"`track`, {len(inputs.shows)} shows", "track", *inputs.shows, "--gallery", inputs.gallery, rounds=_TURNS
    )
    work = f"`identify`, {SMALL_FILES:,} files"  # twice, or only the first side would wait for the disk
    yield _two_cores(work, "identify", inputs.small_folder, "--gallery", inputs.gallery, rounds=2)


def cores_long(inputs, _):
    for file in map(inputs.long_wav, [(1,), (1, 0.85)]):
        work = f"`track`, one WAV of {Recording(file).duration() / 3600:.1f} h"
        yield _two_cores(work, "track", file, "--gallery", inputs.gallery, rounds=_TURNS)
    yield _two_cores(
        f"`track`, one MP3 of {LONG_HOURS} h", "track", inputs.long_mp3, "--gallery", inputs.gallery, rounds=3
    )


def cores_train(inputs, _):
    for speakers in (16, 64):
        corpus = inputs.corpus(speakers)
        with inputs.scratch() as folder:
            one, two = (command("train", corpus, "--output", folder / str(n), "--jobs", n) for n in (1, 2))
            check = Check("The same model", Model(folder / "1").digest == Model(folder / "2").digest)
        yield Comparison(f"Two cores: `train`, {speakers} speakers", two.wall, "one core", one.wall, check)


def on_cores(jobs, *arguments):
    return fast(*arguments, "--json", "--jobs", jobs, statuses=(0, 2))


def _two_cores(work, *arguments, rounds=1):
    runs = [[on_cores(jobs, *arguments) for jobs in (1, 2)] for _ in range(rounds)]
    one, two = (min(side, key=lambda run: run.wall) for side in zip(*runs, strict=True))
    check = Check("The same output", bool(one.output) and one.output == two.output)
    return Comparison(f"Two cores: {work}", two.wall, "one core", one.wall, check)


def records(run):
    return [json.loads(line) for line in run.output.splitlines()]


def named_rightly(inputs, turns, shows, seconds=None):
    """Recall and precision of the names, on a grid of tenths of a second."""
    right = spoken = named = 0
    for show in shows:
        true, found = np.full((2, round(10 * (seconds or Recording(show).duration()))), "", object)
        for turn in inputs.reference:
            if turn.show == show.stem and turn.speaker in inputs.known:
                true[round(10 * turn.start) : round(10 * turn.end)] = turn.speaker
        for turn in turns:
            if turn["file"] == str(show) and turn["known"]:
                found[round(10 * turn["start"]) : round(10 * turn["end"])] = turn["speaker"]
        right += ((true == found) & (true != "")).sum()
        spoken, named = spoken + (true != "").sum(), named + (found != "").sum()
    recall, precision = right / spoken, right / max(1, named)
    return Check(f"Names: {recall:.0%} recall, {precision:.0%} precision", recall >= 0.6 and precision >= 0.9)
