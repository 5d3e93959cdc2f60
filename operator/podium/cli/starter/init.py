"""Implements `podium init`, which writes a competition that runs as it is."""

import difflib
import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated, get_args

import typer

from podium.cli.errors import CommandError
from podium.cli.terminal import show, tell
from podium.contract.metrics import MetricName
from podium.contract.objects import Json

METRICS: tuple[str, ...] = get_args(MetricName)


class Template(StrEnum):
    """Lists the kinds of competition to start from."""

    RESULTS = "results"
    CODE = "code"
    DATASETS = "datasets"


class Order(StrEnum):
    """Lists the directions of a metric file's score."""

    ASCENDING = "Ascending"
    DESCENDING = "Descending"


def init(
    folder: Annotated[Path, typer.Argument(help="The folder to write. It also names the Competition.")],
    solution: Annotated[
        list[Path] | None,
        typer.Option(help="A CSV file with the answers; with datasets, one for each. Default: made-up data."),
    ] = None,
    metric: Annotated[str | None, typer.Option(help=f"{', '.join(METRICS)}, or a Kaggle metric's .py file.")] = None,
    template: Annotated[
        Template,
        typer.Option(case_sensitive=False, help="Participants send results, code, or code for several datasets."),
    ] = Template.RESULTS,
    id_column: Annotated[
        str | None, typer.Option("--id", help="The column that names each row. Default: `id`, or else the first.")
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(help="A column to predict; repeatable. Default: all others.")
    ] = None,
    usage: Annotated[
        str | None, typer.Option(help="The column of Public, Private and Ignored. Default: Usage.")
    ] = None,
    order: Annotated[
        Order | None, typer.Option(case_sensitive=False, help="For a metric file. Ascending: lower is better.")
    ] = None,
) -> None:
    """Write a competition that runs as it is, with a site, an overview page and a sample submission."""
    from podium.cli.starter.folder import Request, write_competition

    solutions = solution or []
    if len(solutions) > 1 and template is not Template.DATASETS:
        raise typer.BadParameter("Several solutions need --template datasets.", param_hint="--solution")
    if not solutions and (id_column or target or usage or _is_file(metric)):
        raise typer.BadParameter("--id, --target, --usage and a metric file need it.", param_hint="--solution")
    if solutions and not metric:
        raise typer.BadParameter(f"Choose one of {', '.join(METRICS)}.", param_hint="--metric")
    columns = {field: value for field, value in (("id", id_column), ("target", target), ("usage", usage)) if value}
    metric = metric or "accuracy"
    metric_file = Path(metric) if _is_file(metric) else None
    request = Request(folder, template, _metric_fields(metric, order) | columns, metric_file, solutions)
    try:
        written = write_competition(request, tell)
    except (CommandError, OSError) as error:
        tell(f"Error: {error}")
        raise typer.Exit(1) from error
    for path in written.files:
        show(str(folder / path))
    tell(f"Describe the task in {folder / 'overview.md'}, and set the deadline in {folder / 'competition.yaml'}. Next:")
    tell(f"  {shlex.join(['podium', 'run', str(folder), str(folder / written.sample)])}")
    tell(f"  {shlex.join(['podium', 'apply', str(folder)])}")


def _is_file(metric: str | None) -> bool:
    return bool(metric and metric.lower().endswith(".py"))


def _metric_fields(typed: str, order: Order | None) -> Json:
    if _is_file(typed):
        if not order:
            message = "Say which way the file's score is better: Ascending for lower, Descending for higher."
            raise typer.BadParameter(message, param_hint="--order")
        return {"file": Path(typed).name, "order": order.value}
    name = "_".join(typed.lower().replace("-", " ").split())
    if name not in METRICS:
        hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, METRICS, 1, 0.5))
        raise typer.BadParameter(
            f"There is no {typed}.{hint} Choose one of {', '.join(METRICS)}.", param_hint="--metric"
        )
    if order:
        raise typer.BadParameter(f"{name} has its own direction. Leave it out.", param_hint="--order")
    return {"name": name}
