"""Measure accuracy on real conversations, and on trials, shows and talks that are made from a folder of speech.

It prints the tables of docs/accuracy.md, which describes the methods and the corpora.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import voxtrace
from benchmarks import corpus, markdown
from benchmarks.accuracy import clips, recordings, simulation
from benchmarks.accuracy.system import System
from voxtrace.training.sounds import Sounds

_SHOWS, _SHOW_MINUTES = 6, 5
_NAMES = "Names, in real conversations"  # the README has this table too


def tables(given, systems, scratch):
    """Yield each table's title and text, as soon as it is known."""

    def table(header, measure):
        return markdown.table(("System", *header), [(each.name, *row) for each in systems for row in measure(each)])

    if given.conversations:
        real = recordings.read_conversations(given.conversations)
        yield (
            "Who speaks when, in real conversations",
            table(recordings.DIARIZATION, lambda system: recordings.diarization(system, real, given.live)),
        )
        yield _NAMES, table(recordings.NAMES, lambda system: recordings.names(system, real))

    sounds = given.sounds and Sounds.read(given.sounds)
    if sounds and not (sounds.music and sounds.noise and sounds.rooms):
        raise voxtrace.UsageError(f"{given.sounds}: it needs audio in each of music, noise and rooms")
    sessions = given.speech and corpus.read_sessions(given.speech)
    sets = [clips.across_sessions(sessions, sounds, scratch / "sessions")] if given.speech else []
    if given.one_room:
        sets.append(clips.in_one_room(corpus.read_sessions(given.one_room, clips.ONE_ROOM_SECONDS), scratch / "room"))
    if sets:
        yield (
            "Verification, on read speech",
            table(
                clips.VERIFICATION, lambda system: (row for each in sets for row in clips.verification(system, each))
            ),
        )
        yield (
            "Identification, on read speech",
            table(
                clips.IDENTIFICATION,
                lambda system: (row for each in sets for row in clips.identification(system, each)),
            ),
        )

    if given.speech:
        enrolments, on_air = corpus.cast(sessions)
        galleries = {system: system.gallery(enrolments) for system in systems}
        spliced = corpus.shows(on_air, _SHOWS, _SHOW_MINUTES)
        shows = ((samples, simulation.without_pauses(samples, turns)) for samples, turns in spliced)
        made = {"Shows": recordings.written(shows, scratch / "shows")}
        if sounds:
            made["Talks"] = recordings.written(simulation.talks(on_air, sounds), scratch / "talks")
        yield (
            "Tracking, in simulated shows and talks",
            table(recordings.TRACKING, lambda system: recordings.simulated(system, galleries[system], made)),
        )
        yield (
            "Search, in simulated shows",
            table(recordings.SEARCH, lambda system: recordings.search(system, galleries[system], made["Shows"])),
        )
    if sounds:
        yield "Real music and noise", table(recordings.NON_SPEECH, lambda system: recordings.non_speech(system, sounds))


def write(results):
    markdown.replace_section(markdown.ROOT / "docs" / "accuracy.md", "Results", "\n\n".join(map(_titled, results)))
    if names := dict(results).get(_NAMES):
        markdown.replace_table(markdown.ROOT / "README.md", names)


def _titled(result):
    return "### {}\n\n{}".format(*result)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=Path, help="audio files and one RTTM file")
    parser.add_argument("--speech", type=Path, help="<speaker>/<session>/<clip>, with several sessions of a speaker")
    parser.add_argument("--one-room", type=Path, help="the same, all on one microphone")
    parser.add_argument("--sounds", type=Path, help="the folders music, noise and rooms")
    parser.add_argument("--model", action="append", default=[], help="measure this model; can be repeated")
    parser.add_argument("--fast", action="store_true", help="measure the system that uses no networks")
    parser.add_argument("--live", action="store_true", help="also track the conversations live, which is slow")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/accuracy.md and the README")
    given = parser.parse_args()
    if not (given.conversations or given.speech or given.one_room or given.sounds):
        parser.error("give at least one corpus")
    results = []
    try:
        models = [*map(voxtrace.Model, given.model), *([voxtrace.Model(fast=True)] if given.fast else [])]
        with tempfile.TemporaryDirectory() as scratch:
            systems = [System(model, Path(scratch)) for model in models or [voxtrace.Model()]]
            for result in tables(given, systems, Path(scratch)):
                print(_titled(result), end="\n\n", flush=True)
                results.append(result)
    except voxtrace.VoxtraceError as error:
        sys.exit(str(error))
    if given.write:
        write(results)


if __name__ == "__main__":
    main()
