"""`voxtrace score`"""

import sys
from typing import Annotated

import voxtrace
from voxtrace.cli import console
from voxtrace.cli.options import Json, Scheduler, Scoring, argument, option, workers


def score(
    trials: Annotated[str, argument("A Kaldi, VoxCeleb or NIST trial list.", "TRIALS")],
    *,
    root: Annotated[str | None, option("Where the ids start from. Default: the list's folder.", "DIR")] = None,
    enrolments: Annotated[
        str | None, option("Lines of `model file...`.", "FILE", "--enrolments", "--enrollments")
    ] = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    scoring: Scoring,
) -> None:
    """Print `enrol test score` for each trial."""
    from voxtrace.formats.scores import format_scores

    result = voxtrace.score(
        trials,
        enrolments=enrolments,
        root=root,
        model=scoring.model,
        method=scoring.chosen_method(),
        workers=workers(scoring.jobs, scheduler),
    )
    failures = console.Failures(as_json)
    for failure in result.failures:
        failures.report(failure.file, failure.error)
    console.erase_progress()
    if as_json:
        for trial, value in enumerate(result.scores):
            enrol, test = result.trials.pair(trial)
            console.say_json(enrol=enrol, test=test, **{console.score_key(result.calibrated): round(float(value), 4)})
    else:
        sys.stdout.writelines(map(console.for_stdout, format_scores(result.trials, result.scores)))
    failures.exit()
