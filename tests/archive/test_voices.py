import multiprocessing
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
import soundfile
from archives import age, correct_in_child, snapshot, speaker_at, write_recording, write_tiny_model
from samples import DEMO, clip, share_right, spoken

import voxtrace
from voxtrace import Archive, AudioError, Gallery, UsageError, VoxtraceWarning, Workers

TALK, DUET, SOLO, GUEST = (f"audio/{name}.wav" for name in ("talk", "duet", "solo", "guest"))


@pytest.fixture
def archive(episodes):
    return Archive("archive", fast=True, workers=Workers(1))


@pytest.fixture
def ids(archive):
    """Linda's, John's and Cori's."""
    return tuple(speaker_at(archive, TALK, time) for time in (3, 8, 21))


def everything(archive):
    return archive.voices.people(), list(archive.timelines(archive.recordings()))


def analyse_again(archive):
    age("archive")
    assert archive.index(update=True).updated == 4


def test_people_are_found_across_files(archive, ids):
    linda, john, cori = ids
    people = archive.voices.people()
    assert [(each.voice, each.speaker, each.files) for each in people] == [
        (john, None, 3),
        (linda, None, 2),
        (cori, None, 2),
    ]
    assert share_right(archive.timeline(TALK).turns, dict(zip(("Linda", "John", "Cori"), ids, strict=True))) > 0.9
    assert not any(turn.known for turn in archive.timeline(TALK).turns)
    assert {each.voice for each in archive.voices.people(DUET)} == {linda, john}
    for each in people:
        assert 3 < each.sample.end - each.sample.start <= 10
        assert speaker_at(archive, archive.recording(each.sample.recording), each.sample.start + 0.2) == each.voice
        seconds = sum(timeline.talk_time()[each.voice] for timeline in archive.voices.timelines(each.voice))
        assert each.seconds == pytest.approx(seconds, abs=0.01)
        assert each.seconds == pytest.approx(
            sum(row.seconds for row in archive.voices.talk_times(each.voice)), abs=0.01
        )


def test_the_top_people_are_the_first_of_all(archive):
    assert archive.voices.people(top=2) == archive.voices.people()[:2]


def test_ids_survive_new_files_and_new_analysis(archive, ids):
    soundfile.write("audio/more.wav", clip("Linda"), 16000)
    archive.index("audio")
    assert speaker_at(archive, "audio/more.wav", 3) == ids[0]
    before = everything(archive)
    age("archive")
    assert archive.index(update=True).updated == 5
    assert everything(archive) == before


def test_ids_and_names_survive_a_change_of_model(episodes):
    first = Archive("other", write_tiny_model("tiny", calibrated=False), fast=True)
    first.index(SOLO, GUEST)
    john, cori = (first.voices.people(file)[0].voice for file in (SOLO, GUEST))
    first.voices.name(cori, "Cori", enroll=False)
    (second := Archive("other", "bundled", fast=True)).index(update=True)
    second.index(TALK)
    assert [speaker_at(second, TALK, time) for time in (8, 21)] == [john, "Cori"]


def test_the_enrolled_appear_under_their_names_until_they_are_removed(archive, ids):
    Gallery(fast=True).enroll("Linda", DEMO / "clips/Linda.opus")
    assert (archive.voices.person("Linda").voice, archive.summary().named) == (ids[0], 1)
    assert (turn := archive.timeline(TALK).turns[0]).known and (turn.speaker, turn.score > 5) == ("Linda", True)
    Gallery().remove("Linda")
    assert speaker_at(archive, TALK, 3) == ids[0]


def test_naming_enrols_from_several_recordings_and_undoing_withdraws_that(archive, ids):
    assert str(archive.voices.name(ids[1], "John")) == f"{ids[1]} is John"
    assert {Path(each.source).stem for each in Gallery().clips("John")} == {"talk", "duet", "solo"}
    assert voxtrace.Recognizer(Gallery(), fast=True).identify((clip("John"), 16000)).speaker == "John"
    archive.voices.name("John", "Jon")
    assert (Gallery().names(), speaker_at(archive, SOLO, 3)) == (["Jon"], "Jon")
    archive.voices.undo()
    assert (Gallery().names(), speaker_at(archive, SOLO, 3)) == (["John"], "John")
    archive.voices.undo()
    assert (Gallery().names(), speaker_at(archive, SOLO, 3)) == ([], ids[1])


def test_naming_warns_of_a_recording_that_is_clearly_someone_else(archive, ids):
    archive.voices.assign(ids[1], GUEST, 0, 8)
    with pytest.warns(VoxtraceWarning, match=r"guest\.wav.*not enrolled"):
        archive.voices.name(ids[1], "John")
    assert {Path(each.source).stem for each in Gallery().clips("John")} == {"talk", "duet", "solo"}


def test_a_name_is_kept_when_the_audio_is_out_of_reach(archive, ids):
    shutil.rmtree("audio")
    with pytest.warns(VoxtraceWarning, match="not enrolled.*no such file"):
        archive.voices.name(ids[1], "John")
    assert speaker_at(archive, SOLO, 3) == "John"


def test_a_detached_recording_loses_the_name_and_leaves_the_gallery(archive, ids):
    archive.voices.name(ids[1], "John")
    new = archive.voices.detach("John", SOLO).other
    assert {Path(each.source).stem for each in Gallery().clips("John")} == {"talk", "duet"}
    analyse_again(archive)
    assert (speaker_at(archive, SOLO, 3), archive.voices.person("John").files) == (new, 2)
    assert archive.voices.suggestions() == []
    assert {Path(hit.file).stem for hit in archive.search("John")} == {"talk", "duet"}


def test_a_recording_that_leaves_and_comes_back_keeps_its_corrections(archive, ids):
    archive.voices.detach(ids[1], SOLO)
    archive.voices.assign("Ada", SOLO, 0, 2)
    Path(SOLO).rename("away.wav")
    assert archive.index("audio").forgotten == 1
    archive.index("away.wav")
    assert speaker_at(archive, "away.wav", 1) == "Ada"
    assert speaker_at(archive, "away.wav", 3) not in (*ids, "Ada", "")


def test_merging_keeps_both_ids_working_and_new_voices_follow_an_undo(archive, ids):
    linda, _, cori = ids
    archive.voices.merge(cori, linda)
    assert (archive.voices.person(linda).voice, archive.voices.person(cori).files) == (cori, 3)
    archive.voices.undo()
    assert speaker_at(archive, TALK, 3) == linda
    archive.voices.merge(new := archive.voices.detach(linda, DUET).other, cori)
    assert speaker_at(archive, GUEST, 3) == new
    assert speaker_at(archive, TALK, 3) == linda


def test_people_who_are_given_one_name_are_one(archive, ids):
    for voice in (ids[0], ids[2]):
        archive.voices.name(voice, "Ada", enroll=False)
    assert [(each.voice, each.files) for each in archive.voices.people() if each.speaker] == [(ids[0], 3)]


def test_assigning_a_span(archive, ids):
    linda, john, cori = ids
    archive.voices.assign(cori, TALK, 4, 8)
    archive.voices.assign("Ada", TALK, 12, 15, instead_of=linda)
    analyse_again(archive)
    times = (3.9, 4, 6.3, 7.9, 8, 12.2, 14, 15.5)
    assert [speaker_at(archive, TALK, time) for time in times] == [linda, cori, cori, cori, john, john, "Ada", linda]
    assert 1 < archive.voices.person("Ada").seconds < 2.2


def test_a_search_follows_corrections(archive, ids):
    archive.voices.name(ids[1], "John")
    archive.voices.assign("John", GUEST, 1, 2)
    archive.voices.assign(ids[0], TALK, 0, 30)
    hits = {Path(hit.file).stem: hit for hit in archive.search("John")}
    assert (hits["guest"].turns, hits["guest"].llr < 0, hits["talk"].turns[0][0]) == (((1, 2),), True, 30)


def test_any_correction_can_be_undone(archive, ids):
    before, voices = everything(archive), archive.voices
    made = [
        voices.assign("Ada", TALK, 0, 9),
        voices.merge(ids[0], ids[2]),
        voices.detach(ids[1], DUET),
        voices.name(ids[0], "Linda", enroll=False),
    ]
    assert [each.id for each in voices.corrections()] == [each.id for each in reversed(made)]
    for correction in made:
        assert everything(archive) != before
        assert voices.undo(correction.id).kind == correction.kind
    assert everything(archive) == before
    with pytest.raises(UsageError, match="nothing to undo"):
        voices.undo()


def test_forgetting_erases_the_voiceprints_and_the_name_for_good(archive, ids):
    linda, john, _ = ids
    archive.voices.name(john, "Jon Zebedee", enroll=False)
    archive.voices.name(john, "John Zebedee")
    archive.voices.assign(linda, TALK, 7, 9, instead_of=john)
    with closing(sqlite3.connect("archive/catalogue.db")) as db:
        query = "SELECT compact, print FROM voices JOIN prints ON voice = id WHERE 'voice-' || person = ?"
        rows = db.execute(query, (john,)).fetchall()
    secrets = [b"Zebedee"] + [part for compact, full in rows for part in (compact[:64], full[5000:5064])]
    in_index = bytes((byte + 128) % 256 for byte in secrets[1])

    def traces():
        files = [data for path, data in snapshot(Path("archive")).items() if path.suffix != ".safetensors"]
        return sum(any(secret in data for data in files) for secret in (*secrets, in_index))

    assert traces() == 8
    assert [each.voice for each in archive.voices.forget("John Zebedee")] == [john]
    assert traces() == 0
    analyse_again(archive)
    assert traces() == 0
    assert [speaker_at(archive, TALK, time) for time in (8, 11)] == [linda, "unknown"]
    assert (len(archive.voices.people()), archive.voices.corrections()) == (2, [])
    assert archive.search_like((spoken("John"), 16000)) == []
    assert Gallery().names() == ["John Zebedee"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda voices: voices.person("voice-99"), "has no voice-99"),
        (lambda voices: voices.forget("Nobody"), "no person named 'Nobody'"),
        (lambda voices: voices.name("voice-1", "voice-2"), "it is an id"),
        (lambda voices: voices.name("voice-1", "unknown-2"), "can't be a speaker's name"),
        (lambda voices: voices.merge("voice-1", "voice-1"), "one person already"),
        (lambda voices: voices.detach(voices.people(GUEST)[0].voice, SOLO), "is not in it"),
        (lambda voices: voices.assign("Ada", GUEST, 2, 900), "is not a span"),
        (lambda voices: voices.assign("Ada", GUEST, 2, float("nan")), "is not a span"),
        (lambda voices: voices.assign("voice-99", GUEST, 1, 2), "has no voice-99"),
        (lambda voices: voices.assign("Ada", DUET, 1, 2, instead_of=voices.people(SOLO)[0].voice), "says nothing"),
        (lambda voices: voices.people(top=0), "at least 1"),
        (lambda voices: voices.undo(7), "no correction 7"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(archive, call, message):
    before = everything(archive)
    with pytest.raises(UsageError, match=message):
        call(archive.voices)
    assert (everything(archive), archive.voices.corrections()) == (before, [])


def test_a_name_is_found_beside_someone_who_has_no_voiceprint(archive, ids):
    Gallery(fast=True).enroll("John", (spoken("John"), 16000))
    archive.voices.name(ids[1], "John", enroll=False)
    archive.voices.assign(ids[0], SOLO, 1, 2)
    nameless = archive.voices.detach(ids[0], SOLO).other
    assert archive.voices.detach("John", SOLO).voice == ids[1]
    assert speaker_at(archive, SOLO, 1.5) == nameless


def test_a_file_is_known_by_its_content(archive):
    assert archive.timeline(shutil.copy(SOLO, "copy.wav")).turns == archive.timeline(SOLO).turns
    write_recording(SOLO, 0)
    with pytest.raises(AudioError, match="has changed since"):
        archive.timeline(SOLO)
    with pytest.raises(AudioError, match="not in the archive"):
        archive.timeline(write_recording("new.wav", 1))
    with pytest.warns(VoxtraceWarning, match="solo.wav: it has changed"):
        assert len(archive.voices.timelines(archive.voices.people()[0].voice)) == 2


def test_a_corrected_recording_whose_file_was_replaced_is_left_out_at_once(archive, ids):
    def progress(task, done, total):
        if done == total:
            raise KeyboardInterrupt

    archive.voices.assign("Ada", SOLO, 0, 2)
    write_recording(SOLO, 1)
    with pytest.raises(KeyboardInterrupt):
        Archive("archive", fast=True, workers=Workers(1, progress)).index("audio")
    assert (archive.voices.person(ids[1]).files, archive.voices.person("Ada").files) == (2, 0)


def test_forgetting_reaches_a_change_of_model_that_is_under_way(archive, ids):
    def progress(task, done, total):
        if task == "Updating" and done == total:
            raise KeyboardInterrupt

    tiny = write_tiny_model("tiny")
    with pytest.raises(KeyboardInterrupt):
        Archive("archive", tiny, fast=True, workers=Workers(1, progress)).index(update=True)
    archive.voices.forget(ids[1])
    with closing(sqlite3.connect("archive/catalogue.db")) as db:
        assert db.execute("SELECT count(*) FROM voices WHERE person = ?", (ids[1][6:],)).fetchone() == (0,)
    (changed := Archive("archive", tiny, fast=True)).index(update=True)
    assert speaker_at(changed, SOLO, 3) == "unknown"


def test_failures_last_until_the_file_is_mended(archive):
    Path("audio/bad.wav").write_text("not audio")
    shutil.copy(SOLO, "audio/copy.wav")
    archive.index("audio")
    archive.index(SOLO, "mistyped")
    held = archive.summary()
    assert (held.files, held.recordings, held.people) == (5, 4, 3)
    assert [Path(each.file).name for each in held.failures] == ["bad.wav"]
    write_recording("audio/bad.wav", 0)
    archive.index("audio")
    assert archive.summary().failures == ()


def test_indexing_can_be_cancelled_while_it_links(archive, ids):
    def progress(task, done, total):
        if task == "Linking":
            raise KeyboardInterrupt

    soundfile.write("audio/more.wav", clip("Linda"), 16000)
    with pytest.raises(KeyboardInterrupt):
        Archive("archive", fast=True, workers=Workers(1, progress)).index("audio")
    assert speaker_at(archive, "audio/more.wav", 3) == ids[0]


def test_format_1_gains_people(tmp_path):
    archive = Archive(shutil.copytree(Path(__file__).with_name("archive-1"), tmp_path / "archive"))
    (person,) = archive.voices.people("/audio/1.wav")
    archive.voices.name(person.voice, "Linda", enroll=False)
    assert speaker_at(archive, "/audio/1.wav", 1) == "Linda"


@pytest.mark.parametrize("command", ["name", "detach", "forget"])
def test_killing_a_command_at_any_commit_loses_no_correction(archive, ids, episodes, command):
    archive.voices.assign("Ada", TALK, 0, 3)
    archive.voices.name(cori := ids[2], "Kori", enroll=command == "detach")
    arguments = {"name": (cori, "Cori"), "detach": (cori, episodes / GUEST), "forget": (cori,)}[command]
    processes, said = multiprocessing.get_context("forkserver"), set()
    for commits in count():
        (folder := episodes / str(commits)).mkdir()
        shutil.copytree("archive", folder / "archive")
        for gallery in episodes.glob("gallery.db"):
            shutil.copy(gallery, folder)
        (process := processes.Process(target=correct_in_child, args=(folder, commits, command, arguments))).start()
        process.join()
        after = Archive(folder / "archive", gallery=folder / "gallery.db", fast=True)
        assert speaker_at(after, TALK, 1) == "Ada"
        said.add(speaker_at(after, GUEST, 3))
        shutil.rmtree(folder)
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL
    assert said == {"Kori", {"name": "Cori", "detach": "voice-5", "forget": "unknown"}[command]}
