import csv
import io
import json

import pytest

from voxtrace.errors import UsageError
from voxtrace.formats.timelines import FORMATS, format_timelines, format_turn, header
from voxtrace.timeline import Timeline, Turn

TURNS = (Turn(0, 1.5, 'Zoë "Z", B', score=-2.5), Turn(2, 3, "unknown-1", known=False))
SHOW = Timeline("my show.wav", 3, TURNS)


@pytest.mark.parametrize(("calibrated", "key"), [(True, "llr"), (False, "score")])
def test_json(calibrated, key):
    rows = map(json.loads, format_timelines("json", [Timeline("a.wav", 3, TURNS, calibrated)]).splitlines())
    assert list(rows) == [
        {"file": "a.wav", "start": 0, "end": 1.5, "speaker": 'Zoë "Z", B', "known": True, key: -2.5},
        {"file": "a.wav", "start": 2, "end": 3, "speaker": "unknown-1", "known": False, key: None},
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", " =1", "\r=1"])
def test_csv_cells_are_never_formulas(name):
    text = format_timelines("csv", [Timeline(name, 1, (Turn(0, 1, name, score=-2.5),))])
    (row,) = csv.DictReader(io.StringIO(text, newline=""))
    assert (row["file"], row["speaker"], row["llr"]) == ("'" + name, "'" + name, "-2.5")


def test_audacity_labels_are_three_fields_of_one_recording():
    assert format_turn("audacity", Turn(0, 1.5, "Ada\tL"), "a.wav") == "0.000000\t1.500000\tAda L\n"
    with pytest.raises(UsageError, match="one recording"):
        format_timelines("audacity", [SHOW, SHOW])


@pytest.mark.parametrize("format", FORMATS)
def test_live_output_is_the_same_text(format):
    live = header(format) + "".join(format_turn(format, turn, SHOW.file) for turn in TURNS)
    assert live == format_timelines(format, [SHOW])
