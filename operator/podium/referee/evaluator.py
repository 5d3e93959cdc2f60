"""Sets up the call of an AIcrowd evaluator, and reads its complaint."""

import hashlib
import json
import shutil
from pathlib import Path

from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.referee.logs import printable

_COMPLAINT = "complaint.json"


def stable_id(*parts: str) -> int:
    """48 bits, which any JSON reader keeps whole."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:6])


def prepare(plan: Plan, temp: Path) -> list[str]:
    """Puts the caller in scoring's $tmp, and returns its command."""
    entrant = plan.entrant
    payload = {
        "aicrowd_submission_id": stable_id(entrant.name, entrant.submitted_at),
        "aicrowd_participant_id": stable_id(entrant.participant),
    }
    (temp / "evaluator.json").write_text(json.dumps({**(plan.evaluator or {}), "payload": payload}))
    shutil.copyfile(Path(__file__).with_name("evaluate.py"), temp / "call_evaluator.py")
    return ["python", "$tmp/call_evaluator.py", "$tmp/evaluator.json", f"$tmp/{_COMPLAINT}"]


def read_failure(temp: Path) -> Failure | None:
    if not (temp / _COMPLAINT).is_file():
        return None
    found = json.loads((temp / _COMPLAINT).read_bytes())
    text = printable(found["text"].encode(errors="replace").decode())
    if found["stage"] == "evaluating":
        return Failure(Reason.INVALID_SUBMISSION, f"The evaluator refused the submission:\n{text}")
    return Failure(Reason.INVALID_PROGRAM, f"The evaluator cannot be used. The organiser should mend it.\n{text}")
