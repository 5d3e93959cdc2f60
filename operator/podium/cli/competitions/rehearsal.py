"""Sets up a dry run: which Phase, which Submission, and where its results go."""

import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from podium.api.competition import Competition, Volume
from podium.api.phase import Phase
from podium.api.submission import Submission, SubmissionStatus
from podium.bundles.model import Imported
from podium.cli.competitions.dry_run import DryRun
from podium.cli.terminal import tell
from podium.contract.reasons import Failure, Reason
from podium.rules.readiness import resolve
from podium.store.folders import as_one_file


def rehearse(imported: Imported, path: Path, wanted: str, directory: Path | None) -> SubmissionStatus:
    phases = [Phase.model_validate(found) for found in imported.of_kind("Phase")]
    phase = choose(phases, wanted)
    stated = (found for found in imported.of_kind("Competition") if found["metadata"]["name"] == phase.spec.competition)
    competition = Competition.model_validate(next(stated, {"metadata": {"name": phase.spec.competition}}))
    by_name = {one.name: one for one in phases}
    revision = resolve(phase, competition, by_name, "this-machine", Volume(claim_name="this-machine", uid=""))
    if directory and directory.exists() and any(directory.iterdir()):
        raise Failure(Reason.INVALID_SPEC, f"{directory} is not empty. Choose another --directory.")

    tell("This is no sandbox: the programs and the submission run as you, and can read the answers.")
    if any(run.layout == "Codabench" for run in revision.runs) and not shutil.which("bwrap"):
        tell("Warning: bubblewrap (bwrap) is not installed, so programs that hard-code /app will fail.")
    with tempfile.TemporaryDirectory(prefix="podium-", ignore_cleanup_errors=True) as scratch:
        file, filename = as_one_file(path, Path(scratch))
        results = (directory or Path(tempfile.mkdtemp(prefix="podium-run-"))).resolve()
        dry_run = DryRun(imported, competition, Path(scratch).resolve(), results, tell)
        receipt = dry_run.upload(file, filename)
        source = {"upload": receipt.sha256, "filename": receipt.filename}
        submission = Submission.model_validate(
            {
                "metadata": {"name": "dry-run", "creationTimestamp": datetime.now(UTC)},
                "spec": {"phase": phase.name, "participant": "dry-run", "source": source},
            }
        )
        return dry_run.evaluate(submission, revision).status


def choose(phases: list[Phase], wanted: str) -> Phase:
    taking = sorted(
        (phase for phase in phases if phase.spec.accepts_submissions),
        key=lambda phase: (phase.spec.order is None, phase.spec.order),
    )
    positions = {str(position): phase for position, phase in enumerate(taking, 1)}
    if found := (positions | {phase.name: phase for phase in phases}).get(wanted):
        return found
    choices = ", ".join(f"{position} ({phase.name})" for position, phase in positions.items()) or "none"
    raise Failure(Reason.PHASE_NOT_FOUND, f"There is no Phase {wanted}. Those that take submissions: {choices}.")
