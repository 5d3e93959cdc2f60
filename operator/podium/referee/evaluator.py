"""Sets up the call of an AIcrowd evaluator, and reads the error that it raised."""

import hashlib
import json
import shutil
from pathlib import Path

from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.referee.logs import printable

_ERROR_FILE = "error.json"


def stable_id(*parts: str) -> int:
    """Returns an ID derived from `parts`. It has 48 bits, which any JSON reader keeps exactly."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:6])


def prepare(plan: Plan, temp: Path) -> list[str]:
    """Copies evaluate.py and its settings to scoring's $tmp, and returns the command that runs it."""
    submission = plan.entrant
    payload = {
        "aicrowd_submission_id": stable_id(submission.name, submission.submitted_at),
        "aicrowd_participant_id": stable_id(submission.participant),
    }
    (temp / "evaluator.json").write_text(json.dumps({**(plan.evaluator or {}), "payload": payload}))
    shutil.copyfile(Path(__file__).with_name("evaluate.py"), temp / "call_evaluator.py")
    return ["python", "$tmp/call_evaluator.py", "$tmp/evaluator.json", f"$tmp/{_ERROR_FILE}"]


def read_failure(temp: Path) -> Failure | None:
    """Returns the failure for the exception that the evaluator raised, if it raised one."""
    if not (temp / _ERROR_FILE).is_file():
        return None
    error = json.loads((temp / _ERROR_FILE).read_bytes())
    text = printable(error["text"].encode(errors="replace").decode())
    if error["stage"] == "evaluating":
        return Failure(Reason.INVALID_SUBMISSION, f"The evaluator refused the submission:\n{text}")
    return Failure(Reason.INVALID_PROGRAM, f"The evaluator cannot be used. The organiser should mend it.\n{text}")
