"""A user's work in the app, in Chromium, against the real server."""

import base64
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from samples import DEMO, conversation
from servers import TOKEN

TALK, CORI = DEMO / "conversation.opus", DEMO / "clips/Cori.opus"
AWKWARD = "<img src=x onerror=alert(1)> & 'Søn'/#?"
PLAYED = "[...document.querySelectorAll('audio')].some(a => !a.paused && a.currentTime > %s)"
DROP = """files => {
  const dataTransfer = new DataTransfer();
  const bytes = data => Uint8Array.from(atob(data), c => c.charCodeAt());
  for (const [name, data] of files) dataTransfer.items.add(new File([bytes(data)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""

expect.set_options(timeout=20_000)


@pytest.fixture
def visit(browser):
    """Open the app. The test fails on a script's error, on markup that a name let in, or on a request elsewhere."""
    faults, page = [], browser.new_page()

    def visit(server, fragment=f"#token={TOKEN}"):
        own = (f"{server.address}/", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.endswith("/x") and faults.append("a name became markup"))
        page.set_default_timeout(20_000)
        page.goto(f"{server.address}/{fragment}")
        return page

    yield visit
    page.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def go(page, *links):
    for name in links:
        page.get_by_role("link", name=name, exact=True).first.click()


def plays_past(page, seconds):
    """Playwright's own waiting would need `eval`, which the app forbids."""
    for _ in range(400):
        if page.evaluate(PLAYED % seconds):
            return True
        page.wait_for_timeout(50)
    return False


def downloaded(page, action):
    with page.expect_download() as download:
        action()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def restart(server, page):
    server.kill()
    expect(page.locator("#offline")).to_be_visible()
    server.start()
    page.reload()


def people(page):
    return page.get_by_role("list", name="People").locator(".name")


def test_from_dropped_files_to_a_named_transcript(visit, empty_server, tmp_path):
    page = visit(empty_server, "")
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Unlock")
    expect(page.get_by_text("Drop recordings here")).to_be_visible()
    soundfile.write(long := tmp_path / "long.wav", np.resize(conversation(), 3600 * 8000), 8000)
    with page.expect_file_chooser() as chooser:
        press(page, "Choose files")
    chooser.value.set_files(long)
    page.get_by_text(re.compile(r"Listening · \d+%")).wait_for()
    press(page, "Cancel long.wav")
    expect(page.locator("#activity")).to_be_hidden()
    assert (empty_server.uploads(), empty_server.get("/recordings")) == ([], [])

    words = (DEMO / "conversation.vtt").read_bytes().replace(b"Good evening", b"&lt;img src=x&gt; Good evening")
    files = {"talk.opus": TALK.read_bytes(), "talk.vtt": words, "notes.mp3": b"not audio"}
    page.evaluate(DROP, [[name, base64.b64encode(content).decode()] for name, content in files.items()])
    expect(page.locator("#activity")).to_contain_text("Can't decode it")
    press(page, "Dismiss notes.mp3")
    expect(people(page)).to_have_count(3)
    assert empty_server.uploads() == ["talk.opus", "talk.vtt"]

    go(page, "Recordings", "talk.opus")
    first = page.locator(".cue .name").first.inner_text()
    press(page, f"Listen to {first}")
    assert plays_past(page, 0.1)
    page.get_by_label(f"Name for {first}").fill(AWKWARD)
    page.keyboard.press("Enter")
    expect(page.locator(".cue").first).to_contain_text(f"{AWKWARD}<img src=x> Good evening")
    page.get_by_text("She knew him").click()
    assert plays_past(page, 53.9)
    page.get_by_label("Go to time").fill("0:07")
    page.keyboard.press("Enter")
    expect(page.locator(".cue.current")).to_contain_text("That's right")

    page.locator(".row").last.click()
    press(page, "Correct")
    page.get_by_role("searchbox").fill("Announcer")
    press(page, "Save")
    expect(page.locator(".row .name").last).to_have_text("Announcer")
    restart(empty_server, page)
    expect(page.locator(".row .name").last).to_have_text("Announcer")
    for item, name, text in [
        ("Transcript as text", "talk.named.txt", "Announcer: Thank you both"),
        ("Turns as RTTM", "talk.turns.rttm", "Announcer"),
    ]:
        page.get_by_text("Download", exact=True).click()
        saved, content = downloaded(page, lambda item=item: press(page, item))
        assert saved == name and text in content.decode()
    page.set_viewport_size({"width": 360, "height": 700})
    page.screenshot()  # waits for a frame at the new size
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    go(page, "History")
    page.get_by_role("button", name=re.compile("^Undo: Gave")).click()
    expect(page.locator(".change")).to_have_count(1)
    go(page, "Recordings", "talk.opus")
    expect(page.locator(".row .name").last).to_have_text(AWKWARD)
    press(page, "Remove")
    press(page, "Remove for good")
    expect(page.get_by_text("Drop recordings here")).to_be_visible()
    assert empty_server.uploads() == []


def test_detaching_merging_and_forgetting(visit, own_server):
    page = visit(own_server)
    cori = next(each["voice"] for each in own_server.get("/voices") if each["files"] == 2)
    go(page, cori)
    press(page, f"Listen to {cori} in Cori.opus")
    assert plays_past(page, 0.1)
    press(page, "They are not in Cori.opus")
    expect(page.locator(".appearance")).to_have_count(1)
    press(page, "Undo")
    expect(page.locator(".appearance")).to_have_count(2)
    press(page, "They are not in Cori.opus")
    expect(page.locator(".appearance")).to_have_count(1)
    # These voices give no near miss, so the suggestion is made up. The merge is real.
    pair = [each for each in own_server.get("/voices") if not each["speaker"]]
    page.route("**/suggestions?*", lambda route: route.fulfill(json=[{"first": pair[0], "second": pair[1]}]))
    page.reload()
    page.locator(".suggestion").get_by_role("button", name="Merge").click()
    page.unroute("**/suggestions?*")  # only now, since the page may have been loading before its reload too
    expect(page.locator(".appearance")).to_have_count(2)
    press(page, "Undo")
    expect(page.locator(".appearance")).to_have_count(1)
    press(page, "Merge")
    page.get_by_role("radio", name=re.compile("^voice-")).check()
    press(page, "Merge")
    expect(page.locator(".appearance")).to_have_count(2)
    press(page, "Name")
    page.get_by_role("textbox", name="Name").fill("unknown")
    press(page, "Save")
    expect(page.locator("dialog .problem")).to_contain_text("can't be a speaker's name")
    page.get_by_role("textbox", name="Name").fill("Cori")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("Cori")

    press(page, "Download speech")
    name, content = downloaded(page, lambda: press(page, "Download"))
    assert name == "Cori.wav" and 25 < soundfile.info(io.BytesIO(content)).duration < 40
    go(page, "People", "John")
    press(page, "Forget")
    press(page, "Forget for good")
    expect(people(page)).to_have_text(["Cori", "Linda"])
    restart(own_server, page)
    expect(people(page)).to_have_text(["Cori", "Linda"])
    expect(page.get_by_role("list", name="Enrolled speakers").locator(".name")).to_have_text(["Cori", "Linda"])
    table = downloaded(page, lambda: press(page, "Download talk times"))[1].decode()
    assert (table.count(",Cori,"), table.count(",Linda,"), table.count("John")) == (2, 1, 0)


def test_searching_by_person_and_by_clip(visit, server):
    page = visit(server)
    go(page, "Search")
    believed, cori = (
        page.locator(".hit.believed .name"),
        next(e["voice"] for e in server.get("/voices") if e["files"] == 2),
    )
    for who, found in [("Linda", "1 recording"), (cori, "2 recordings")]:
        page.get_by_label("Person").fill(who)
        press(page, "Search")
        expect(page.locator(".verdict")).to_have_text(f"Found in {found}")
        press(page, "Listen to the wanted voice")
        assert plays_past(page, 0.1)
    page.locator("main input[type=file]").set_input_files(DEMO / "clips/John.opus")
    expect(believed).to_have_text(["conversation.opus"])
    believed.click()
    expect(page.locator(".who")).to_have_text("John")


def test_the_gallery_and_what_the_command_line_changes(visit, own_server, cli):
    page, stores = visit(own_server), ("--gallery", own_server.gallery, "--archive", own_server.archive)
    press(page, "Enrol from a clip")
    page.get_by_role("textbox", name="Name", exact=True).fill("Cory")
    page.locator("dialog input[type=file]").set_input_files(CORI)
    press(page, "Enrol")
    press(page, "Rename Cory")
    page.get_by_role("textbox", name="Name", exact=True).fill("Cori")
    press(page, "Save")
    press(page, "Remove Linda")
    press(page, "Remove for good")
    expect(people(page)).to_have_text(["Cori", "John", re.compile("voice-")])

    assert cli("speakers", "rename", "John", "Jack", *stores[:2]).status == 0
    expect(people(page).nth(1)).to_have_text("Jack")
    go(page, "Recordings")
    assert cli("index", shutil.copy(DEMO / "clips/John.opus", "new.opus"), *stores).status == 0
    Path("new.opus").unlink()
    go(page, "new.opus")
    expect(page.locator("main .notice")).to_contain_text("no such file")
