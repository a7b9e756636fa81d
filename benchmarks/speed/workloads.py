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
from benchmarks.speed.timing import best, command, fast
from voxtrace import Archive, Gallery, Recognizer, Recording, Workers

ONE = Workers(1)
_recognizer = partial(Recognizer, fast=True, workers=ONE)
_archive = partial(Archive, fast=True, workers=ONE)
_CLIP_SECONDS = 5


def clip(inputs, _):
    (name, file), (same, other) = inputs.clip(_CLIP_SECONDS), inputs.other_clips(_CLIP_SECONDS)
    title, decoding, gallery = f"{_CLIP_SECONDS} s clip", _decoding([file], 5), inputs.gallery
    using, fresh = ("--gallery", gallery, "--json", "--jobs", 1), partial(_recognizer, gallery)

    def row(job, run, call, check, readings=1):
        return _row(title, job, run, best(call, 3)[0], readings * decoding, check)

    def beats_impostor(run, *arguments):
        own, impostor = records(run)[0]["llr"], records(fast(*arguments, other, *using))[0]["llr"]
        return Check(f"LLR {own:.1f}, and {impostor:.1f} for someone else", own > max(0, impostor))

    with inputs.scratch() as folder:
        new = (folder / f"{number}.db" for number in range(3))
        run = fast("enroll", name, file, "--gallery", folder / "command.db", "--json", "--jobs", 1)
        check = at_least(0.6 * _CLIP_SECONDS, records(run)[0]["seconds"], "Finds {:.1f} s of speech")
        yield row("enroll", run, lambda: Gallery(next(new), fast=True).enroll(name, file), check)

        run = fast("verify", name, file, *using, rounds=3)
        yield row("verify", run, lambda: fresh().verify(name, file), beats_impostor(run, "verify", name))

        run = fast("compare", file, same, *using, rounds=3)
        yield row("compare", run, lambda: fresh().compare(file, same), beats_impostor(run, "compare", file), 2)

        run = fast("identify", file, *using, rounds=3)
        check = Check("The true speaker is first", records(run)[0]["candidates"][0]["speaker"] == name)
        yield row("identify", run, lambda: fresh().identify(file), check)

        run = fast("track", file, *using, rounds=3)
        voices, seconds = {turn["speaker"] for turn in records(run)}, sum(t["end"] - t["start"] for t in records(run))
        right = len(voices) == 1 and seconds >= 0.6 * _CLIP_SECONDS
        yield row(
            "track", run, lambda: fresh().track(file), Check(f"Finds {len(voices)} voice, for {seconds:.1f} s", right)
        )

        (cues := folder / "cues.srt").write_text("1\n00:00:00,200 --> 00:00:04,000\nHello\n", encoding="utf-8")
        run = fast("label", cues, file, "--gallery", gallery, "--jobs", 1, rounds=3)
        check = Check("The cue gets the tracked voice", any(f"[{voice}]: Hello" in run.output for voice in voices))
        yield row("label", run, lambda: voxtrace.label(cues, file, fresh()), check)


def small_files(inputs, _):
    title, files, decoding = f"{SMALL_FILES:,} FLAC files", inputs.small_files, _decoding(inputs.small_files)
    run = on_cores(1, "identify", inputs.small_folder, "--gallery", inputs.gallery)
    seconds, _ = best(lambda: list(_recognizer(inputs.gallery).identify_each(files)), 1)
    heard = [each for each in records(run) if speaker_of(each["file"]) in inputs.known and "error" not in each]
    right = np.mean([each["candidates"][0]["speaker"] == speaker_of(each["file"]) for each in heard])
    yield _row(title, "identify", run, seconds, decoding, at_least(0.7, right, "The true speaker is first in {:.0%}"))

    with inputs.scratch() as folder:
        run, seconds, _ = _side_by_side(
            ("index", inputs.small_folder, "--archive", folder / "a"),
            lambda: _archive(folder / "b").index(inputs.small_folder),
        )
        name, gallery = inputs.clip(2)[0], inputs.gallery
        found = fast("search", name, "--archive", folder / "a", "--gallery", gallery, "--top", 20, "--json", rounds=3)
        searching, _ = best(lambda: _archive(folder / "b").search(name, gallery, top=20), 3)
    right = np.mean([speaker_of(hit["file"]) == name for hit in records(found)])
    check = at_least(0.9, right, "{:.0%} of a search's top 20 are right")
    yield _row(title, "index", run, seconds, decoding, check)
    yield _row(title, "search", found, searching, 0, check)


def long_mp3(inputs, _):
    title, file, show, decoding = f"{LONG_HOURS} h MP3", inputs.long_mp3, inputs.shows[0], _decoding([inputs.long_mp3])
    fresh = partial(_recognizer, inputs.gallery)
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
        yield _row(title, "track --report", run, seconds, decoding, check)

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
        ("score", listed, "--root", root), lambda: voxtrace.score(listed, root=root, fast=True, workers=ONE)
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

    run = fast("identify", file, *using, rounds=3)
    seconds, _ = best(lambda: _recognizer(gallery).identify(file), 3)
    first = speaker_of(records(run)[0]["candidates"][0]["speaker"])
    yield _row(title, "identify", run, seconds, _decoding([file]), Check("The true speaker is first", first == name))

    own = next(each for each in names if speaker_of(each) == name)
    run = fast("verify", own, file, *using, rounds=3)
    seconds, verdict = best(lambda: _recognizer(gallery).verify(own, file), 3)
    check = at_most(1e-3, abs(records(run)[0]["llr"] - verdict.score), "Command and API differ by {:.0e}")
    yield _row(title, "verify", run, seconds, _decoding([file]), check)

    run = fast("track", show, *using, rounds=3)
    seconds, timeline = best(lambda: _recognizer(gallery).track(show), 3)
    same = [turn["speaker"] for turn in records(run)] == [turn.speaker for turn in timeline.turns]
    yield _row(title, "track", run, seconds, _decoding([show]), Check("Command and API agree", same))

    run = command("speakers", "list", "--gallery", gallery, "--json", rounds=3)
    seconds, _ = best(lambda: Gallery(gallery).speakers(), 3)
    yield _row(title, "speakers list", run, seconds, 0, Check("Lists all", len(records(run)) == len(names)))

    with inputs.scratch() as folder:
        copies = folder / "a.db", folder / "b.db"
        run, seconds, _ = _side_by_side(
            ("speakers", "import", gallery, "--gallery", copies[0]),
            lambda: Gallery(copies[1], fast=True, workers=ONE).import_from(gallery),
        )
        whole = all(Gallery(copy).names() == names for copy in copies)
        yield _row(title, "speakers import", run, seconds, 0, Check("Imports all", whole))

        run = command("speakers", "remove", own, "--gallery", copies[0])
        seconds, _ = best(lambda: Gallery(copies[1]).remove(own), 1)
        gone = all(Gallery(copy).names() == [each for each in names if each != own] for copy in copies)
        yield _row(title, "speakers remove", run, seconds, 0, Check("Only that speaker is gone", gone))


def _side_by_side(arguments, call):
    """A long command and its API call at once, each on its own core, to keep the benchmark short."""
    with ThreadPoolExecutor(1) as executor:
        run = executor.submit(fast, *arguments, "--jobs", 1, statuses=(0, 2))
        seconds, result = best(call, 1)
    return run.result(), seconds, result


def _row(title, job, run, api, decoding, check):
    return Workload(title, job, run.cpu, run.megabytes, api, decoding, check)


def _decoding(files, rounds=1):
    """CPU seconds to turn the files into mono samples at 16 kHz."""
    return best(lambda: [deque(Recording(file).blocks(), 0) for file in files], rounds)[0]
