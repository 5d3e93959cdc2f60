"""Defines the install step, in which pip installs requirements: its plan, container and folders.

The step's referee reports a StagingResult, since the packages become a staged source. For a submission's requirements,
its `sha256` is their folder under packages/, or empty if the submission has none.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

from podium.contract.layouts import HOME
from podium.contract.plan import Installation, SourceKind
from podium.contract.pod import CONTROL
from podium.contract.variables import join_variables, to_variables

CONTAINER = "install"
VARIABLE = "PODIUM_INSTALL_PLAN"

# pip sees these folders under ROOT, by variable. A requirements file may refer to ${PODIUM_PROGRAM}.
ROOT = f"{HOME}/run"
PLACES = {"program": "program", "output": "output", "tmp": "temp"}
# These are all the folders in the container's part of the working volume, which it mounts at HOME.
FOLDERS = (CONTROL, "tmp", *(f"run/{place}" for place in PLACES.values()))


@dataclass(frozen=True)
class SubmittedRequirements:
    """Says that the requirements are a submission's, and so are not trusted."""

    image: str  # the one that pip runs in
    max_bytes: int
    needs_metadata: bool  # a submission with no metadata file is results, which need no packages
    filename: str | None = None  # of the upload


@dataclass(frozen=True)
class InstallPlan:
    """Tells the referee what to install, and within which limits."""

    installation: Installation
    source: SourceKind | None  # of the program's files, which are mounted only if they hold the requirements file
    time_limit: int
    scratch_bytes: int
    start_timeout: int
    submitted: SubmittedRequirements | None = None  # if set, `source` is the submission, which only the referee mounts

    def variables(self) -> dict[str, str]:
        """Returns the environment variables that hold this plan."""
        return to_variables(VARIABLE, json.dumps(asdict(self), separators=(",", ":"), ensure_ascii=False))

    @classmethod
    def from_variables(cls, environment: Mapping[str, str]) -> Self:
        values = json.loads(join_variables(VARIABLE, environment))
        submitted = SubmittedRequirements(**values["submitted"]) if values.get("submitted") else None
        return cls(**values | {"installation": Installation(**values["installation"]), "submitted": submitted})


def group_id(user_id: int) -> int:
    """Returns the install container's group. It differs from the referee's, so pip cannot read the referee's mounts."""
    return user_id - 3
