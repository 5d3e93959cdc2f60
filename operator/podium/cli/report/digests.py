"""Collects the digests behind each score: of what was submitted, of what scored it, and of its cases."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from podium.api.common import digest
from podium.api.leaderboard import Row
from podium.api.submission import Outcome, Run, Submission
from podium.contract.objects import Json
from podium.contract.volume import OUTPUT
from podium.store.folders import cases_files


@dataclass(frozen=True)
class Origin:
    """Says what gave a Submission the result that stands. During a rescore, that is the earlier one."""

    submitted: dict[str, str]  # one digest, by its kind
    revision: str | None
    runs: list[Run]

    @classmethod
    def of(cls, submission: Submission) -> Self:
        status = submission.status
        standing = status.previous or Outcome.of(status)
        return cls(_submitted(submission), status.scored_revision or standing.revision, standing.runs)

    def record(self, row: Row, root: Path) -> Json:
        """Returns the row's item in digests.json. `root` has the cases, laid out like the volume."""
        return {
            "rank": row.rank,
            "participant": row.participant,
            "submission": row.submission,
            "submitted": self.submitted,
            "revision": self.revision,
            "runs": [_run_record(run, root) for run in self.runs],
        }


def _submitted(submission: Submission) -> dict[str, str]:
    source, status = submission.spec.source, submission.status
    if image := submission.pinned_image:
        return {"image": image}
    if sha256 := status.source.sha256 if status.source else source.upload:
        return {"file": sha256}
    return {"inlineFiles": digest(source.files, 64)} if source.files else {}


def _run_record(run: Run, root: Path) -> Json:
    """A rescore may reuse predictions, whose sources are then not among those that the run read."""
    sources = ((run.predictions and run.predictions.digests) or {}) | (run.digests or {})
    cases = {}
    if run.results and run.scores:
        for path in cases_files(root / run.results):
            with path.open("rb") as file:
                name = path.relative_to(root / run.results / OUTPUT).as_posix()
                cases[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "phase": run.phase,
        "sources": dict(sorted(sources.items())),
        "images": dict(sorted((run.images or {}).items())),
        "cases": cases,
    }
