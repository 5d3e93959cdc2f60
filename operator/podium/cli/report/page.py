"""Renders a report's HTML page, which needs no other file."""

import json
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from podium.cli.report import figures, wording
from podium.cli.report.board_table import board_table
from podium.cli.report.drawing import Drawing, is_drawable
from podium.cli.report.findings import Findings
from podium.cli.report.folder import MARK
from podium.cli.terminal import plain
from podium.contract.objects import Json
from podium.rules.board_csv import places_gained

_MOST_COLUMNS = 8


def page_of(findings: Findings, drawings: Mapping[str, Drawing]) -> str:
    environment = Environment(
        loader=PackageLoader("podium.cli.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Control characters in a name could reverse the text around it.
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    for function in (wording.heading, wording.number, wording.p_value, wording.percent, wording.counted, places_gained):
        environment.filters[function.__name__] = function
    environment.filters["shortened"] = wording.shortened
    results = findings.results
    setups = list({_setup(run): run for entry in findings.digests["entries"] for run in entry["runs"]}.items())
    numbers = {key: number for number, (key, _) in enumerate(setups, 1)}
    return environment.get_template("report.html").render(
        vars(findings),
        mark=Markup(MARK),
        competition=results.records.competition,
        phase=results.records.phase,
        table=board_table(results, _MOST_COLUMNS),
        figures={name: Markup(drawing.inline(name)) for name, drawing in drawings.items()},
        names_are_drawable=all(is_drawable(row.participant) for row in results.ranked[: figures.MOST_ROWS]),
        most_rows=figures.MOST_ROWS,
        most_tested=figures.MOST_TESTED,
        setups=[run for _, run in setups],
        setup_of=lambda run: numbers[_setup(run)],
    )


def _setup(run: Json) -> str:
    """Returns what most runs of a Phase share, so that the page lists it once."""
    return json.dumps([run["phase"], run["sources"], run["images"]])
