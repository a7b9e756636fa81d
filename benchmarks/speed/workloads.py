"""Each command and its API call, on one core, on inputs unlike the shows."""

import json
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import voxtrace
from benchmarks.speed.commands import named_rightly, on_cores, records
from benchmarks.speed.inputs import LONG_HOURS, SMALL_FILES, speaker_of
from benchmarks.speed.results import Check, Workload, at_least, at_most
from benchmarks.speed.timing import best, command
from voxtrace import Archive, Gallery, Recognizer, Recording, Workers

ONE = Workers(1)


def clip(inputs, _):
    (name, file), gallery = inputs.clip(2), inputs.gallery
    decoding, using = _decoding([file], 5), ("--gallery", gallery)
    with inputs.scratch() as folder:
        (cues := folder / "cues.srt").write_text("1\n00:00:00,200 --> 00:00:01,900\nHello\n", encoding="utf-8")
        new = (folder / f"{number}.db" for number in range(10))

        def timed(job, arguments, call, answer, readings=1):
            runs = [command(job, *arguments(), "--jobs", 1) for _ in range(3)]
            seconds, _ = best(call, 3)
            check = Check(f"Prints `{answer}`", answer in runs[0].output)
            cpu = min(run.cpu for run in runs)
            return Workload("2 s clip", job, cpu, runs[0].megabytes, seconds, readings * decoding, check)

        def fresh():
            return Recognizer(gallery, workers=ONE)

        yield timed(
            "enroll", lambda: (name, file, "--gallery", next(new)), lambda: Gallery(next(new)).enroll(name, file), name
        )
        accepted = '"accepted": true'
        yield timed("verify", lambda: (name, file, *using, "--json"), lambda: fresh().verify(name, file), accepted)
        yield timed("compare", lambda: (file, file, "--json"), lambda: Recognizer().compare(file, file), accepted, 2)
        named = f'"speaker": "{name}", "llr"'
        yield timed("identify", lambda: (file, *using, "--json"), lambda: fresh().identify(file), named)
        yield timed("track", lambda: (file, *using, "--json"), lambda: fresh().track(file), '"start"')
        yield timed("label", lambda: (cues, file, *using), lambda: voxtrace.label(cues, file, fresh()), "Hello")


def small_files(inputs, _):
    title, files, decoding = f"{SMALL_FILES:,} FLAC files", inputs.small_files, _decoding(inputs.small_files)
    run = on_cores(1, "identify", inputs.small_folder, "--gallery", inputs.gallery)
    seconds, _ = best(lambda: list(Recognizer(inputs.gallery, workers=ONE).identify_each(files)), 1)
    heard = [each for each in records(run) if speaker_of(each["file"]) in inputs.known and "error" not in each]
    right = np.mean([each["candidates"][0]["speaker"] == speaker_of(each["file"]) for each in heard])
    yield _row(title, "identify", run, seconds, decoding, at_least(0.7, right, "The true speaker is first in {:.0%}"))

    with inputs.scratch() as folder:
        run, seconds, _ = _side_by_side(
            ("index", inputs.small_folder, "--archive", folder / "a"),
            lambda: Archive(folder / "b", workers=ONE).index(inputs.small_folder),
        )
        name, gallery = inputs.clip(2)[0], inputs.gallery
        found = command(
            "search", name, "--archive", folder / "a", "--gallery", gallery, "--top", 20, "--json", rounds=3
        )
        searching, _ = best(lambda: Archive(folder / "b", workers=ONE).search(name, gallery, top=20), 3)
    right = np.mean([speaker_of(hit["file"]) == name for hit in records(found)])
    check = at_least(0.9, right, "{:.0%} of a search's top 20 are right")
    yield _row(title, "index", run, seconds, decoding, check)
    yield _row(title, "search", found, searching, 0, check)


def long_mp3(inputs, _):
    title, file, show, decoding = f"{LONG_HOURS} h MP3", inputs.long_mp3, inputs.shows[0], _decoding([inputs.long_mp3])
    fresh = partial(Recognizer, inputs.gallery, workers=ONE)
    run = on_cores(1, "track", file, "--gallery", inputs.gallery)
    seconds, _ = best(lambda: fresh().track(file), 1)
    check = named_rightly(inputs, [turn | {"file": str(show)} for turn in records(run) if turn["start"] < 600], [show])
    yield _row(title, "track", run, seconds, decoding, check)

    with inputs.scratch() as folder:
        page, using = folder / "page.html", ("--gallery", inputs.gallery)
        run, seconds, _ = _side_by_side(
            ("track", file, *using, "--report", page),
            lambda: voxtrace.write_report(folder / "api.html", [fresh().track(file)], [file]),
        )
        check = at_least(1, page.stat().st_size / 1e6, "A page of {:.0f} MB")
        yield _row(title, "track --report", run, seconds, 2 * decoding, check)

        count = LONG_HOURS * 900
        (cues := folder / "cues.json").write_text(
            json.dumps({"segments": [{"start": 4 * at, "end": 4 * at + 4, "text": "Hello"} for at in range(count)]})
        )
        run, seconds, _ = _side_by_side(("label", cues, file, *using), lambda: voxtrace.label(cues, file, fresh()))
        check = Check(f"Keeps all {count:,} cues", run.output.count("Hello") == count)
        yield _row(title, "label", run, seconds, decoding, check)


def trials(inputs, _):
    title, listed, root = "A million trials", inputs.trials, inputs.small_folder
    run, seconds, scored = _side_by_side(
        ("score", listed, "--root", root), lambda: voxtrace.score(listed, root=root, workers=ONE)
    )
    printed = np.array(run.output.split()[2::3], float)
    check = at_most(1e-3, abs(printed - scored.scores).max(), "Command and API differ by {:.0e}")
    decoding = _decoding([root / name for name in (*scored.trials.enrol_ids, *scored.trials.test_ids)])
    yield _row(title, "score", run, seconds, decoding, check)

    with inputs.scratch() as folder:
        (scores := folder / "scores").write_text(run.output, encoding="utf-8")
        run = command("eval", scores, "--key", listed, "--json")
        seconds, _ = best(lambda: voxtrace.evaluate_trials(scores, listed), 1)
    yield _row(title, "eval", run, seconds, 0, at_most(0.2, records(run)[0]["eer"], "EER {:.1%}"))


def large_gallery(inputs, _):
    (name, file), gallery, show = inputs.clip(10), inputs.large_gallery, inputs.shows[0]
    names = Gallery(gallery).names()
    title, using = f"Gallery of {len(names):,}", ("--gallery", gallery, "--json", "--jobs", 1)

    run = command("identify", file, *using, rounds=3)
    seconds, _ = best(lambda: Recognizer(gallery, workers=ONE).identify(file), 3)
    first = speaker_of(records(run)[0]["candidates"][0]["speaker"])
    yield _row(title, "identify", run, seconds, _decoding([file]), Check("The true speaker is first", first == name))

    own = next(each for each in names if speaker_of(each) == name)
    run = command("verify", own, file, *using, rounds=3)
    seconds, verdict = best(lambda: Recognizer(gallery, workers=ONE).verify(own, file), 3)
    check = at_most(1e-3, abs(records(run)[0]["llr"] - verdict.score), "Command and API differ by {:.0e}")
    yield _row(title, "verify", run, seconds, _decoding([file]), check)

    run = command("track", show, *using, rounds=3)
    seconds, timeline = best(lambda: Recognizer(gallery, workers=ONE).track(show), 3)
    same = [turn["speaker"] for turn in records(run)] == [turn.speaker for turn in timeline.turns]
    yield _row(title, "track", run, seconds, _decoding([show]), Check("Command and API agree", same))

    run = command("speakers", "list", "--gallery", gallery, "--json", rounds=3)
    seconds, _ = best(lambda: Gallery(gallery).speakers(), 3)
    yield _row(title, "speakers list", run, seconds, 0, Check("Lists all", len(records(run)) == len(names)))

    with inputs.scratch() as folder:
        copies = folder / "a.db", folder / "b.db"
        run, seconds, _ = _side_by_side(
            ("speakers", "import", gallery, "--gallery", copies[0]),
            lambda: Gallery(copies[1], workers=ONE).import_from(gallery),
        )
        whole = all(Gallery(copy).names() == names for copy in copies)
    yield _row(title, "speakers import", run, seconds, 0, Check("Imports all", whole))


def _side_by_side(arguments, call):
    """A long command and its API call at once, each on its own core, to keep the benchmark short."""
    with ThreadPoolExecutor(1) as executor:
        run = executor.submit(command, *arguments, "--jobs", 1, statuses=(0, 2))
        seconds, result = best(call, 1)
    return run.result(), seconds, result


def _row(title, job, run, api, decoding, check):
    return Workload(title, job, run.cpu, run.megabytes, api, decoding, check)


def _decoding(files, rounds=1):
    """CPU seconds to turn the files into mono samples at 16 kHz."""
    return best(lambda: [deque(Recording(file).blocks(), 0) for file in files], rounds)[0]
