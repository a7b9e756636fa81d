from pathlib import Path

from voxtrace.transcripts.episodes import episodes


def test_namesakes_in_folders_of_their_own_take_no_more_work_each(tmp_path, monkeypatch):
    for number in range(40):
        (tmp_path / str(number)).mkdir()
        for name in ("audio.m4a", "audio.vtt"):
            (tmp_path / str(number) / name).touch()
    asked, exists = [], Path.exists
    monkeypatch.setattr(Path, "exists", lambda path: asked.append(path) or exists(path))
    found, unpaired = episodes(tmp_path, tmp_path, tmp_path / "named")
    assert (len(found), unpaired) == (40, [])
    assert all(each.audio == each.transcript.with_suffix(".m4a") for each in found)
    assert len(asked) == len(set(asked))
