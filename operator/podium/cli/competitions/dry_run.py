"""Evaluates a submission on this machine, with the operator's rules and the pods' referee."""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from podium.api.competition import Competition, Volume
from podium.api.phase import Phase
from podium.api.revision import Revision, RunSpec
from podium.api.submission import Run, State, Submission, SubmissionStatus
from podium.bundles.model import Imported
from podium.bundles.objects import phases_in
from podium.cli.competitions.local_volume import LocalVolume, literal_env, warn_of_difference
from podium.cli.terminal import tell
from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.report import Report
from podium.contract.staging import StagingResult
from podium.contract.views import Slot
from podium.referee.environment import RunEnvironment
from podium.referee.local import local_environment
from podium.referee.run import termination_message
from podium.rules import images, lifecycle, runs
from podium.rules.readiness import resolve
from podium.workloads.plans import plan_for


def dry_run(imported: Imported, path: Path, name_or_position: str, directory: Path | None) -> SubmissionStatus:
    """Scores the file or folder at `path` in one of the bundle's Phases, and keeps logs and outputs in `directory`."""
    phases = phases_in(imported.objects)
    phase = _choose_phase(phases, name_or_position)
    competition = _competition(imported, phase.spec.competition)
    by_name = {one.name: one for one in phases}
    revision = resolve(phase, competition, by_name, "this-machine", Volume(claim_name="this-machine", uid=""))
    if directory and directory.exists() and any(directory.iterdir()):
        raise Failure(Reason.INVALID_SPEC, f"{directory} is not empty. Choose another --directory.")

    tell("This is no sandbox: the programs and the submission run as you, and can read the answers.")
    if any(run.layout == "Codabench" for run in revision.runs) and not shutil.which("bwrap"):
        tell("Warning: bubblewrap (bwrap) is not installed, so programs that hard-code /app will fail.")
    with tempfile.TemporaryDirectory(prefix="podium-", ignore_cleanup_errors=True) as scratch:
        volume = LocalVolume(Path(scratch).resolve(), imported, competition)
        submission = _submission(phase, volume.upload_submission(path))
        results = (directory or Path(tempfile.mkdtemp(prefix="podium-run-"))).resolve()
        return _DryRun(revision, volume, results).evaluate(submission).status


def _choose_phase(phases: list[Phase], name_or_position: str) -> Phase:
    accepting = sorted(
        (phase for phase in phases if phase.spec.accepts_submissions),
        key=lambda phase: (phase.spec.order is None, phase.spec.order),
    )
    positions = {str(position): phase for position, phase in enumerate(accepting, 1)}
    if chosen := (positions | {phase.name: phase for phase in phases}).get(name_or_position):
        return chosen
    choices = ", ".join(f"{position} ({phase.name})" for position, phase in positions.items()) or "none"
    message = f"There is no Phase {name_or_position}. Those that take submissions: {choices}."
    raise Failure(Reason.PHASE_NOT_FOUND, message)


def _competition(imported: Imported, name: str) -> Competition:
    """Returns the bundle's Competition of that name, or one with default settings if the bundle has none."""
    manifests = (manifest for manifest in imported.of_kind("Competition") if manifest["metadata"]["name"] == name)
    return Competition.model_validate(next(manifests, {"metadata": {"name": name}}))


def _submission(phase: Phase, upload: StagingResult) -> Submission:
    source = {"upload": upload.sha256, "filename": upload.filename}
    return Submission.model_validate(
        {
            "metadata": {"name": "dry-run", "creationTimestamp": datetime.now(UTC)},
            "spec": {"phase": phase.name, "participant": "dry-run", "source": source},
        }
    )


class _DryRun:
    """Takes one Submission through its runs, as the operator would. Each run gets a folder in `results`."""

    def __init__(self, revision: Revision, volume: LocalVolume, results: Path) -> None:
        self._revision, self._volume, self._results = revision, volume, results
        self._environments: list[RunEnvironment] = []

    def evaluate(self, submission: Submission) -> Submission:
        revision = self._revision
        submission = lifecycle.begin(submission, revision, number=1)
        submission = lifecycle.changed(submission, results_folder=str(self._results), revision=None, start_time=_now())
        upload = {Slot.SUBMISSION: self._volume.submission_folder(submission.spec.source.upload or "")}
        try:
            if refused := images.refusal(revision, submission):
                raise Failure(refused.reason, f"{refused.message.partition('. ')[0]}. A dry run cannot run an image.")
            sources = {spec.phase: self._volume.stage_sources(spec) | upload for spec in revision.runs}
            if submission.status.install and (packages := self._volume.install_submitted(submission, revision)):
                submission = lifecycle.changed(submission, packages=str(packages))
                sources = {phase: slots | {Slot.SUBMITTED_PACKAGES: packages} for phase, slots in sources.items()}
        except Failure as failure:
            return lifecycle.end(submission, State.FAILED, failure.reason, failure.message, _now())
        submission = lifecycle.changed(submission, install=None)
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            while not submission.status.final:
                futures = {
                    run.phase: pool.submit(self._execute, submission, run, sources[run.phase])
                    for run in submission.status.runs
                    if not run.state.final
                }
                ended = [futures[run.phase].result() if run.phase in futures else run for run in submission.status.runs]
                submission = lifecycle.conclude(lifecycle.changed(submission, runs=ended), revision, _now())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for environment in self._environments:  # programs still run after Ctrl-C
                for runner in environment.runners.values():
                    runner.stop()
            pool.shutdown()
        return submission

    def _execute(self, submission: Submission, run: Run, sources: dict[Slot, Path]) -> Run:
        plan, folder = plan_for(submission, self._revision, run.phase), self._results / run.phase
        spec, name = self._revision.run(run.phase), f"{run.phase}-{run.attempt}-{run.step}"
        if not run.prediction_pod:  # with separate pods, scoring adds its files to prediction's folder
            if run.attempt > 1:
                tell(f"{run.phase}: {run.message}")
                folder.rename(self._results / f"{run.phase}#{run.attempt - 1}")
            run = runs.with_staged_digests(run, spec, self._volume.staged_digests)
            tell(f"{run.phase}: running")
        run = run.model_copy(update={"start_time": _now(), "results": str(folder)})
        mounted = {slot: path for slot, path in sources.items() if slot in plan.sources}
        report = Report.loads(termination_message(plan, self._environment(plan, spec, mounted, folder, name)))
        assert report
        tell(f"{run.phase}: {report.reason}")
        ended = runs.evaluated(run, report.unpacked(spec.columns), spec, _now())
        return ended.model_copy(update={"predictions": None})  # a dry run is never rescored

    def _environment(
        self, plan: Plan, spec: RunSpec, sources: dict[Slot, Path], run_folder: Path, name: str
    ) -> RunEnvironment:
        env = {role: literal_env(container) for role, container in spec.containers().items()}
        work = self._volume.working_folder(name)
        environment = local_environment(plan, work, sources, run_folder, env, shutil.which("bwrap"))
        environment = replace(environment, warn=warn_of_difference)
        self._environments.append(environment)
        return environment


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
