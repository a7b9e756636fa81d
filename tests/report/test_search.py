from collections import namedtuple

import pytest

from voxtrace.report import write_search_report

Hit = namedtuple("Hit", "file start end llr")


def test_hits_have_playable_excerpts_unless_their_file_is_gone(visit, tmp_path, speech):
    write_search_report(tmp_path / "a.html", "<script>", [Hit(speech, 2, 5, 9), Hit("old/<b>.wav", 3700, 3710, 3)])
    page = visit(tmp_path / "a.html", viewport={"width": 360, "height": 700})
    assert page.locator("h1").inner_text() == "<script>"
    assert page.locator(".name").all_inner_texts() == ["John.opus", "<b>.wav"]
    assert "1:01:40 – 1:01:50" in page.locator(".hit").last.inner_text()
    assert "No excerpt: no such file" in page.locator(".hit").last.inner_text()
    page.locator("h1").click()  # a browser plays nothing until its user has done something
    assert page.locator("audio").evaluate("a => a.play().then(() => a.duration)") == pytest.approx(3, abs=0.1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_no_hits(tmp_path):
    write_search_report(tmp_path / "a.html", "Ada", [])
    assert "This voice was not found" in (tmp_path / "a.html").read_text(encoding="utf-8")
