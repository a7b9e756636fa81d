"""`voxtrace train`"""

from typing import Annotated

import voxtrace
from voxtrace.cli import console
from voxtrace.cli.options import Jobs, Json, Scheduler, argument, option, workers
from voxtrace.cli.paths import check_output


def train(
    corpus: Annotated[str, argument("A folder per speaker, a CSV or TSV manifest, or a Kaldi data folder.", "CORPUS")],
    *,
    output: Annotated[str, option("The model file to write.", "MODEL", "--output", "-o")],
    recipe: Annotated[
        str, option("default, paper-a-verification, paper-a-tracking, paper-b or a file.", "NAME|FILE.toml")
    ] = "default",
    seed: Annotated[int, option("The same seed gives the same model. Default: 0.", "N")] = 0,
    allow_pipes: Annotated[bool, option("Run the shell commands in a wav.scp.", None, "--allow-pipes")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Fit a model. After an interruption, the same command resumes."""
    check_output(output, [corpus, recipe])
    made = voxtrace.train(
        corpus, output, recipe, seed=seed, allow_pipes=allow_pipes, workers=workers(jobs, scheduler)
    ).provenance
    if as_json:
        console.say_json(file=output, speakers=made["speakers"], hours=made["hours"])
    else:
        console.say(f"{output}: trained on {made['speakers']} speakers, {made['hours']:.2f} h")
