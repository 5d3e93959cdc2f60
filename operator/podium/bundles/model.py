"""Defines the options of an import, and its result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from podium.contract.objects import Json
from podium.contract.volume import Area


@dataclass(frozen=True)
class Options:
    """Holds the command-line options that change an import."""

    name: str | None = None
    image: str | None = None
    gpus: int | None = None
    shift_dates: bool = False
    settings: Sequence[str] = ()
    ground_truth: Path | None = None
    ignore_pins: bool = False
    no_requirements: bool = False
    from_url: str | None = None
    site: bool = False


@dataclass(frozen=True)
class Upload:
    """Describes a local file that must be sent to the Competition's volume."""

    path: Path
    filename: str
    area: Area
    origin: Path | None = None  # the file or folder that it was made from


@dataclass(frozen=True)
class Problem:
    """Holds an error or a warning, with the file and the key that it is about."""

    severity: Literal["error", "warning"]
    file: str
    key: str
    message: str

    def __str__(self) -> str:
        return ": ".join(part for part in (self.severity.title(), self.file, self.key, self.message) if part)


@dataclass
class Imported:
    """Collects the result of an import: the manifests, the files to upload by digest, and the problems."""

    objects: list[Json] = field(default_factory=list)
    uploads: dict[str, Upload] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    dialect: str = ""  # the name of the bundle's format, for messages

    @property
    def failed(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    def error(self, file: str, key: str, message: str) -> None:
        self._add(Problem("error", file, key, message))

    def warn(self, file: str, key: str, message: str) -> None:
        self._add(Problem("warning", file, key, message))

    def of_kind(self, kind: str) -> list[Json]:
        return [manifest for manifest in self.objects if manifest["kind"] == kind]

    def named_uploads(self, objects: Sequence[Json] | None = None) -> dict[tuple[str, Area], Upload]:
        """Returns the files that these objects name, by default all, once for each area that needs them."""
        named = {}
        for manifest in self.objects if objects is None else objects:
            if manifest["kind"] not in ("Competition", "Phase", "Submission"):
                continue
            area = Area.SUBMISSIONS if manifest["kind"] == "Submission" else Area.ORGANISER
            for source in maps_in(manifest["spec"]):
                if "fromCompetition" not in source and (upload := self.uploads.get(str(source.get("upload")))):
                    filename = source.get("filename", upload.filename)
                    named[source["upload"], area] = replace(upload, filename=filename, area=area)
        return named

    def borrow(self, competition: str, digests: set[str]) -> None:
        """Makes the objects take these files from another Competition's volume, so that they are not uploaded."""
        for manifest in self.of_kind("Competition") + self.of_kind("Phase"):
            for source in maps_in(manifest["spec"]):
                if str(source.get("upload")) in digests:
                    source["fromCompetition"] = competition

    def _add(self, problem: Problem) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


def maps_in(value: object) -> Iterator[Json]:
    """Yields every dict in a JSON value, at any depth."""
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from maps_in(inner)
