import html
import math
import shlex

import pytest

from voxtrace import write_report
from voxtrace.audio import Recording
from voxtrace.core.errors import AudioError, Failure
from voxtrace.core.timeline import Timeline, Turn
from voxtrace.report import write_track_report

TURNS = (
    Turn(0, 3, "Ada", score=8),
    Turn(3, 3.2, "unknown-1", False, -4),
    Turn(4, 6, "Bo", score=1.5),
    Turn(6, 6.5, "unknown-1", False, -4),
    Turn(7, 11, "Ada", score=3),
)
AUDIO = "document.querySelector('audio')"
# As the time is set. By the "seeking" event, the sound may have played on.
NOTE_LANDINGS = f"""() => {{
    const {{ get, set }} = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "currentTime");
    window.landings = [];
    Object.defineProperty({AUDIO}, "currentTime", {{ get, set(to) {{ landings.push(to); set.call(this, to); }} }});
}}"""


def enrol(recording, sample):
    return ["voxtrace", "enroll", "", recording.name, f"{sample.start:g}", f"{sample.end:g}"]


@pytest.fixture(scope="module")
def report(tmp_path_factory, speech):
    path = tmp_path_factory.mktemp("report") / "page.html"
    write_track_report(path, [Timeline("show.opus", 11, TURNS)], [Recording(speech)], enrol)
    return path


def seeks(page, action):
    """Where the audio is when the seek that `action` starts has finished."""
    page.wait_for_function(f"{AUDIO}.readyState > 0")
    page.evaluate(f"window.landed = null; {AUDIO}.onseeked = (e) => (landed = [e.target.currentTime]); 0")
    action()
    return pytest.approx(page.wait_for_function("landed").json_value()[0], abs=0.3)


def run_until(page, condition):
    """Let the sound's time pass, and hold it again."""
    page.evaluate(f"{AUDIO}.playbackRate = 1")
    page.wait_for_function(condition)
    page.evaluate(f"{AUDIO}.playbackRate = 0")


def test_clicking_a_turn_plays_from_there(visit, report):
    page = visit(report)
    assert seeks(page, page.get_by_role("button", name="Bo, 0:04 to 0:06. Weak match").click) == 4
    run_until(page, f"{AUDIO}.currentTime > 4.1")
    assert seeks(page, page.locator(".row").last.click) == 7
    assert page.locator(".who").inner_text() == "Ada"
    assert page.locator(".how").inner_text().startswith("Moderate match")
    assert page.locator(".share").all_inner_texts() == ["72%", "21%", "7%"]


def test_the_keyboard_reaches_plays_and_zooms(visit, report):
    page = visit(report)
    for key in ["Tab"] * 6 + ["ArrowRight", "ArrowRight", "ArrowUp", "End"]:
        page.keyboard.press(key)
    assert seeks(page, lambda: page.keyboard.press("Enter")) == 7
    page.keyboard.press("Space")
    assert page.evaluate(f"{AUDIO}.paused")
    page.keyboard.press("ArrowDown")
    assert page.locator(".who").inner_text() == "Bo"
    before = page.locator(".lanes").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator(".lanes").bounding_box()["width"] > 1.3 * before


def test_an_unknown_voices_sample_is_the_span_that_its_command_is_given(visit, report, speech):
    page = visit(report)
    assert shlex.split(page.locator("code").inner_text()) == enrol(Recording(speech), Turn(6, 6.5, ""))
    assert page.locator(".copy").is_disabled()
    page.get_by_label("Name for unknown-1").fill("O'Brien $& $(x)")
    assert shlex.split(page.locator("code").inner_text())[2] == "O'Brien $& $(x)"
    assert page.locator(".copy").is_enabled()
    assert seeks(page, page.get_by_role("button", name="Listen to unknown-1").click) == 6
    run_until(page, f"{AUDIO}.paused")
    assert 6.5 <= page.evaluate(f"{AUDIO}.currentTime") < 8


def test_part_of_a_recording_keeps_the_recordings_clock(visit, tmp_path, speech):
    write_track_report(tmp_path / "a.html", [Timeline("a", 11, TURNS[-1:])], [Recording(speech, start=5)], enrol)
    page = visit(tmp_path / "a.html")
    assert seeks(page, page.locator(".turn").click) == 2


def test_names_stay_text_and_a_narrow_screen_does_not_overflow(visit, tmp_path, speech):
    names = [
        "<script>",
        "</script>\"><img src=x onerror='throw 1'>",
        "=1+1",
        "O'Brien & Søn",
        "a --> b",
        "{{ 7 }}" * 30,
    ]
    turns = (*(Turn(i, i + 1, name, score=5) for i, name in enumerate(names)), Turn(8, 9, "unknown-1", False))
    timelines = [Timeline(names[0], 11, turns, calibrated=False), Timeline("quiet.wav", 11, ())]
    write_track_report(tmp_path / "a.html", timelines, [Recording(speech)] * 2, lambda *_: [*names, "$HOME"])
    page = visit(tmp_path / "a.html", viewport={"width": 360, "height": 700})
    assert page.locator(".head .name").all_text_contents() == [*names, "unknown-1"]
    assert page.locator("h2").all_text_contents() == ["<script>", "quiet.wav"]
    assert shlex.split(page.locator("code").inner_text()) == [*names, "$HOME"]
    assert page.locator(".grade").first.inner_text() == "Score 5.00"
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_follows_the_colour_scheme(visit, report):
    page = visit(report)
    brightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(brightness) > 200
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(brightness) < 50


def test_a_recording_that_is_gone_leaves_no_page(tmp_path):
    with pytest.raises(AudioError, match=r"gone\.wav"):
        write_track_report(tmp_path / "a.html", [Timeline("gone", 11, TURNS)], [Recording("gone.wav")], enrol)
    assert not list(tmp_path.iterdir())


def test_overlapping_turns_are_all_marked_and_samples_avoid_them(visit, tmp_path, speech):
    turns = (
        Turn(0, 6, "unknown-1", False),
        Turn(0, 4, "Ada"),
        Turn(1, 3, "unknown-2", False),
        Turn(6.6, 8, "unknown-1", False),
    )
    write_track_report(tmp_path / "a.html", [Timeline("a", 11, turns)], [Recording(speech)], enrol)
    page = visit(tmp_path / "a.html")
    assert shlex.split(page.locator("code").inner_text()) == enrol(Recording(speech), Turn(4, 8, ""))
    assert "Never heard alone" in page.locator(".stranger").last.inner_text()
    assert seeks(page, page.locator(".row").nth(2).click) == 1
    assert page.locator(".row.current .name").all_inner_texts() == ["unknown-1", "Ada", "unknown-2"]
    assert (page.locator(".who").inner_text(), page.locator(".also").inner_text()) == (
        "unknown-2",
        "with unknown-1, Ada",
    )
    assert seeks(page, page.locator(".row").nth(1).click) == 0
    assert (page.locator(".who").inner_text(), page.locator(".turn.current").count()) == ("Ada", 2)
    assert seeks(page, page.locator(".row").nth(3).click) == 6.6
    assert (page.locator(".row.current").count(), page.locator(".also").inner_text()) == (1, "")


def header(page):
    return page.get_by_label("Go to time").input_value(), page.locator(".who").inner_text()


def test_keys_follow_one_speaker_or_jump_to_a_time_and_the_header_agrees(visit, report):
    page = visit(report)
    page.keyboard.press("Shift+ArrowRight")
    assert header(page) == ("0:07", "Ada")
    page.keyboard.press("ArrowLeft")
    assert header(page) == ("0:06", "unknown-1")
    for key in ["g", "0", ":", "5", "Enter"]:
        page.keyboard.press(key)
    assert header(page) == ("0:05", "Bo")
    assert page.evaluate(f"{AUDIO}.paused")


def test_solo_skips_the_others_and_then_stops(visit, report):
    page = visit(report)
    page.evaluate(NOTE_LANDINGS)
    page.get_by_title("Hear only unknown-1").click()
    run_until(page, f"{AUDIO}.paused && {AUDIO}.currentTime > 6.4")
    assert page.evaluate("landings") == pytest.approx([3, 6], abs=0.1)


@pytest.mark.parametrize("width", [390, 1280])
def test_with_many_lanes_the_names_the_ruler_the_scrollbar_and_a_pause_stay_in_view(visit, tmp_path, speech, width):
    turns = tuple(Turn(at / 4, at / 4 + 0.2, f"unknown-{at + 1}", False) for at in range(38))
    write_track_report(tmp_path / "a.html", [Timeline("a", 11, turns)], [Recording(speech)], enrol)
    page = visit(tmp_path / "a.html", viewport={"width": width, "height": 720})
    board = page.locator(".board").bounding_box()
    assert board["y"] + board["height"] <= 720
    page.locator(".board").evaluate("board => board.scrollTop = 9999")
    assert page.locator(".ruler").bounding_box()["y"] == pytest.approx(board["y"], abs=1)
    assert page.locator(".head .name").evaluate_all("names => names.every(e => e.scrollWidth <= e.clientWidth)")
    assert page.locator(".talk").last.is_visible()
    page.locator(".row").first.click()
    page.locator(".dock").click()
    assert page.evaluate(f"{AUDIO}.paused && scrollY > 1000")


def test_several_files_are_listed_with_those_that_failed(visit, tmp_path, speech):
    timelines = [Timeline("a.wav", 11, TURNS), Timeline("b.wav", 11, ())]
    failure = Failure("secret/c.wav", AudioError("secret/c.wav: it is empty"))
    write_track_report(tmp_path / "a.html", timelines, [Recording(speech)] * 2, enrol, [failure])
    page = visit(tmp_path / "a.html")
    assert [" ".join(text.split()) for text in page.locator(".files li").all_inner_texts()] == [
        "c.wav Left out: it is empty",
        "a.wav 0:11 · Ada · Bo · 1 unknown voice",
        "b.wav 0:11",
    ]
    page.get_by_role("link", name="b.wav").click()
    assert page.locator(":target h2").inner_text() == "b.wav"


def test_scores_in_words(visit, tmp_path, speech):
    expected = {
        -900: "Weak match fits someone else",
        math.log(4.2): "Weak match fits this speaker about 4 times",
        math.log(99): "Moderate match fits this speaker about 90 times",
        math.log(250): "Strong match fits this speaker about 200 times",
        math.log(3100): "Very strong match fits this speaker about 3,000 times",
        900: "Very strong match fits this speaker over 10,000 times",
        None: "Not scored",
    }
    turns = [Turn(at, at + 1, "Ada", score=llr) for at, llr in enumerate(expected)] + [
        Turn(9, 10, "unknown-1", False, 2, "Bo")
    ]
    write_track_report(tmp_path / "a.html", [Timeline("a", 11, tuple(turns))], [Recording(speech)], enrol)
    rows = visit(tmp_path / "a.html").locator(".row").all_inner_texts()
    for row, words in zip(rows, [*expected.values(), "No match nearest is Bo (llr 2.0)"], strict=True):
        assert words in " ".join(row.split())


def test_an_archives_voice_is_named_by_its_id_and_a_forgotten_one_is_not_offered(tmp_path, speech):
    turns = (Turn(0, 3, "voice-12", False), Turn(4, 8, "unknown", False))
    write_report(tmp_path / "a.html", [Timeline(speech, 11, turns)], [speech])
    page = html.unescape((tmp_path / "a.html").read_text(encoding="utf-8"))
    assert page.count("<code>") == page.count("<code>voxtrace voices name voice-12 '' --archive ARCHIVE<") == 1
    assert "with your archive's path for ARCHIVE." in page
