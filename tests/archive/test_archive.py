import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from archives import age, contents, snapshot, write_recording, write_tiny_model
from networks import write_network
from samples import DEMO, clip, true_turns

from voxtrace import Archive, Gallery, Indexed, Model, StoreError, UsageError, VoxtraceWarning, write_search_report
from voxtrace.archive import indexing, search
from voxtrace.archive.samples import longest_alone
from voxtrace.diarization.pipeline import VERSION, Pipeline
from voxtrace.models import networks


@pytest.fixture
def audio(tmp_path):
    for number, name in enumerate(["a/talk.wav", "a/other.wav", "b/talk.wav"]):
        write_recording(tmp_path / "audio" / name, number)
    return tmp_path / "audio"


@pytest.fixture
def archive(tmp_path, audio):
    archive = Archive(tmp_path / "archive", write_tiny_model(tmp_path / "tiny.safetensors"))
    assert archive.index(audio) == Indexed(added=3)
    return archive


def listed(archive, under):
    hits = archive.search_like((clip("John"), 16000), top=1000)
    return sorted({Path(hit.file).relative_to(under).as_posix() for hit in hits})


def test_new_changed_moved_touched_and_deleted_files(archive, audio):
    assert archive.index(audio, audio / "a") == Indexed(unchanged=3)
    write_recording(audio / "a/new.wav", 3)
    write_recording(audio / "a/talk.wav", 4)
    os.utime(audio / "a/talk.wav", (1, 1))
    (audio / "b").rename(audio / "c")
    os.utime(audio / "a/other.wav", (1, 1))
    assert archive.index(audio) == Indexed(added=2, relinked=2)
    (audio / "a/other.wav").unlink()
    assert archive.index(audio) == Indexed(unchanged=3, forgotten=1)
    assert listed(archive, audio) == ["a/new.wav", "a/talk.wav", "c/talk.wav"]
    assert archive.search_like(audio / "a/talk.wav", top=1)[0].file == str(audio / "a/talk.wav")


def test_copies_are_heard_once_and_each_is_found(archive, audio):
    shutil.copy(audio / "a/talk.wav", copy := audio / os.fsdecode(b"caf\xe9.wav"))
    assert archive.index(audio) == Indexed(unchanged=3, relinked=1)
    assert {hit.file for hit in archive.search_like(copy, top=2)} == {str(copy), str(audio / "a/talk.wav")}


def test_a_forgotten_voice_is_erased(archive, audio, tmp_path):
    with closing(sqlite3.connect(tmp_path / "archive/catalogue.db")) as db:
        (voiceprint,) = db.execute("SELECT substr(compact, 1, 32) FROM voices").fetchone()
    assert any(voiceprint in data for data in snapshot(tmp_path / "archive").values())
    (audio / "a/other.wav").unlink()
    archive.index(audio)
    assert not any(voiceprint in data for data in snapshot(tmp_path / "archive").values())


def test_files_are_forgotten_only_under_the_folders_given(archive, audio):
    write_recording(audio / "ab/talk.wav", 3)
    write_recording(audio / "ab/other.wav", 4)
    archive.index(audio)
    (audio / "ab/other.wav").unlink()
    assert archive.index(audio / "a", prune=True) == Indexed(unchanged=2)


@pytest.mark.filterwarnings("ignore:.*holds no audio")
@pytest.mark.parametrize("given", [".", "b"])
@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unmounted_drive_erases_nothing(archive, audio, given, mount_point_stays):
    shutil.rmtree(audio / "b")
    if mount_point_stays:
        (audio / "b").mkdir()
    with pytest.warns(VoxtraceWarning, match="keeps 1 missing file"):
        archive.index(audio / given)
    assert "b/talk.wav" in listed(archive, audio)
    assert archive.index(audio / given, prune=True).forgotten == 1
    assert "b/talk.wav" not in listed(archive, audio)


@pytest.mark.parametrize("told", [False, True])
def test_a_moved_collection_is_not_heard_again(archive, audio, tmp_path, told):
    moved = audio.rename(tmp_path / "moved")
    if told:
        assert [archive.relocate(audio, moved), archive.relocate(audio, moved)] == [3, 0]
    assert archive.index(moved) == (Indexed(unchanged=3) if told else Indexed(relinked=3))
    assert listed(archive, moved) == ["a/other.wav", "a/talk.wav", "b/talk.wav"]


def test_a_mistyped_move_changes_nothing(archive, audio, tmp_path):
    with pytest.raises(UsageError, match="none of the files"):
        archive.relocate(audio, tmp_path / "typo")
    with pytest.raises(UsageError, match="no files under"):
        archive.relocate(tmp_path / "typo", tmp_path / "elsewhere")
    assert archive.index(audio) == Indexed(unchanged=3)


def test_bad_files_stop_no_other(archive, audio):
    (audio / "a/talk.wav").write_text("no longer audio")
    os.mkfifo(audio / "pipe.wav")
    soundfile.write(audio / "silence.wav", np.zeros(16000), 16000)
    told = []
    done = archive.index(audio, audio / "typo", on_failure=told.append)
    assert (done.added, done.failures) == (1, told)
    assert sorted(Path(failure.file).name for failure in told) == ["pipe.wav", "talk.wav", "typo"]
    assert listed(archive, audio) == ["a/other.wav", "b/talk.wav"]


def test_a_file_that_is_still_being_written_is_not_stored(archive, audio, monkeypatch):
    growing, diarize = write_recording(audio / "growing.wav", 3), Pipeline.diarize
    monkeypatch.setattr(Pipeline, "diarize", lambda *given, **_: (diarize(*given), os.utime(growing, (1, 1)))[0])
    assert "changed while" in str(archive.index(audio).failures[0].error)
    assert "growing.wav" not in listed(archive, audio)


def test_searching_sees_what_a_running_index_has_stored(archive, audio, tmp_path):
    write_recording(audio / "c/1.wav", 3)
    (audio / "c/2.wav").write_text("not audio")
    seen = []
    archive.index(audio, on_failure=lambda _: seen.extend(listed(Archive(tmp_path / "archive"), audio)))
    assert "c/1.wav" in seen


def test_the_shortlist_grows_to_hold_every_believed_hit(archive, audio, monkeypatch):
    samples, _ = soundfile.read(audio / "a/talk.wav")
    for number in range(12):
        soundfile.write(audio / f"{number}.wav", samples * (0.9 - number / 100), 16000)
    archive.index(audio)
    monkeypatch.setattr(search, "_SHORTLIST", 2)
    assert len(archive.search_like(audio / "a/talk.wav")) >= 13


def test_others_in_a_hits_recording_do_not_grow_the_shortlist(tmp_path, monkeypatch):
    (archive := Archive(tmp_path / "archive", fast=True)).index(DEMO / "conversation.opus")
    sizes, nearest = [], search.Searcher._nearest
    monkeypatch.setattr(search, "_SHORTLIST", 2)
    monkeypatch.setattr(search.Searcher, "_nearest", lambda *call: sizes.append(call[-1]) or nearest(*call))
    assert (len(archive.search_like(DEMO / "clips/John.opus")), sizes) == (1, [2])


def test_an_archive_keeps_its_model(archive, audio, tmp_path):
    (tmp_path / "tiny.safetensors").unlink()
    assert Archive(tmp_path / "archive").index(audio) == Indexed(unchanged=3)
    with pytest.raises(UsageError, match="another model"):
        Archive(tmp_path / "archive", write_tiny_model(tmp_path / "other.safetensors", seed=1)).index(audio)


def test_raw_scores_believe_nothing_unasked(audio, tmp_path):
    archive = Archive(tmp_path / "raw", write_tiny_model(tmp_path / "raw.safetensors", calibrated=False))
    archive.index(audio)
    with pytest.raises(UsageError, match="raw scores"):
        archive.search_like(audio / "a/talk.wav")
    assert not any(hit.believed for hit in archive.search_like(audio / "a/talk.wav", top=3))
    assert archive.search_like(audio / "a/talk.wav", threshold=1)[0].believed


def test_a_network_is_copied_in_and_known_again(audio, tmp_path, gallery):
    network = write_network(tmp_path / "network.onnx")
    assert Archive(tmp_path / "neural", network).index(audio).added == 3
    assert Archive(tmp_path / "neural", network).index(audio).added == 0
    network.unlink()
    assert Archive(tmp_path / "neural").search("Linda", gallery, top=1)[0].file == str(audio / "a/other.wav")


def test_searching_creates_no_archive(tmp_path):
    with pytest.raises(StoreError, match="no archive here"):
        Archive(tmp_path / "typo").search("John")
    assert not (tmp_path / "typo").exists()


def test_the_bundled_model_finds_a_voice_by_name_and_by_clip(tmp_path, gallery):
    soundfile.write(call := tmp_path / "call.wav", soxr.resample(clip("John"), 16000, 8000), 8000)
    archive = Archive(tmp_path / "archive")
    archive.index(DEMO / "conversation.opus", DEMO / "clips/Cori.opus", call)
    hits = archive.search("John", gallery)
    assert sorted(Path(hit.file).name for hit in hits) == ["call.wav", "conversation.opus"]
    (talk,) = (hit for hit in hits if hit.file != str(call))
    assert talk.turns[0][0] <= talk.start < talk.end - 3 < talk.turns[-1][1]
    johns = [turn for turn in true_turns() if turn.speaker == "John"]
    shared = sum(max(0, min(end, turn.end) - max(start, turn.start)) for start, end in talk.turns for turn in johns)
    assert shared > 0.8 * max(np.diff(talk.turns).sum(), sum(turn.duration for turn in johns))
    assert {Path(hit.file).stem for hit in archive.search_like(DEMO / "clips/Cori.opus")} == {"Cori", "conversation"}
    assert [hit.believed for hit in archive.search("John", gallery, top=3)] == [True, True, False]
    with pytest.raises(UsageError, match="did you mean 'John'"):
        archive.search("Jon", gallery)


def test_paths_may_come_in_lists(archive, audio):
    assert archive.index([audio / "a", str(audio / "b")]) == archive.index(audio.iterdir()) == Indexed(unchanged=3)
    for wrong in ([], [3], None, b"audio"):
        with pytest.raises(UsageError, match="files or folders"):
            archive.index(wrong)


def test_a_file_that_has_changed_gives_no_hit_and_no_excerpt(archive, audio, tmp_path):
    hits = archive.search_like(audio / "a/talk.wav", top=3)
    write_recording(audio / "a/talk.wav", 4)  # of the same size
    for name in ("a/talk.wav", "a/other.wav"):
        os.utime(audio / name, (1, 1))
    with pytest.warns(VoxtraceWarning, match=r"a/talk\.wav: changed since"):
        assert listed(archive, audio) == ["a/other.wav", "b/talk.wav"]
        assert len(archive.search_like((clip("John"), 16000), top=2)) == 2
    write_search_report(tmp_path / "page.html", "John", hits[:1])
    assert "<audio" not in (page := (tmp_path / "page.html").read_text())
    assert "has changed" in page


def recordings(folder):
    """Each one's id and pipeline."""
    return [(row[0], row[3]) for row in contents(folder)[0]["recordings"]]


def scores(archive, audio):
    return {hit.file: round(hit.llr, 2) for hit in archive.search_like(audio / "a/talk.wav", top=100)}


@pytest.fixture
def other(tmp_path):
    return write_tiny_model(tmp_path / "other.safetensors", seed=1)


def test_an_update_replaces_voices_and_keeps_recordings(archive, audio, tmp_path):
    before = scores(archive, audio)
    age(folder := tmp_path / "archive")
    voices = {row[0] for row in contents(folder)[0]["voices"]}
    assert archive.index(audio) == Indexed(unchanged=3, outdated=3)
    assert archive.index(update=True) == Indexed(updated=3)
    assert recordings(folder) == [(number, f"bic-{VERSION}") for number in (1, 2, 3)]
    assert not voices & {row[0] for row in contents(folder)[0]["voices"]}
    assert scores(archive, audio) == before
    assert archive.index(audio, update=True) == Indexed(unchanged=3)


def test_an_update_keeps_what_it_cannot_read_and_uses_any_copy(archive, audio, tmp_path):
    shutil.copy(audio / "a/talk.wav", audio / "copy.wav")
    archive.index(audio)
    age(folder := tmp_path / "archive")
    kept = contents(folder)[0]
    (audio / "a/talk.wav").unlink()
    (audio / "b/talk.wav").unlink()
    write_recording(audio / "a/other.wav", 4)
    done = archive.index(update=True)
    assert (done.updated, done.outdated, done.forgotten) == (1, 2, 0)
    assert ["has changed" in str(failure.error) for failure in done.failures] == [True, False]
    rows = contents(folder)[0]
    assert rows["files"] == kept["files"]
    assert [row for row in rows["voices"] if row[1] != 2] == [row for row in kept["voices"] if row[1] != 2]


@pytest.mark.parametrize("better", ["neural-1", f"bic-{VERSION + 10}"])
def test_an_update_never_downgrades(archive, tmp_path, other, better):
    age(folder := tmp_path / "archive", better)
    before = contents(folder)
    assert archive.index(update=True) == Indexed()
    with pytest.raises(UsageError, match="weaker"):
        Archive(folder, other).index(update=True)
    assert contents(folder) == before


def test_the_network_updates_what_fast_indexed(archive, audio, tmp_path, gallery, request, monkeypatch):
    request.getfixturevalue("segmentation")
    folder = tmp_path / "archive"
    assert Archive(folder, fast=True).index(audio) == Indexed(unchanged=3)
    assert Archive(folder).index(update=True) == Indexed(updated=3)
    assert {pipeline for _, pipeline in recordings(folder)} == {f"neural-{VERSION}"}
    hits = Archive(folder).search("John", top=3)
    monkeypatch.setattr(networks, "defaults", lambda *_: pytest.fail("a network was loaded"))
    assert Archive(folder).search("John", top=3) == hits
    assert len(Archive(folder, fast=True).search("John", top=3)) == 3


def test_a_change_of_model_reaches_an_archive_that_is_open(archive, audio, tmp_path):
    (fresh := Archive(tmp_path / "fresh", network := write_network(tmp_path / "network.onnx"))).index(audio)
    opened = Archive(folder := tmp_path / "archive")
    before, ids = scores(opened, audio), recordings(folder)
    assert Archive(folder, network).index(update=True) == Indexed(updated=3)
    assert scores(opened, audio) == scores(fresh, audio) != before
    assert recordings(folder) == ids
    assert opened.index(audio) == Archive(folder, network).index(audio, update=True) == Indexed(unchanged=3)
    with pytest.raises(UsageError, match="another model"):
        scores(archive, audio)


def test_what_cannot_be_read_blocks_a_change_of_model_until_it_is_pruned(archive, audio, tmp_path, other):
    before, folder = scores(archive, audio), tmp_path / "archive"
    (audio / "b/talk.wav").unlink()
    for model in (write_tiny_model(tmp_path / "third.safetensors", seed=2), other):
        with pytest.raises(StoreError, match=r"keeps its model.*b/talk\.wav"):
            Archive(folder, model).index(update=True)
        assert scores(archive, audio) == before
    assert Archive(folder, other).index(update=True, prune=True) == Indexed(forgotten=1)
    (fresh := Archive(tmp_path / "fresh", other)).index(audio)
    assert scores(Archive(folder), audio) == scores(fresh, audio)


def meanwhile(monkeypatch, owner, name, action):
    """Act once, just before the first call of a function."""
    original = getattr(owner, name)

    def interrupted(*given):
        monkeypatch.setattr(owner, name, original)
        action()
        return original(*given)

    monkeypatch.setattr(owner, name, interrupted)


@pytest.mark.parametrize("step", ["voices", "recordings_of", "heard", "model_path"])
@pytest.mark.parametrize("same_model", [False, True])
def test_a_search_that_an_update_overtakes_is_whole(archive, audio, tmp_path, other, monkeypatch, step, same_model):
    age(folder := tmp_path / "archive")
    updater = Archive(folder, None if same_model else other)
    meanwhile(monkeypatch, search.ArchiveFolder, step, lambda: updater.index(update=True))
    assert scores(Archive(folder), audio) == scores(updater, audio)
    assert len(scores(updater, audio)) == 3


def test_what_is_added_during_a_change_of_model_is_changed_too(archive, audio, tmp_path, other, monkeypatch):
    write_recording(audio / "new.wav", 3)
    meanwhile(monkeypatch, indexing.ArchiveFolder, "switch", lambda: archive.index(audio))
    assert Archive(tmp_path / "archive", other).index(update=True, prune=True) == Indexed(updated=4)


def test_the_old_model_adds_nothing_after_a_change(archive, audio, tmp_path, other, monkeypatch):
    write_recording(audio / "new.wav", 3)
    updater = Archive(tmp_path / "archive", other)
    meanwhile(monkeypatch, indexing.ArchiveFolder, "add", lambda: updater.index(update=True))
    with pytest.raises(StoreError, match="another model"):
        archive.index(audio)
    assert updater.index(audio) == Indexed(added=1, unchanged=3)


def test_a_new_archive_takes_the_gallerys_model(audio, tmp_path, gallery, other):
    def model(name, *given, **options):
        (archive := Archive(tmp_path / name, *given, **options)).index(audio / "b")
        return archive.model

    bundled = Model("bundled").digest
    assert model("unchosen").digest == bundled
    gallery.use_model(write_network(tmp_path / "network.onnx"))
    assert model("neural").is_network
    assert (model("told", other).digest, model("fast", fast=True).digest) == (Model(other).digest, bundled)
    Gallery(tmp_path / "second.db", other).enroll("Cori", DEMO / "clips/Cori.opus")
    assert model("second", gallery=tmp_path / "second.db").digest == Model(other).digest
    assert Archive(tmp_path / "second", gallery=tmp_path / "second.db").search("Cori", top=1)
    with pytest.warns(VoxtraceWarning, match="no gallery here"):
        assert model("typo", gallery=tmp_path / "typo.db").digest == bundled
    with pytest.raises(UsageError, match="neural: its model is a network"):
        model("neural", fast=True)


def test_a_clip_of_several_voices_is_searched_for_by_its_main_one(tmp_path):
    (archive := Archive(tmp_path / "archive")).index(DEMO / "clips")
    mixed = np.concatenate([clip("Linda")[: 5 * 16000], clip("John")])
    with pytest.warns(VoxtraceWarning, match="holds 2 voices"):
        assert Path(archive.search_like((mixed, 16000), top=1)[0].file).stem == "John"


@pytest.mark.parametrize(
    ("own", "others", "stretch"),
    [
        ([(0, 2), (4, 6), (9, 14)], [], (0, 6)),
        ([(0, 2), (4, 7)], [(2.5, 3)], (4, 7)),
        ([(0, 10)], [(2, 3), (9, 12)], (3, 9)),
        ([(1, 2), (3, 4)], [(0, 1), (4, 9)], (1, 4)),
        ([(1, 2), (3, 5)], [(0, 9)], (3, 5)),
    ],
)
def test_a_hit_is_the_longest_stretch_alone(own, others, stretch):
    assert longest_alone([others, own])[1] == stretch
