"""Writes the `metadata` files that tell a scoring program about the submission and the prediction step."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from podium.contract.plan import Plan

STATUS_FILE = "metadata"

_NEEDS_NO_QUOTES = re.compile(r"(?!(?:true|false|yes|no|on|off|null)$)[a-z][\w-]*", re.IGNORECASE | re.ASCII)


def _yaml_string(value: str) -> str:
    """Quotes a value where needed, so that a participant's name is read as text. A JSON string is valid YAML."""
    return value if _NEEDS_NO_QUOTES.fullmatch(value) else json.dumps(value, ensure_ascii=False)


def _write(path: Path, values: Mapping[str, object]) -> None:
    path.unlink(missing_ok=True)
    path.write_text("".join(f"{key}: {'null' if value is None else value}\n" for key, value in values.items()), "utf-8")


def describe_submission(plan: Plan, scoring_input: Path) -> None:
    submission = plan.entrant
    values: dict[str, object] = {
        "submitted-by": _yaml_string(submission.participant),
        "submitted-at": submission.submitted_at,
        "submission": _yaml_string(submission.name),
        "phase": _yaml_string(plan.phase),
    }
    if plan.layout.codalab:
        values |= {
            "submitted-at": submission.submitted_at.replace("Z", "+00:00"),
            "competition-submission": submission.number,
            "competition-phase": plan.phase_number,
            "automatic-submission": submission.migrated,
        }
        # Scorers may open these. On CodaLab they hold other participants' results, which are left out here.
        for name, text in {
            "history/metadata": "",
            "scores/metadata": "",
            "coopetition/current_user.txt": submission.participant,
        }.items():
            (scoring_input / name).parent.mkdir(exist_ok=True)
            (scoring_input / name).write_text(text, "utf-8")
    _write(scoring_input / "metadata", values)


def write_status(
    folder: Path, seconds: float, exit_code: int | None, ingestion_code: int | None, ingestion_seconds: float | None
) -> None:
    if not (folder / STATUS_FILE).is_dir():
        values = {
            "exitCode": exit_code,
            "elapsedTime": f"{seconds:.3f}",
            "ingestionExitCode": ingestion_code,
            "ingestionElapsedTime": None if ingestion_seconds is None else f"{ingestion_seconds:.3f}",
        }
        _write(folder / STATUS_FILE, values)


def remove_forged_status(folder: Path) -> None:
    """Removes a submitted `metadata` file that imitates the referee's status file."""
    path = folder / STATUS_FILE
    if path.is_file() and (path.is_symlink() or re.search(rb"(?i)elapsedTime|exitCode", path.read_bytes())):
        path.unlink()
