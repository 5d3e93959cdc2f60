"""Sets up the scoring program of a Phase that has a metric, and reads why it failed."""

import json
import shutil
from pathlib import Path

from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Slot

# It goes in scoring's $input, because in the Codabench layout $tmp is the output, which participants can read.
_FOLDER = "podium-metric"
_FAILURE_FILE = "failure.json"
_MAIN = "import sys\nfrom podium_metrics.scorer import main\nsys.exit(main(*sys.argv[1:]))\n"


def check(plan: Plan) -> None:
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
    return [python, *(f"$input/{_FOLDER}/{name}" for name in ("main.py", "settings.json", _FAILURE_FILE))]


def read_failure(scoring_input: Path) -> Failure | None:
    path = scoring_input / _FOLDER / _FAILURE_FILE
    if not path.is_file():
        return None
    failure = json.loads(path.read_bytes())
    return Failure(Reason(failure["reason"]), failure["message"])
