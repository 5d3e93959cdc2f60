"""Defines `podium run`, which starts a dry run and prints its result."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.bundles.model import Options
from podium.cli.competitions import bundle_options as shared
from podium.cli.submissions.submit import Format
from podium.cli.terminal import show, show_json, tell
from podium.contract import volume
from podium.contract.reasons import Failure
from podium.metrics.scorer import PRIVATE_LOG

if TYPE_CHECKING:
    from podium.api.submission import Run

_LOG_LINES = 15


@shared.with_options
def run(
    bundle: shared.BundleArgument,
    options: Options,
    submission: Annotated[Path, typer.Argument(help="A file, a folder, or a zip or tar archive.")],
    phase: Annotated[
        str, typer.Option(help="A Phase's name, or its position from 1 among those that take submissions.")
    ] = "1",
    output: Annotated[
        Format, typer.Option("--output", "-o", case_sensitive=False, help="json prints the Submission's status.")
    ] = Format.TEXT,
    directory: Annotated[
        Path | None,
        typer.Option("--directory", "-d", help="Where to keep logs and outputs. Default: a new one in /tmp."),
    ] = None,
) -> None:
    """Score a submission on this machine, with no cluster and no sandbox. It ignores the schedule and the images."""
    from podium.cli.competitions.dry_run import dry_run  # imported here, so other commands start quickly

    try:
        with shared.loaded(bundle, replace(options, shift_dates=True)) as imported:
            status = dry_run(imported, submission, phase, directory)
    except (Failure, OSError) as error:
        tell(f"Error: {error}")
        raise typer.Exit(1) from error

    for line in f"{status.state} ({status.reason}): {status.message}".splitlines():
        tell(line)
    for one in status.runs:
        _tell_what_a_metric_hid(one)
    tell(f"Logs and outputs: {status.results_folder}")
    if any(one.scores_truncated for one in status.runs):
        tell(
            "Warning: scoring gave more scores than a status holds, here as on a cluster. Its scores file has them all."
        )
    if output == Format.JSON:
        show_json(status.json_dict())
    else:
        for one in status.runs:
            for key, score in (one.scores or {}).items():
                show(f"{one.phase} {key}: {score}" if len(status.runs) > 1 else f"{key}: {score}")
    if status.state != "Succeeded":
        raise typer.Exit(1)


def _tell_what_a_metric_hid(run: "Run") -> None:
    """Prints the end of the log that a metric keeps from participants."""
    private = Path(run.results or "", volume.OUTPUT, PRIVATE_LOG)
    if not run.results or not private.is_file():
        return
    if lines := private.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:]:
        tell(f"{run.phase}: participants do not see this, from {PRIVATE_LOG}:")
        for line in lines:
            tell(f"  {line}")
