import csv
import json
import shutil
from pathlib import Path

import pytest
from samples import DEMO

import voxtrace
from voxtrace import Timeline, Turn
from voxtrace.cli.summary import print_summary

JOHN = DEMO / "clips" / "John.opus"


@pytest.fixture
def tracked(monkeypatch, gallery, cli):
    turns = (Turn(0, 2, "=Ada"), Turn(2, 3, "unknown-1", known=False), Turn(3, 4, "=Ada"))
    monkeypatch.setattr(voxtrace.Recognizer, "track_each", lambda *_, **__: iter([Timeline("a.wav", 9, turns)]))
    shutil.copy(JOHN, "a.wav")


def test_talk_time(cli, tracked):
    assert cli("track", JOHN, "--summary", "-f", "csv").out == (
        "file,speaker,known,seconds,share,turns\na.wav,'=Ada,True,3.0,0.75,2\na.wav,unknown-1,False,1.0,0.25,1\n"
    )
    assert cli("track", JOHN, "--summary").out.splitlines()[1].split() == ["0:03", "75%", "2", "=Ada", "a.wav"]
    assert cli("track", JOHN, "--summary", "-o", "t.json").status == 0
    assert json.loads(Path("t.json").read_text()) == cli("track", JOHN, "--summary", "--json").records
    assert cli("track", JOHN, "--summary", "-f", "rttm").status == 2


def test_talk_times_line_up_under_wide_letters(capsys):
    print_summary([Timeline("a.wav", 3, (Turn(0, 2, "李雷"), Turn(2, 3, "Ada")))], "table")
    assert capsys.readouterr().out.splitlines() == [
        "time  share  turns  speaker  file",
        "0:02    67%      1  李雷     a.wav",
        "0:01    33%      1  Ada      a.wav",
    ]


@pytest.mark.parametrize("extension", ["csv", "json", "jsonl", "txt"])
def test_talk_times_replace_their_own_kind_but_no_timeline(cli, tracked, extension):
    assert [cli("track", JOHN, "--summary", "-o", f"a.{extension}").status for _ in range(2)] == [0, 0]
    cli("track", "a.wav", "-o", f"b.{extension}")
    assert "would be overwritten" in cli("track", JOHN, "--summary", "-o", f"b.{extension}").err


def test_search_hits(cli, gallery):
    shutil.copy(JOHN, "john.opus")
    cli("index", "john.opus", "--archive", "a")
    (hit,) = cli("search", "John", "--archive", "a", "--json").records
    (row,) = csv.DictReader(cli("search", "John", "--archive", "a", "--format", "csv").out.splitlines())
    assert row == {key: str(value) for key, value in (hit | {"turns": len(hit["turns"])}).items() if key in row}
    assert list(row) == ["file", "start", "end", "llr", "believed", "turns"]


def test_a_transcript(cli, gallery):
    Path("a.srt").write_text("1\n00:00:01,000 --> 00:00:04,000\n- Yes, =1\nand more\n")
    assert cli("label", "a.srt", JOHN, "-f", "csv").out == (
        'file,start,end,speaker,text\nJohn,1.0,4.0,John,"\'- Yes, =1 and more"\n'
    )
