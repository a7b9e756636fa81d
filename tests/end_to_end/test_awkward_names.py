"""A name that looks like markup, a formula or a missing value stays text, as a speaker's and as a file's."""

import csv
import html
import re
import shlex
import unicodedata
from pathlib import Path

import pytest
import soundfile
from samples import clip, conversation

import voxtrace
from voxtrace.formats.rttm import read_rttm

NAMES = ["<script>", "=1+1", "[red]", "O'Brien & Søn", "a --> b", "007", "NA", "null", "Dr. 李雷", 'a"b,c']


@pytest.mark.parametrize("name", NAMES)
def test_a_name_survives_every_format(cli, gallery, name):
    assert cli("speakers", "rename", "John", name).status == 0
    soundfile.write(audio := f"{name}.wav", clip("John")[:80000], 16000)

    assert cli("track", audio).out.endswith(f"  {name}\n")
    row = next(csv.DictReader(cli("track", audio, "--format", "csv").out.splitlines()))
    guard = "'" * name.startswith("=")
    assert (row["file"], row["speaker"]) == (guard + audio, guard + name)
    cli("track", audio, "--output", "turns.rttm")
    assert {len(line.split()) for line in Path("turns.rttm").read_text("utf-8").splitlines()} == {10}
    assert {turn.speaker for turn in read_rttm("turns.rttm")[name]} == {name}
    quoted = '"' + name.replace('"', '""') + '"'
    assert cli("eval", "turns.rttm", "--key", "turns.rttm", "--speakers", quoted, "--json").records[0]["f"] == 1

    Path("words.srt").write_text("1\n00:00:01,000 --> 00:00:04,000\nHello\n")
    for output in ("named.srt", "named.vtt", "named.json"):
        cli("label", "words.srt", audio, "--output", output)
        assert [turn.speaker for turn in voxtrace.read_transcript(output).turns()] == [name]

    Path("trials").write_text(f"{quoted} {quoted} target\n", "utf-8")
    (trial,) = cli("score", "trials", "--json").records
    assert (trial["enrol"], trial["test"]) == (name, name)


def test_the_report_shows_names_as_text(cli, gallery):
    gallery.rename("John", "<script>alert(1)</script>")
    soundfile.write(audio := "<img src=x> O'Brien & $(Søn).wav", conversation()[96000:384000], 16000)
    assert cli("track", audio, "--report", "page.html").status == 0
    page = Path("page.html").read_text("utf-8")
    assert "&lt;script&gt;alert" in page
    assert "<script>alert" not in page
    assert "<img" not in page
    assert Path(shlex.split(html.unescape(re.search(r"voxtrace enroll [^<]+", page)[0]))[3]).samefile(audio)


def test_decomposed_accents_are_the_same_speaker(cli, gallery):
    gallery.rename("John", "Zoë")
    assert cli("speakers", "list", unicodedata.normalize("NFD", "Zoë"), "--json").records[0]["speaker"] == "Zoë"
