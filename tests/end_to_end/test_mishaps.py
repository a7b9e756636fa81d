"""Real processes whose disk fills or whose streams are closed."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest
from samples import DEMO

VOXTRACE = [sys.executable, "-m", "voxtrace"]
JOHN = DEMO / "clips/John.opus"
pytestmark = pytest.mark.usefixtures("gallery")


def without_room(*arguments, **streams):
    """No file can grow beyond ten bytes."""
    streams = streams or {"capture_output": True}

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    return subprocess.run([*VOXTRACE, *arguments], preexec_fn=limit, text=True, **streams)


@pytest.mark.parametrize("command", [["enroll", "Cori", DEMO / "clips/Cori.opus"], ["track", JOHN, "-o", "turns.csv"]])
def test_a_full_disk_loses_nothing(cli, gallery, command):
    Path("turns.csv").write_text("earlier")
    done = without_room(*command)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert gallery.names() == ["John", "Linda"]
    assert Path("turns.csv").read_text() == "earlier"
    assert not list(Path().glob(".*"))


def test_a_full_log_is_not_taken_for_a_rejection(tmp_path):
    with (tmp_path / "log").open("w") as log:
        assert without_room("verify", "John", JOHN, stdout=log, stderr=log).returncode == 2


def test_closed_streams():
    done = subprocess.run(["sh", "-c", '"$@" <&- >&-', "sh", *VOXTRACE, "track", JOHN], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
