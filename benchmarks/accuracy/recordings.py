"""Diarization, naming and search in whole recordings."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import voxtrace
from benchmarks.accuracy.system import percent
from benchmarks.corpus import write_audio
from voxtrace.audio import RATE, audio_files
from voxtrace.core.timeline import stretches
from voxtrace.evaluation.tracking import Comparison, tracking
from voxtrace.formats.rttm import read_rttm

DIARIZATION = ("Recordings", "DER %", "Missed %", "False alarm %", "Confusion %", "Count error")
NAMES = ("Recordings", "F", "Precision %", "Recall %", "Wrong name %")
TRACKING = (*NAMES, "DER %")
SEARCH = ("True pairs of show and person", "Found", "False hits")
NON_SPEECH = ("Music taken for speech %", "Noise taken for speech %")
_COLLAR = 0.25
_SHIFTS = np.arange(1, 9) * 0.553  # seconds, in step with no frame or window
_LEAST_ENROLMENT = 5 * RATE


@dataclass(frozen=True)
class Labelled:
    file: Path
    turns: list[voxtrace.Turn]


def read_conversations(folder):
    if len(references := list(folder.glob("*.rttm"))) != 1:
        raise voxtrace.UsageError(f"{folder}: it needs one RTTM file, and has {len(references)}")
    files, reference = {file.stem: file for file in audio_files(folder)}, read_rttm(references[0])
    if missing := sorted(set(reference) - set(files)):
        raise voxtrace.UsageError(f"{folder}: it has no audio for {missing[0]}")
    return [Labelled(files[name], turns) for name, turns in reference.items()]


def written(recordings, folder):
    return [
        Labelled(write_audio(folder / f"{number}.wav", samples), turns)
        for number, (samples, turns) in enumerate(recordings)
    ]


def diarization(system, conversations, live):
    recognizer = system.recognizer()
    ways = {"Offline": [_offline], "Offline, shifted": [partial(_shifted, seconds) for seconds in _SHIFTS]}
    for title, tracks in (ways | ({"Live": [_live]} if live else {})).items():
        compared = [Comparison(each.turns, track(recognizer, each.file)) for track in tracks for each in conversations]
        found = tracking(compared, (), _COLLAR)
        miscount = np.mean([abs(_speakers(each.system) - _speakers(each.reference)) for each in compared])
        rates = found.der, found.missed, found.false_alarm, found.confusion
        yield title, *(100 * rate for rate in rates), float(miscount)


def names(system, conversations):
    """Only the second half is tracked, or a speaker's voiceprint would hold the very speech that was enrolled."""
    everyone, with_stranger, targets = [], [], set()
    for number, conversation in enumerate(conversations):
        samples = voxtrace.Recording(conversation.file).read()
        middle = len(samples) // 2
        # Two recordings may use one label for different people.
        turns = [replace(turn, speaker=f"{number}/{turn.speaker}") for turn in conversation.turns]
        if not (enrolments := _enrolments(samples[:middle], turns)):
            continue
        targets |= set(enrolments)
        recognizer = system.recognizer(gallery := system.gallery(enrolments))
        half = voxtrace.Recording(samples, rate=RATE, start=middle / RATE)
        later = [replace(turn, start=max(turn.start, half.start)) for turn in turns if turn.end > half.start]
        everyone.append(Comparison(later, _offline(recognizer, half)))
        if len(gallery.names()) > 1:
            gallery.remove(stranger := max(gallery.names(), key=lambda name: len(enrolments[name])))
            unknown = [replace(turn, speaker="stranger") if turn.speaker == stranger else turn for turn in later]
            with_stranger.append(Comparison(unknown, _offline(recognizer, half)))
    for title, compared in (("Everyone enrolled", everyone), ("With a stranger", with_stranger)):
        if compared:
            yield title, *_naming(compared, targets)


def simulated(system, gallery, sets):
    recognizer = system.recognizer(gallery)
    for title, recordings in sets.items():
        compared = [Comparison(each.turns, _offline(recognizer, each.file)) for each in recordings]
        yield title, *_naming(compared, gallery.names()), 100 * tracking(compared, (), _COLLAR).der


def search(system, gallery, shows):
    archive = voxtrace.Archive(system.folder() / "archive", system.model)
    archive.index([show.file for show in shows])
    turns = {show.file.name: show.turns for show in shows}
    enrolled = gallery.names()
    true = {(show, turn.speaker) for show, own in turns.items() for turn in own if turn.speaker in enrolled}
    found, false = set(), 0
    for name in enrolled:
        for hit in archive.search(name, gallery):
            show = Path(hit.file).name
            said = [voxtrace.Turn(start, end, name) for start, end in hit.turns]
            if tracking([Comparison(turns[show], said)], [name]).precision > 0.5:
                found.add((show, name))
            else:
                false += 1
    yield len(true), len(found), false


def non_speech(system, sounds):
    recognizer = system.recognizer()

    def share(recordings):
        timelines = [recognizer.track((samples, RATE)) for samples in recordings]
        spoken = sum(end - start for timeline in timelines for start, end, _ in stretches(timeline.turns))
        return percent(spoken, sum(timeline.duration for timeline in timelines))

    yield share(sounds.music), share(sounds.noise)


def _offline(recognizer, audio):
    return recognizer.track(audio).turns


def _shifted(seconds, recognizer, file):
    """After so much silence, which moves the windows and the cells."""
    samples = np.pad(voxtrace.Recording(file).read(), (round(seconds * RATE), 0))
    turns = (turn for turn in _offline(recognizer, (samples, RATE)) if turn.end > seconds)
    return [replace(turn, start=max(0, turn.start - seconds), end=turn.end - seconds) for turn in turns]


def _live(recognizer, file):
    tracker = recognizer.live()
    return [turn for block in voxtrace.Recording(file).blocks() for turn in tracker.feed(block)] + tracker.finish()


def _speakers(turns):
    return len({turn.speaker for turn in turns})


def _enrolments(samples, turns):
    """What each person says alone in these samples, if it is enough."""
    alone = {}
    for start, end, active in stretches(turns):
        if _speakers(active) == 1:
            alone.setdefault(active[0].speaker, []).append(samples[round(start * RATE) : round(end * RATE)])
    return {name: np.concatenate(parts) for name, parts in alone.items() if sum(map(len, parts)) >= _LEAST_ENROLMENT}


def _naming(compared, targets):
    """F, precision, recall, and the share of the named speech that is someone else's."""
    found = tracking(compared, targets, _COLLAR)
    if not any(turn.known for each in compared for turn in each.system):
        return 0.0, "none named", 0.0, "none named"
    in_speech = [replace(each, spans=[(turn.start, turn.end) for turn in each.reference]) for each in compared]
    wrong = 1 - tracking(in_speech, targets, _COLLAR).precision
    return tuple(100 * rate for rate in (found.f, found.precision, found.recall, wrong))
