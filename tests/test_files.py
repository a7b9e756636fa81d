import pytest

from voxtrace.errors import StoreError
from voxtrace.files import replacing


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "talk.srt").touch(0o600)
    with replacing(path) as scratch:
        scratch.write_text("named")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("named", 0o600)


def test_a_failure_leaves_the_earlier_file_alone(tmp_path):
    (path := tmp_path / "talk.srt").write_text("earlier")
    with pytest.raises(StoreError, match=r"talk\.srt: can't write: full"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
