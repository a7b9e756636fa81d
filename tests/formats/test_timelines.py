import csv
import io
import json

import pytest

from voxtrace.formats.timelines import format_turn, header
from voxtrace.timeline import Turn

TURNS = (Turn(0, 1.5, 'Zoë "Z", B', score=-2.5), Turn(2, 3, "unknown-1", known=False))


@pytest.mark.parametrize(("calibrated", "key"), [(True, "llr"), (False, "score")])
def test_json(calibrated, key):
    rows = [json.loads(format_turn("json", turn, "a.wav", calibrated)) for turn in TURNS]
    assert rows == [
        {"file": "a.wav", "start": 0, "end": 1.5, "speaker": 'Zoë "Z", B', "known": True, key: -2.5},
        {"file": "a.wav", "start": 2, "end": 3, "speaker": "unknown-1", "known": False, key: None},
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", " =1", "\r=1"])
def test_csv_cells_are_never_formulas(name):
    text = header("csv") + format_turn("csv", Turn(0, 1, name, score=-2.5), name)
    (row,) = csv.DictReader(io.StringIO(text, newline=""))
    assert (row["file"], row["speaker"], row["llr"]) == ("'" + name, "'" + name, "-2.5")


def test_audacity_labels_are_three_fields():
    assert format_turn("audacity", Turn(0, 1.5, "Ada\tL"), "a.wav") == "0.000000\t1.500000\tAda L\n"
