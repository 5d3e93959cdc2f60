"""Adds Submissions in any state to a site that is being served."""

from datetime import UTC, datetime, timedelta

from podium.kube.resources import SUBMISSIONS
from tests.unit import builders

NOW = datetime.now(UTC).replace(microsecond=0)
TOMORROW, YESTERDAY = NOW + timedelta(days=1), NOW - timedelta(days=1)


def run(phase="main", reason="Scored", message="Scored.", state=None, **fields):
    state = state or ("Succeeded" if reason == "Scored" else "Failed")
    return {"phase": phase, "state": state, "reason": reason, "message": message, **fields}


def add(site, name, *runs, status=None, **spec):
    """Adds a Submission that is as its last run, unless `status` says otherwise. `red-2` is red's, from minute 2."""
    participant, _, number = name.rpartition("-")
    last = {key: value for key, value in (runs[-1] if runs else {}).items() if key != "phase"}
    own = {key: last[key] for key in ("state", "reason", "message", "scores") if key in last}
    status = own | {"competition": "digits", "revision": "r", "runs": list(runs)} | (status or {})
    spec = {"participant": participant, "submittedAt": YESTERDAY + timedelta(minutes=int(number))} | spec
    site.add(SUBMISSIONS, builders.submission(name, **spec).json_dict() | {"status": status})


def scored(site, name, score, status=None, **spec):
    add(site, name, run(spec.get("phase", "main"), scores={"acc": score}), status=status, **spec)


def rescored(holds):
    return {
        "conditions": [{"type": "Rescored", "status": holds, "reason": "Any", "lastTransitionTime": NOW.isoformat()}]
    }


def save(site, folder, files):
    for path, text in files.items():
        (file := site.state.volume / folder / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
