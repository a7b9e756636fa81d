from pathlib import Path

import pytest

FILES = {
    "key": "a/1 a/2 target\na/1 b/2 nontarget\nb/1 b/2 target\n",
    "good": "a/1 a/2 2.0\na/1 b/2 1.0\nb/1 b/2 3.0\n",
    "sure": "a/1 a/2 -inf\na/1 b/2 1.0\nb/1 b/2 3.0\n",
    "ref.rttm": "SPEAKER f 1 0 10 <NA> <NA> ada <NA> <NA>\n",
    "sys.rttm": "SPEAKER f 1 1 9 <NA> <NA> ada 4.5 <NA>\n",
}


@pytest.fixture
def run(cli):
    for name, text in FILES.items():
        Path(name).write_text(text)
    return lambda line: cli("eval", *line.split())


def test_a_failed_file_does_not_stop_the_others(run):
    result = run("good absent sure --key key --json --plot det.svg")
    good, absent, sure = result.records
    assert result.status == 2
    assert (good["file"], good["eer"], good["min_dcf"]) == ("good", 0, 0)
    assert set(absent) == {"file", "error"}
    assert sure["cllr"] is None
    assert "good (EER 0.00%)" in Path("det.svg").read_text()


def test_text_output(run):
    assert "EER        0.00%  (95%: 0.00% to 0.00%)" in run("good --key key --bootstrap 20").out
    assert "best F     94.74% at 4.5" in run("sys.rttm --key ref.rttm").out


def test_tracking_with_a_collar(run):
    result = run("sys.rttm --key ref.rttm --collar 1 --speakers ada --json --plot det.png")
    (row,) = result.records
    assert (result.status, row["der"], row["f"], row["speech"]) == (0, 0, 1, 8)
    assert Path("det.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("speakers", ["ada,ben", "ada --speakers ben"])
def test_every_listed_speaker_is_a_target(run, speakers):
    Path("ref.rttm").write_text(FILES["ref.rttm"] + "SPEAKER f 1 10 10 <NA> <NA> ben <NA> <NA>\n")
    assert run(f"sys.rttm --key ref.rttm --json --speakers {speakers}").records[0]["recall"] == 9 / 20


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("good --key key --collar 1", "--collar does not apply"),
        ("sys.rttm --key ref.rttm --p-target 0.1", "--p-target does not apply"),
        ("good --key key --preset sre166", "did you mean 'sre16'"),
        ("good --key key --p-target 1", "between 0 and 1"),
        ("good --key key --plot det.doc", ".png"),
        ("good --key key --plot key", "would overwrite"),
    ],
)
def test_wrong_options(run, line, cause):
    result = run(line)
    assert result.status == 2
    assert cause in result.err
