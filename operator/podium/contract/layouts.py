"""Defines where programs find their folders, for each layout and mode."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from podium.contract import volume
from podium.contract.views import Folder, Layout, Mirror, Role, View
from podium.contract.volume import INVALID_FILE

LayoutName = Literal["Podium", "CodaLab", "AutoDL", "Codabench", "AIcrowd"]
Mode = Literal["Sequential", "Concurrent"]

# Each container mounts its own folder of the working volume here.
HOME = "/podium"
_RUN = f"{HOME}/run"

_PREDICTIONS = Mirror(Folder.PREDICTIONS, Folder.CHECKED_PREDICTIONS)
_SHARED = Mirror(Folder.SHARED, Folder.SCORING_SHARED, both_ways=True)
# Only the referee writes the status file.
_PREDICTIONS_WITHOUT_STATUS = replace(_PREDICTIONS, reserved=("metadata",))

_UNTRUSTED_PLACES = {"input": Folder.INPUT_DATA, "output": Folder.PREDICTIONS, "shared": Folder.SHARED}
_VARIABLES = {"input": "input", "output": "output", "shared": "shared", "tmp": "temp"}
_SCORING = View(
    places={
        "program": Folder.SCORING_PROGRAM,
        "input": Folder.SCORING_INPUT,
        "input/res": Folder.CHECKED_PREDICTIONS,
        "input/ref": Folder.REFERENCE_DATA,
        "output": Folder.OUTPUT,
        "shared": Folder.SCORING_SHARED,
    },
    variables=_VARIABLES | {"program": "program", "predictions": "input/res", "hidden": "input/ref"},
    workdir="program",
)

_PODIUM_SUBMISSION = View(
    places=_UNTRUSTED_PLACES | {"submission": Folder.SUBMISSION},
    variables=_VARIABLES | {"program": "submission", "submission_program": "submission", "predictions": "output"},
    workdir="submission",
)
_PODIUM = Layout(
    root=_RUN,
    views={
        Role.INGESTION: _PODIUM_SUBMISSION.plus(
            {"program": Folder.INGESTION_PROGRAM}, {"program": "program"}, "program"
        ),
        Role.SUBMISSION: _PODIUM_SUBMISSION,
        Role.SCORING: _SCORING,
    },
    mirrors=(_PREDICTIONS, _SHARED),
)

_INGESTION_PROGRAM = {"program": "ingestion_program", "ingestion_program": "ingestion_program"}
_CODALAB_SUBMISSION = View(
    places=_UNTRUSTED_PLACES | {"program": Folder.SUBMISSION},
    variables=_VARIABLES | {"program": "program", "predictions": "input/res"},
    workdir=".",
)
_CODALAB_SCORING = replace(_SCORING, workdir=".")
_CODALAB = Layout(
    root=_RUN,
    views={
        Role.INGESTION: replace(
            _CODALAB_SUBMISSION.plus(
                {"ingestion_program": Folder.INGESTION_PROGRAM, "hidden": Folder.EXPOSED_REFERENCE},
                _INGESTION_PROGRAM | {"submission_program": "program", "hidden": "hidden"},
            ),
            python_path="program",
        ),
        Role.SUBMISSION: _CODALAB_SUBMISSION,
        Role.SCORING: _CODALAB_SCORING,
    },
    mirrors=(_PREDICTIONS_WITHOUT_STATUS,),
    status_file="AfterPrediction",
    codalab=True,
    variables_inside_words=True,
)
_AUTODL = replace(
    _CODALAB, views={**_CODALAB.views, Role.SCORING: _CODALAB_SCORING.plus({"ref": Folder.REFERENCE_DATA})}
)

# AutoDL's programs turn run/input into run/input_data, and run/program into run/submission. Both names work here.
_AUTODL_SUBMISSION = View(
    places={
        "submission": Folder.SUBMISSION,
        "program": Folder.SUBMISSION,
        "input": Folder.INPUT_DATA,
        "input_data": Folder.INPUT_DATA,
        "predictions": Folder.PREDICTIONS,
        "output": Folder.UNSCORED_OUTPUT,
        "shared": Folder.SHARED,
    },
    variables=_VARIABLES | {"program": "program", "submission_program": "program", "predictions": "predictions"},
    workdir=".",
    python_path="submission",
)
_CODALAB_CONCURRENT = replace(
    _CODALAB,
    views={
        Role.INGESTION: _AUTODL_SUBMISSION.plus({"ingestion_program": Folder.INGESTION_PROGRAM}, _INGESTION_PROGRAM),
        Role.SUBMISSION: _AUTODL_SUBMISSION,
        Role.SCORING: _CODALAB_SCORING,
    },
    mirrors=(_PREDICTIONS_WITHOUT_STATUS, _SHARED),
)

_CODABENCH_VARIABLES = {"program": "program", "output": "output", "tmp": "output", "shared": "shared"}
_CODABENCH_SUBMISSION = View(
    places={
        "program": Folder.SUBMISSION,
        "input_data": Folder.INPUT_DATA,
        "output": Folder.PREDICTIONS,
        "shared": Folder.SHARED,
    },
    variables=_CODABENCH_VARIABLES | {"input": "input_data", "predictions": "output", "submission_program": "program"},
    workdir="program",
)
_CODABENCH_INGESTION = _CODABENCH_SUBMISSION.plus(
    {"program": Folder.INGESTION_PROGRAM, "ingested_program": Folder.SUBMISSION},
    {"ingestion_program": "program", "submission_program": "ingested_program", "hidden": "input/ref"},
)
_CODABENCH_SCORING = _SCORING.plus({}, _CODABENCH_VARIABLES | {"ingestion_program": "program"})
_CODABENCH = Layout(
    root="/app",
    views={
        Role.INGESTION: _CODABENCH_INGESTION,
        Role.SUBMISSION: _CODABENCH_SUBMISSION,
        Role.SCORING: _CODABENCH_SCORING,
    },
    mirrors=(_PREDICTIONS_WITHOUT_STATUS,),
    status_file="Always",
    seeds_predictions=True,
    variables_inside_words=True,
)
_ONLY_FROM_SCORING = ("metadata", "scores.*", "*.html", "private", "media", INVALID_FILE)
_CODABENCH_CONCURRENT = replace(
    _CODABENCH,
    views={
        Role.INGESTION: _CODABENCH_INGESTION.plus({"input/res": Folder.SUBMISSION}, {"predictions": "input/res"}),
        Role.SUBMISSION: _CODABENCH_SUBMISSION,
        Role.SCORING: _CODABENCH_SCORING.plus({"input_data": Folder.SCORING_DATA}),
    },
    # On Codabench, each of these pairs is a single folder.
    mirrors=(
        Mirror(Folder.SUBMISSION, Folder.CHECKED_PREDICTIONS, reserved=("metadata",)),
        Mirror(Folder.PREDICTIONS, Folder.OUTPUT, reserved=_ONLY_FROM_SCORING),
        _SHARED,
    ),
    seeds_predictions=False,
)

_AICROWD = replace(_PODIUM, unpacks_submission=False)

LAYOUTS: dict[tuple[LayoutName, Mode], Layout] = {
    ("Podium", "Sequential"): _PODIUM,
    ("Podium", "Concurrent"): _PODIUM,
    ("CodaLab", "Sequential"): _CODALAB,
    ("CodaLab", "Concurrent"): _CODALAB_CONCURRENT,
    ("AutoDL", "Sequential"): _AUTODL,
    ("AutoDL", "Concurrent"): _CODALAB_CONCURRENT,
    ("Codabench", "Sequential"): _CODABENCH,
    ("Codabench", "Concurrent"): _CODABENCH_CONCURRENT,
    ("AIcrowd", "Sequential"): _AICROWD,
    ("AIcrowd", "Concurrent"): _AICROWD,
}


def unpacks(layouts: Iterable[LayoutName], filename: str) -> bool:
    """Tells whether any of the layouts wants this submitted file unpacked, should it be an archive."""
    is_folder = filename.endswith(volume.FOLDER_ENDING)
    return is_folder or any(LAYOUTS[layout, "Sequential"].unpacks_submission for layout in layouts)
