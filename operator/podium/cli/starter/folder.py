"""Fills in the templates of `podium init`, and writes the folder only if all of it can be written."""

import csv
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from podium.api.json_schema import json_schema_text
from podium.api.programs import Metric
from podium.bundles.files import visible
from podium.bundles.objects import UniqueNames, slug
from podium.cli.errors import CommandError
from podium.cli.starter import made_up_data
from podium.contract.objects import Json
from podium.metrics.inspection import Description, SolutionError, describe, write_sample

SCHEMA = ".podium.schema.json"
SAMPLE_FILE = "sample_submission.csv"
SAMPLE_CODE = "sample_submission"
_MADE_UP_DATASETS = ("a", "b", "c")


@dataclass(frozen=True)
class Request:
    """Holds what the organiser asked for."""

    folder: Path
    template: str
    metric: Json  # the fields of `scoring.metric` that were given
    metric_file: Path | None
    solutions: list[Path]


@dataclass(frozen=True)
class Written:
    """Lists the new files, and the sample submission among them, relative to the folder."""

    files: list[Path]
    sample: str


@dataclass(frozen=True)
class _Dataset:
    """Holds what the templates need about one solution file. Its paths are relative to the folder."""

    label: str
    phase: str
    solution: str
    data: str
    metric: Json
    description: Description
    sample_columns: list[str]


def write_competition(request: Request, tell: Callable[[str], None]) -> Written:
    """Writes the competition, and tells how it read each solution. It never replaces a file."""
    folder = request.folder
    if folder.exists() and not folder.is_dir():
        raise CommandError(f"{folder} is a file. Name a folder.")
    if not (name := slug(folder.resolve().name, 28)):
        raise CommandError(f"The folder names the Competition, so {folder} needs a letter from a to z, or a digit.")
    if other := next((path for path in visible(folder) if _is_yaml(path)), None) if folder.exists() else None:
        raise CommandError(f"{other} exists, and Podium reads all YAML files in a folder. Choose another folder.")
    with tempfile.TemporaryDirectory(prefix="podium-") as scratch:
        draft = Path(scratch)
        datasets = _datasets(request, name, draft, tell)
        _render(request, name, datasets, draft)
        files = sorted(path.relative_to(draft) for path in draft.rglob("*") if path.is_file())
        if clash := next((path for file in files for path in (file, *file.parents) if _is_taken(folder / path)), None):
            raise CommandError(f"{folder / clash} exists, and nothing is replaced. Move it, or choose another folder.")
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(draft / file, folder / file)
    return Written(files, SAMPLE_FILE if request.template == "results" else SAMPLE_CODE)


def _datasets(request: Request, name: str, draft: Path, tell: Callable[[str], None]) -> list[_Dataset]:
    """Puts each solution and its sample submission into the draft."""
    several = request.template == "datasets"
    made_up: list[Path | None] = [None] * (len(_MADE_UP_DATASETS) if several else 1)
    names, datasets = UniqueNames(), []
    for number, given in enumerate(request.solutions or made_up):
        label = _label(given, request.solutions) if given else _MADE_UP_DATASETS[number]
        phase = names.under(name, label, number + 1) if several else name
        label = phase.removeprefix(f"{name}-")
        home = Path("datasets", label) if several else Path()
        data, solution = home / ("data" if request.template == "results" else "input"), home / "solution.csv"
        if given:
            solution = _include(given, request.folder, draft, home / f"solution{_ending(given)}")
        else:
            made_up_data.write_dataset(request.metric["name"], number, draft / solution, draft / data)
        path = given or draft / solution
        try:
            description = describe(path, request.metric)
        except SolutionError as error:
            raise CommandError(f"{path}: {error}") from error
        if given:
            _tell_how_it_was_read(given, description, tell)
        metric = _with_columns(request.metric, description)
        sample = draft / (SAMPLE_FILE if request.template == "results" else data / SAMPLE_FILE)
        sample.parent.mkdir(parents=True, exist_ok=True)
        write_sample(path, metric, sample)
        with sample.open(encoding="utf-8", newline="") as file:
            columns = next(csv.reader(file))
        datasets.append(_Dataset(label, phase, solution.as_posix(), data.as_posix(), metric, description, columns))
    if len({bool(dataset.description.private) for dataset in datasets}) > 1:
        raise CommandError("Some solutions have Private rows and some have none. Give them to all, or to none.")
    return datasets


def _render(request: Request, name: str, datasets: list[_Dataset], draft: Path) -> None:
    environment = Environment(
        loader=PackageLoader("podium.cli.starter"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"yaml": _as_yaml, "code": _as_markdown_code}
    file = request.metric_file
    values = {
        "name": name,
        "title": " ".join(re.sub("[-_]", " ", request.folder.resolve().name).split())[:200],
        "template": request.template,
        "datasets": datasets,
        "first": datasets[0],
        "metric": Metric.model_validate(datasets[0].metric),
        "metric_file": file and _include(file, request.folder, draft, Path(file.name)).as_posix(),
        "has_data": not request.solutions,
        "schema": SCHEMA,
        "next_year": datetime.now(UTC).year + 1,
    }
    templates = {"competition.yaml": "competition.yaml", "overview.md": "overview.md"}
    if request.template != "results":
        templates |= {"ingest.py": "ingest.py", f"{SAMPLE_CODE}/model.py": "model.py"}
    if request.template == "datasets":
        templates["datasets.yaml"] = "datasets.yaml"
    for path, template in templates.items():
        (draft / path).parent.mkdir(exist_ok=True)
        (draft / path).write_text(environment.get_template(f"{template}.j2").render(values), "utf-8")
    (draft / SCHEMA).write_text(json_schema_text(), "utf-8")


def _include(given: Path, folder: Path, draft: Path, name: Path) -> Path:
    """Returns the file's path in the folder. One from elsewhere is copied to `name`."""
    if not given.is_file():
        raise CommandError(f"There is no file {given}.")
    path = given.parent.resolve() / given.name
    if path.is_relative_to(folder.resolve()):
        return path.relative_to(folder.resolve())
    (draft / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(given, draft / name)
    return name


def _label(solution: Path, solutions: list[Path]) -> str:
    """Names a dataset after its file or, if the files have one name, after its folder."""
    has_own_name = [other.name for other in solutions].count(solution.name) == 1
    return solution.name.partition(".")[0] if has_own_name else solution.resolve().parent.name


def _ending(solution: Path) -> str:
    ending = solution.suffix.lower()
    return f".csv{ending}" if ending in (".gz", ".zip") else ".csv"


def _with_columns(metric: Json, found: Description) -> Json:
    """Names every column, so that the manifest shows how the file is read."""
    fields = {key: value for key, value in metric.items() if key not in ("id", "target", "usage")}
    fields |= {"id": found.id, "target": found.targets[0] if len(found.targets) == 1 else found.targets}
    is_named = found.private or (found.usage and found.usage.strip().casefold() != "usage")
    return fields | ({"usage": found.usage} if is_named else {})


def _tell_how_it_was_read(path: Path, found: Description, tell: Callable[[str], None]) -> None:
    targets = ", ".join(found.targets[:10]) + (", ..." if len(found.targets) > 10 else "")
    counts = {"public": found.public, "private": found.private, "ignored": found.ignored}
    rows = ", ".join(f"{count:,} {part}" for part, count in counts.items() if count)
    tell(f"{path}: the id is {found.id}, and participants predict {targets}. Rows: {rows}.")
    for warning in found.warnings:
        tell(f"Warning: {path}: {warning}")


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _is_taken(path: Path) -> bool:
    return not path.is_dir() and (path.exists() or path.is_symlink())


def _as_yaml(value: object) -> str:
    """Writes a value on one line, quoted where YAML needs that."""
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=1 << 30)
    return text.strip()[1:-1]


def _as_markdown_code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
