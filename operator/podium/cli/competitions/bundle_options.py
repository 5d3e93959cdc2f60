"""Declares the options of every command that takes a bundle, and loads the bundle with them."""

import functools
import inspect
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from podium.bundles.model import Imported, Options
from podium.cli.terminal import tell

BundleArgument = Annotated[
    Path, typer.Argument(help="A CodaLab, AutoDL, Codabench or AIcrowd zip or folder, or Podium manifests.")
]
NameOption = Annotated[str | None, typer.Option("--name", help="The Competition's name. Default: from its title.")]
ImageOption = Annotated[str | None, typer.Option("--image", help="The image for every program, not the bundle's.")]
GpusOption = Annotated[int | None, typer.Option("--gpus", min=0, help="GPUs for the program that runs a submission.")]
ShiftDatesOption = Annotated[
    bool, typer.Option("--shift-dates", help="Open it now: move all dates so that the first phase starts now.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set a YAML value; repeatable. On the objects: Phase/quota.perDay=5, or with a name or a pattern in "
        "place of the kind. Before the import: competition.yaml/phases.*.ingestion_program=PATH. For a dataset on "
        "the old server: UUID=PATH.",
    ),
]
GroundTruthOption = Annotated[
    Path | None, typer.Option("--ground-truth", help="The file or folder with an AIcrowd evaluator's answers.")
]
SiteOption = Annotated[bool, typer.Option("--site", help="Run the participants' web site for it.")]
IgnorePinsOption = Annotated[bool, typer.Option("--ignore-pins", help="Install requirements without their versions.")]
NoRequirementsOption = Annotated[bool, typer.Option("--no-requirements", help="Install no requirements.")]


def _options(
    name: NameOption = None,
    image: ImageOption = None,
    gpus: GpusOption = None,
    shift_dates: ShiftDatesOption = False,
    settings: SetOption = None,
    ground_truth: GroundTruthOption = None,
    ignore_pins: IgnorePinsOption = False,
    no_requirements: NoRequirementsOption = False,
) -> Options:
    return Options(name, image, gpus, shift_dates, settings or (), ground_truth, ignore_pins, no_requirements)


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replaces the command's `options` parameter with the import flags, in the signature that Typer reads."""
    flags = inspect.signature(_options).parameters
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "options"]

    @functools.wraps(command)
    def with_flags(**given: Any) -> None:
        options = _options(**{name: given.pop(name) for name in flags})
        command(options=options, **given)

    with_flags.__dict__["__signature__"] = inspect.Signature([*own, *flags.values()])
    return with_flags


@contextmanager
def loaded(bundle: Path, options: Options) -> Iterator[Imported]:
    """Calls `load_or_exit` with a scratch folder that lasts as long as the block."""
    with tempfile.TemporaryDirectory(prefix="podium-") as scratch:
        yield load_or_exit(bundle, options, Path(scratch))


def load_or_exit(bundle: Path, options: Options, scratch: Path) -> Imported:
    """Loads the bundle and prints its problems. It exits with 1 if any is an error."""
    from podium.bundles.load import load

    imported = load(bundle, options, scratch)
    for problem in sorted(imported.problems, key=lambda problem: problem.severity == "error"):
        tell(" ".join(str(problem).splitlines()))
    if imported.failed:
        raise typer.Exit(1)
    return imported
