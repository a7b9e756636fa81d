"""Where a call takes several things, one alone means a list of that one."""

import pytest
import soundfile
from samples import clip

import voxtrace
from voxtrace import Timeline, Turn, UsageError

TURNS = (Turn(0, 3, "Ada"), Turn(4, 6, "Ben"))


@pytest.fixture
def timeline(tmp_path):
    soundfile.write(tmp_path / "talk.wav", clip("John"), 16000)
    return Timeline(str(tmp_path / "talk.wav"), 8, TURNS)


def test_a_page_of_one_timeline(tmp_path, timeline):
    pages = set()
    for arguments in (([timeline], [timeline.file]), (timeline, timeline.file), (timeline,)):
        voxtrace.write_report(tmp_path / "a.html", *arguments)
        pages.add((tmp_path / "a.html").read_bytes())
    assert len(pages) == 1
    with pytest.raises(UsageError, match="2 timelines, but 1 recordings"):
        voxtrace.write_report(tmp_path / "a.html", [timeline] * 2, timeline.file)


def test_an_extract_from_one_recording(tmp_path, timeline):
    for audio in (timeline.file, (clip("John"), 16000)):
        assert voxtrace.extract(tmp_path / "ada.wav", "Ada", timeline, audio).seconds == 3


def test_one_array_among_the_each_methods(enrolled):
    assert [found.speaker for found in voxtrace.Recognizer(enrolled).identify_each((clip("John"), 16000))] == ["John"]


def test_an_evaluation_of_one_speaker_and_its_plot(tmp_path, timeline):
    voxtrace.write_transcript(tmp_path / "true.rttm", timeline)
    voxtrace.write_transcript(tmp_path / "said.rttm", Timeline(timeline.file, 8, TURNS[:1]))
    evaluation = voxtrace.evaluate_tracking(tmp_path / "said.rttm", tmp_path / "true.rttm", speakers="Ada")
    assert evaluation.metrics.f == 1
    voxtrace.plot_det(evaluation, tmp_path / "det.svg")
    assert "F 100.0%" in (tmp_path / "det.svg").read_text(encoding="utf-8")
