"""The words that a layout is written in: who runs, which folders exist, and where each program sees them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto


class Role(StrEnum):
    INGESTION = auto()
    SUBMISSION = auto()
    SCORING = auto()

    @property
    def trusted(self) -> bool:
        return self is Role.SCORING


class Slot(StrEnum):
    """A source that a run is given."""

    INGESTION = "ingestion"
    SCORING = "scoring"
    SUBMISSION = "submission"
    INPUT_DATA = "input-data"
    REFERENCE_DATA = "reference-data"


class Folder(StrEnum):
    """No folder is seen by both sides: what crosses goes through a mirror."""

    # The untrusted side
    INGESTION_PROGRAM = auto()
    SUBMISSION = auto()
    INPUT_DATA = auto()
    PREDICTIONS = auto()
    SHARED = auto()
    # The scoring side
    SCORING_PROGRAM = auto()
    SCORING_INPUT = auto()
    CHECKED_PREDICTIONS = auto()
    REFERENCE_DATA = auto()
    OUTPUT = auto()
    SCORING_SHARED = auto()


DATA_FOLDERS = {Folder.INPUT_DATA: Slot.INPUT_DATA, Folder.REFERENCE_DATA: Slot.REFERENCE_DATA}
PROGRAM_FOLDERS = {Folder.INGESTION_PROGRAM: Slot.INGESTION, Folder.SCORING_PROGRAM: Slot.SCORING}


@dataclass(frozen=True)
class View:
    """What one program sees. Paths are relative to the layout's root."""

    places: Mapping[str, Folder]
    variables: Mapping[str, str]
    workdir: str


@dataclass(frozen=True)
class Mirror:
    source: Folder
    target: Folder
    both_ways: bool = False


@dataclass(frozen=True)
class Layout:
    root: str
    views: Mapping[Role, View]
    mirrors: tuple[Mirror, ...]

    def home(self, folder: Folder) -> str:
        """Where the folder really is, in the run's working volume."""
        return next(
            f"{role}/run/{place}"
            for role in (Role.INGESTION, Role.SCORING)
            for place, found in self.views[role].places.items()
            if found is folder
        )

    def folders(self) -> set[Folder]:
        return {folder for view in self.views.values() for folder in view.places.values()}
