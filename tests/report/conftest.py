from importlib.resources import files

import pytest


@pytest.fixture(scope="session")
def speech():
    return str(files("voxtrace") / "data/demo/clips/John.opus")


@pytest.fixture
def visit(browser):
    """Open a page. The test fails if it raises an error or asks for anything outside itself.

    Its sounds play at a speed of zero, so that what a test reads doesn't depend on how soon it looks.
    """
    faults, pages = [], []

    def visit(path, **options):
        pages.append(page := browser.new_page(offline=True, **options))
        own = ("blob:", "data:", path.as_uri())
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.set_default_timeout(20_000)
        page.goto(path.as_uri())
        page.evaluate("for (const a of document.querySelectorAll('audio')) a.playbackRate = a.defaultPlaybackRate = 0")
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults
