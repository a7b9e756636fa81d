"""Fills a template from `assets/` and streams it to a file."""

from typing import Any

from voxtrace.errors import require
from voxtrace.files import PathLike, replacing
from voxtrace.formats.clock import clock


def write_page(path: PathLike, template: str, **values: Any) -> None:
    jinja2 = require("jinja2", "report")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("voxtrace.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["clock"] = clock
    # A file name need not be valid Unicode.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as page:
        page.writelines(environment.get_template(template).generate(values))
