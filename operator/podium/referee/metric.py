"""Sets up the scoring program of a Phase that has a metric, and reads how it ended."""

import json
import shutil
from pathlib import Path

from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Slot

# It goes in scoring's $input, because in the Codabench layout $tmp is the output, which participants can read.
_FOLDER = "podium-metric"
_OUTCOME_FILE = "outcome.json"
_MAIN = "import sys\nfrom podium_metrics.scorer import main\nsys.exit(main(*sys.argv[1:]))\n"


def check(plan: Plan) -> None:
    """Fails a run that a metric cannot score, as the organiser's fault."""
    if Slot.REFERENCE_DATA not in plan.sources:
        raise Failure(Reason.DATA_MISSING, "The metric has no solution file. The organiser should set referenceData.")
    if plan.children is not None or plan.mode == "Concurrent":
        message = "A metric cannot score a parent, or in Concurrent mode. The organiser should run `podium validate`."
        raise Failure(Reason.INVALID_PROGRAM, message)


def prepare(plan: Plan, scoring_input: Path, python: str, from_code: bool) -> list[str]:
    """Copies podium.metrics and its settings for scoring, and returns the command that runs it."""
    folder = scoring_input / _FOLDER
    (folder / "podium_metrics").mkdir(parents=True)
    for module in (Path(__file__).parents[1] / "metrics").glob("*.py"):
        shutil.copyfile(module, folder / "podium_metrics" / module.name)
    (folder / "main.py").write_text(_MAIN)
    settings = {**(plan.metric or {}), "required": plan.required, "fromCode": from_code}
    (folder / "settings.json").write_text(json.dumps(settings))
    return [python, *(f"$input/{_FOLDER}/{name}" for name in ("main.py", "settings.json", _OUTCOME_FILE))]


def read_failure(scoring_input: Path) -> Failure | None:
    reason, message = _outcome(scoring_input)
    return None if reason is Reason.SCORED else Failure(reason, message)


def read_notes(scoring_input: Path) -> str:
    """Returns what the participant should know of how their file was read."""
    return _outcome(scoring_input)[1]


def _outcome(scoring_input: Path) -> tuple[Reason, str]:
    path = scoring_input / _FOLDER / _OUTCOME_FILE
    if not path.is_file():
        return Reason.SCORED, ""
    outcome = json.loads(path.read_bytes())
    return Reason(outcome["reason"]), outcome["message"]
