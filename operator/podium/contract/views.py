"""Defines the parts of a layout: who runs, which folders exist, and where each program sees them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal


class Role(StrEnum):
    """Names one of a run's programs, and its container."""

    INGESTION = auto()
    SUBMISSION = auto()
    SCORING = auto()

    @property
    def trusted(self) -> bool:
        return self is Role.SCORING


class Slot(StrEnum):
    """Names one of the sources that a run is given."""

    INGESTION = "ingestion"
    SCORING = "scoring"
    SUBMISSION = "submission"
    INPUT_DATA = "input-data"
    REFERENCE_DATA = "reference-data"
    INGESTION_PACKAGES = "ingestion-packages"
    SUBMISSION_PACKAGES = "submission-packages"
    SCORING_PACKAGES = "scoring-packages"
    SUBMITTED_PACKAGES = "submitted-packages"  # from the submission's own requirements.txt

    @classmethod
    def packages(cls, role: Role) -> "Slot":
        return cls(f"{role}-packages")

    @classmethod
    def all_packages(cls, role: Role) -> list["Slot"]:
        """Returns the packages that the role's program can import: its own and, unless it scores, the submission's."""
        return [cls.packages(role), *([] if role.trusted else [cls.SUBMITTED_PACKAGES])]


class Folder(StrEnum):
    """Names one of a run's folders. The untrusted side and scoring share none: files cross through a Mirror."""

    # The untrusted side
    INGESTION_PROGRAM = auto()
    SUBMISSION = auto()
    INPUT_DATA = auto()
    PREDICTIONS = auto()
    SHARED = auto()
    UNSCORED_OUTPUT = auto()
    EXPOSED_REFERENCE = auto()  # only if the organiser's own command names $hidden
    # The scoring side
    SCORING_PROGRAM = auto()
    SCORING_INPUT = auto()
    CHECKED_PREDICTIONS = auto()
    REFERENCE_DATA = auto()
    OUTPUT = auto()
    SCORING_SHARED = auto()
    SCORING_DATA = auto()


DATA_FOLDERS = {
    Folder.SCORING_DATA: Slot.INPUT_DATA,
    Folder.EXPOSED_REFERENCE: Slot.REFERENCE_DATA,
    Folder.INPUT_DATA: Slot.INPUT_DATA,
    Folder.REFERENCE_DATA: Slot.REFERENCE_DATA,
}
PROGRAM_FOLDERS = {Folder.INGESTION_PROGRAM: Slot.INGESTION, Folder.SCORING_PROGRAM: Slot.SCORING}


@dataclass(frozen=True)
class View:
    """Says which folders and variables one program sees. Paths are relative to the layout's root."""

    places: Mapping[str, Folder]
    variables: Mapping[str, str]
    workdir: str
    python_path: str | None = None

    def plus(
        self, places: Mapping[str, Folder], variables: Mapping[str, str] | None = None, workdir: str | None = None
    ) -> "View":
        """Returns this view with further places and variables."""
        merged = {**self.variables, **(variables or {})}
        return View({**self.places, **places}, merged, workdir or self.workdir, self.python_path)


@dataclass(frozen=True)
class Mirror:
    """Says that the referee hard-links the regular files of one folder into another."""

    source: Folder
    target: Folder
    both_ways: bool = False
    reserved: tuple[str, ...] = ()  # patterns of top-level names that never cross


@dataclass(frozen=True)
class Layout:
    """Holds one platform's conventions: each program's view, and which files cross to scoring."""

    root: str
    views: Mapping[Role, View]
    mirrors: tuple[Mirror, ...]
    status_file: Literal["Never", "AfterPrediction", "Always"] = "Never"
    codalab: bool = False  # zips at a source's root are unpacked too, and scoring's input has CodaLab's extra files
    variables_inside_words: bool = False  # $input_data is $input, then _data
    seeds_predictions: bool = False  # a submission with no metadata file is both code and results
    unpacks_submission: bool = True

    def home(self, folder: Folder) -> str:
        """Returns the folder's path in the run's working volume."""
        return next(
            f"{role}/run/{place}"
            for role in (Role.INGESTION, Role.SCORING)
            for place, candidate in self.views[role].places.items()
            if candidate is folder
        )
