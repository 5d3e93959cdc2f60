"""Where programs find their folders, for each kind of competition."""

from typing import Literal

from podium.contract.views import Folder, Layout, Mirror, Role, View

LayoutName = Literal["Podium"]
Mode = Literal["Sequential", "Concurrent"]

# Each container has its own folder of the working volume here.
HOME = "/podium"

_MIRRORS = (
    Mirror(Folder.PREDICTIONS, Folder.CHECKED_PREDICTIONS),
    Mirror(Folder.SHARED, Folder.SCORING_SHARED, both_ways=True),
)

_UNTRUSTED_PLACES = {
    "submission": Folder.SUBMISSION,
    "input": Folder.INPUT_DATA,
    "output": Folder.PREDICTIONS,
    "shared": Folder.SHARED,
}
_UNTRUSTED_VARIABLES = {
    "submission_program": "submission",
    "input": "input",
    "output": "output",
    "predictions": "output",
    "shared": "shared",
    "tmp": "temp",
}
_SCORING = View(
    places={
        "program": Folder.SCORING_PROGRAM,
        "input": Folder.SCORING_INPUT,
        "input/res": Folder.CHECKED_PREDICTIONS,
        "input/ref": Folder.REFERENCE_DATA,
        "output": Folder.OUTPUT,
        "shared": Folder.SCORING_SHARED,
    },
    variables={
        "program": "program",
        "input": "input",
        "output": "output",
        "predictions": "input/res",
        "hidden": "input/ref",
        "shared": "shared",
        "tmp": "temp",
    },
    workdir="program",
)

_PODIUM = Layout(
    root=f"{HOME}/run",
    views={
        Role.INGESTION: View(
            places={"program": Folder.INGESTION_PROGRAM, **_UNTRUSTED_PLACES},
            variables={"program": "program", **_UNTRUSTED_VARIABLES},
            workdir="program",
        ),
        Role.SUBMISSION: View(
            places=_UNTRUSTED_PLACES,
            variables={"program": "submission", **_UNTRUSTED_VARIABLES},
            workdir="submission",
        ),
        Role.SCORING: _SCORING,
    },
    mirrors=_MIRRORS,
)

LAYOUTS: dict[tuple[LayoutName, Mode], Layout] = {
    ("Podium", "Sequential"): _PODIUM,
    ("Podium", "Concurrent"): _PODIUM,
}
