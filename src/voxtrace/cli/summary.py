"""Prints how long each person speaks in each recording."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from voxtrace.api import serialise
from voxtrace.cli import console
from voxtrace.core.files import Kind, starts_like
from voxtrace.core.timeline import Timeline
from voxtrace.formats.clock import clock
from voxtrace.formats.csv import csv_kind, csv_lines

_NAME = "a table of talk times"
_AS_TEXT = Kind(_NAME, (".csv", ".json", ".jsonl", ".txt", ""), starts_like(rb'[^\n]*\n?[^\n]*[" ]share[" ]'))


def summary_kind(output: str) -> Kind:
    return csv_kind(_NAME, serialise.TALK_TIME_FIELDS) if Path(output).suffix.lower() == ".csv" else _AS_TEXT


def print_summary(timelines: Iterable[Timeline], format: str) -> None:
    records = [record for timeline in timelines for record in serialise.talk_times(timeline)]
    console.erase_progress()
    if format == "csv":
        sys.stdout.writelines(map(console.for_stdout, csv_lines(serialise.TALK_TIME_FIELDS, records)))
    elif format == "json":
        print("[" + ",".join(f"\n  {json.dumps(record)}" for record in records) + "\n]")
    elif format == "jsonl":
        for record in records:
            console.say_json(record)
    else:
        rows = [
            (clock(each["seconds"]), f"{each['share']:.0%}", str(each["turns"]), each["speaker"], each["file"])
            for each in records
        ]
        console.say_table([("time", "share", "turns", "speaker", "file"), *rows], right=range(3))
