import pytest
from transcripts.relabelling import reassigned

from voxtrace.core.errors import FormatError, UsageError
from voxtrace.core.timeline import Timeline, Turn
from voxtrace.transcripts import READABLE, format_transcript, read_transcript, write_transcript

NAMES = ["<script>", "=1+1", "[red]", "O'Brien & Søn", "a --> b", "007", "NA", "null", "李 明", "[x]: y", "&lt;"]
SEGMENTS = [
    {"start": 1, "end": 2, "text": " Is 1 < 2?", "speaker": "*Ada*"},
    {"start": 2, "end": 3, "text": " Tell me.", "speaker": "*Ada*"},
    {"start": 3661, "end": 3662, "text": " [music]"},
]
RTTM = "SPEAKER {} 1 1.000 2.000 <NA> <NA> {} 0.5000 <NA>\n"


@pytest.mark.parametrize("format", READABLE)
def test_names_read_back_the_same_and_never_stack(read, tmp_path, format):
    turns = [Turn(index, index + 1, name) for index, name in enumerate(NAMES)]
    path = tmp_path / f"out.{format.upper()}"
    plain = read([{"start": turn.start, "end": turn.end, "text": "a <b> & c --> d"} for turn in turns])
    write_transcript(path, reassigned(plain, turns))
    labelled = read_transcript(path, "talk.wav")
    assert labelled.turns() == turns
    assert format_transcript(reassigned(labelled, turns)) == path.read_text(encoding="utf-8")


def test_webvtt_escapes_names_and_text(read):
    text = format_transcript(read(SEGMENTS).renamed({"*Ada*": "<a --> b>"}), "vtt")
    assert text.startswith("WEBVTT\n\n00:00:01.000 --> 00:00:02.000\n<v &lt;a --&gt; b&gt;>Is 1 &lt; 2?\n\n")


def test_a_segment_becomes_two_subtitles_where_its_speaker_changes(read):
    words = [{"word": " Yes?", "start": 0, "end": 1}, {"word": " No.", "start": 1.5, "end": 2}]
    transcript = read([{"start": 0, "end": 2, "text": " Yes? No.", "words": words}])
    assert format_transcript(reassigned(transcript, [Turn(0, 1, "Ada"), Turn(1, 2, "Bo")]), "srt") == (
        "1\n00:00:00,000 --> 00:00:01,000\n[Ada]: Yes?\n\n2\n00:00:01,500 --> 00:00:02,000\n[Bo]: No.\n\n"
    )


def test_prose_is_grouped_by_speaker(read):
    assert format_transcript(read(SEGMENTS), "txt") == "[0:01] *Ada*: Is 1 < 2? Tell me.\n\n[1:01:01] [music]\n"
    assert format_transcript(read(SEGMENTS), "md") == (
        "**\\*Ada\\*** (0:01) Is 1 \\< 2? Tell me.\n\n(1:01:01) \\[music\\]\n"
    )


def test_rttm_takes_its_file_id_from_the_audio(read):
    transcript = read(SEGMENTS[:1], audio="shows/may 1.mp3").renamed({"*Ada*": "unknown-1"})
    assert format_transcript(transcript, "rttm") == "SPEAKER may%201 1 1.000 1.000 <NA> <NA> unknown-1 <NA> <NA>\n"


def test_the_audio_picks_one_recording_of_an_rttm_and_the_others_stay(read):
    both = RTTM.format("a", "S0") + RTTM.format("b", "S0")
    renamed = read(both, "rttm", audio="b.wav").renamed({"S0": "Ada"})
    assert format_transcript(renamed) == RTTM.format("a", "S0") + RTTM.format("b", "Ada")
    assert read(RTTM.format("a", "S0"), "rttm", audio="c.wav").turns() == [Turn(1, 3, "S0")]
    with pytest.raises(FormatError, match="none is 'c'"):
        read(both, "rttm", audio="c.wav")


@pytest.mark.parametrize("name", [*(f"gone.{format}" for format in READABLE), "talk.wav"])
def test_a_missing_or_foreign_file_is_named(tmp_path, name):
    with pytest.raises(FormatError, match=name):
        read_transcript(tmp_path / name)


def test_an_unknown_output_extension_writes_nothing(read, tmp_path):
    with pytest.raises(UsageError, match=r"out\.docx: .*\.srt"):
        write_transcript(tmp_path / "out.docx", read(SEGMENTS))
    assert not list(tmp_path.iterdir())


def test_a_timeline_is_written_under_its_own_files_id_with_its_scores():
    timeline = Timeline("shows/monday.mp3", 9, (Turn(1, 3, "unknown-1", False, 2.5, "Ada"),))
    assert format_transcript(timeline, "rttm").startswith("SPEAKER monday 1 1.000 2.000 ")
    assert format_transcript(timeline, "csv").splitlines()[1] == "monday,1.0,3.0,unknown-1,False,2.5,Ada"
