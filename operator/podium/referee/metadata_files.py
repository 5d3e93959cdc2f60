"""The small files in which the referee tells a scoring program about the run."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from podium.contract.plan import Plan

STATUS_FILE = "metadata"

_PLAIN = re.compile(r"(?!(?:true|false|yes|no|on|off|null)$)[a-z][\w-]*", re.IGNORECASE | re.ASCII)


def _text(value: str) -> str:
    """A JSON string is a YAML string, and keeps a participant's name from being read as anything but text."""
    return value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)


def _write(path: Path, facts: Mapping[str, object]) -> None:
    path.unlink(missing_ok=True)
    path.write_text("".join(f"{key}: {'null' if value is None else value}\n" for key, value in facts.items()), "utf-8")


def describe_submission(plan: Plan, scoring_input: Path) -> None:
    entrant = plan.entrant
    facts: dict[str, object] = {
        "submitted-by": _text(entrant.participant),
        "submitted-at": entrant.submitted_at,
        "submission": _text(entrant.name),
        "phase": _text(plan.phase),
    }
    if plan.layout.codalab:
        facts |= {
            "submitted-at": entrant.submitted_at.replace("Z", "+00:00"),
            "competition-submission": entrant.number,
            "competition-phase": plan.phase_number,
            "automatic-submission": entrant.migrated,
        }
        # These would hold other participants' results.
        for name, text in {
            "history/metadata": "",
            "scores/metadata": "",
            "coopetition/current_user.txt": entrant.participant,
        }.items():
            (scoring_input / name).parent.mkdir(exist_ok=True)
            (scoring_input / name).write_text(text, "utf-8")
    _write(scoring_input / "metadata", facts)


def write_status(
    folder: Path, seconds: float, exit_code: int | None, ingestion_code: int | None, ingestion_seconds: float | None
) -> None:
    if not (folder / STATUS_FILE).is_dir():
        facts = {
            "exitCode": exit_code,
            "elapsedTime": f"{seconds:.3f}",
            "ingestionExitCode": ingestion_code,
            "ingestionElapsedTime": None if ingestion_seconds is None else f"{ingestion_seconds:.3f}",
        }
        _write(folder / STATUS_FILE, facts)


def drop_planted_status(folder: Path) -> None:
    path = folder / STATUS_FILE
    if path.is_file() and (path.is_symlink() or re.search(rb"(?i)elapsedTime|exitCode", path.read_bytes())):
        path.unlink()
