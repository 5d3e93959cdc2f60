"""Evaluates a submission on this machine, with the operator's rules and the pods' referee."""

import base64
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from podium.api.competition import Competition
from podium.api.programs import Container
from podium.api.revision import Revision, RunSpec
from podium.api.sources import Source
from podium.api.submission import Run, State, Submission
from podium.bundles.load import Imported
from podium.contract import volume
from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.report import Report
from podium.contract.staging import StagingRequest, StagingResult
from podium.contract.views import Slot
from podium.contract.volume import Area
from podium.referee.environment import RunEnvironment
from podium.referee.install import InstallEnvironment, install
from podium.referee.local import LocalRunner, local_environment
from podium.referee.run import termination_message
from podium.rules import lifecycle, runs
from podium.store import uploads
from podium.store.stage import stage
from podium.workloads.installs import install_plan, requirements_source
from podium.workloads.plans import plan_for

_INSTALL_SECONDS = 3600


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")


class DryRun:
    """`scratch` stands in for the Competition's volume, and `results` for the Submission's folder on it."""

    def __init__(
        self, imported: Imported, competition: Competition, scratch: Path, results: Path, tell: Callable[[str], None]
    ) -> None:
        self._imported, self._competition = imported, competition
        self._scratch, self._results, self._tell = scratch, results, tell
        self._venues: list[RunEnvironment] = []
        self._fetched: dict[str, str] = {}
        self._folders = 0

    def upload(self, path: Path, filename: str, area: Area = Area.SUBMISSIONS) -> StagingResult:
        return uploads.receive(self._scratch, area, _chunks(path), filename)

    def evaluate(self, submission: Submission, revision: Revision) -> Submission:
        submission = lifecycle.begin(submission, revision, number=1)
        submission = lifecycle.changed(submission, results_folder=str(self._results), revision=None, start_time=_now())
        upload = self._scratch / volume.upload(Area.SUBMISSIONS, submission.spec.source.upload or "")
        try:
            sources = {spec.phase: self._sources(spec) | {Slot.SUBMISSION: upload} for spec in revision.runs}
        except Failure as failure:
            return lifecycle.end(submission, State.FAILED, failure.reason, failure.message, _now())
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            while not submission.status.final:
                playing = {
                    run.phase: pool.submit(self._play, submission, revision, run, sources[run.phase])
                    for run in submission.status.runs
                    if not run.state.final
                }
                ended = [playing[run.phase].result() if run.phase in playing else run for run in submission.status.runs]
                submission = lifecycle.conclude(lifecycle.changed(submission, runs=ended), revision, _now())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for environment in self._venues:  # after Ctrl-C
                for runner in environment.runners.values():
                    runner.stop()
            pool.shutdown()
        return submission

    def _play(self, submission: Submission, revision: Revision, run: Run, sources: dict[Slot, Path]) -> Run:
        plan, folder = plan_for(submission, revision, run.phase), self._results / run.phase
        spec = revision.run(run.phase)
        if run.attempt > 1:
            self._tell(f"{run.phase}: {run.message}")
            folder.rename(self._results / f"{run.phase}#{run.attempt - 1}")
        run = runs.with_staged_digests(run, spec, self._fetched)
        run = run.model_copy(update={"start_time": _now(), "results": str(folder)})
        self._tell(f"{run.phase}: running")
        environment = self._venue(plan, spec, sources, folder, f"{run.phase}-{run.attempt}")
        report = Report.loads(termination_message(plan, environment))
        assert report
        self._tell(f"{run.phase}: {report.reason}")
        ended = runs.evaluated(run, report.unpacked(spec.columns), spec, _now())
        return ended.model_copy(update={"predictions": None})  # nothing is rescored here

    def _venue(self, plan: Plan, spec: RunSpec, sources: dict[Slot, Path], folder: Path, name: str) -> RunEnvironment:
        env = {role: self._env(container) for role, container in spec.containers().items()}
        environment = local_environment(
            plan, self._scratch / "work" / name, sources, folder, env, shutil.which("bwrap")
        )
        environment = replace(environment, warn=self._warn)
        self._venues.append(environment)
        return environment

    @staticmethod
    def _env(container: Container) -> dict[str, str]:
        """A variable with valueFrom is left to this shell's environment."""
        return {variable.name: variable.value or "" for variable in container.env if not variable.value_from}

    def _sources(self, spec: RunSpec) -> dict[Slot, Path]:
        requests = spec.staging_requests()
        folders = {
            slot: self._source(source, requests.get(slot), f"The {slot} source of {spec.phase}")
            for slot, source in spec.sources().items()
        }
        return folders | {
            slot: self._packages(key, program, spec.phase) for slot, (key, program) in spec.installations().items()
        }

    def _source(self, source: Source, request: StagingRequest | None, description: str) -> Path:
        if not request:
            return self._write(source)
        if (upload := self._imported.uploads.get(source.upload or "")) and not uploads.find(
            self._scratch, Area.ORGANISER, source.upload or "", upload.filename
        ):
            self.upload(upload.path, upload.filename, Area.ORGANISER)
        secret = self._data("Secret", source.secret_ref.name) if source.secret_ref else {}
        credentials = {key: value.decode().strip() for key, value in secret.items()}
        result = stage(request, self._scratch, credentials)
        _check(result, description)
        self._fetched[request.key] = result.sha256
        return self._scratch / volume.staged(request.key) / volume.CONTENT

    def _packages(self, key: str, program: Container, phase: str) -> Path:
        staged, home = self._scratch / volume.staged(key), self._scratch / "work" / key
        if not staged.exists():
            self._tell(f"{phase}: installing requirements")
            description, program_files = f"The requirements of {phase}", None
            if source := requirements_source(program):
                request = source.staging_request("program") if source.needs_staging else None
                program_files = self._source(source, request, description)
            plan = install_plan(program, self._competition.spec.pod, _INSTALL_SECONDS, None)
            runner = LocalRunner(str(home / "run"), str(home / "tmp"), [], self._env(program))
            environment = InstallEnvironment(home, program_files, staged, "dry-run", runner, warn=self._warn)
            _check(install(plan, environment), description)
        return staged / volume.CONTENT

    def _warn(self, text: str) -> None:
        self._tell(f"Warning: {text} A dry run does not enforce that.")

    def _write(self, source: Source) -> Path:
        if source.files:
            files = {path: text.encode() for path, text in source.files.items()}
        elif named := source.config_map or source.secret:
            files = self._data("ConfigMap" if source.config_map else "Secret", named.name)
        else:
            raise Failure(
                Reason.DATA_MISSING, "A claim can be read only on its cluster. Replace that source with --set."
            )
        self._folders += 1
        folder = self._scratch / "files" / str(self._folders)
        folder.mkdir(parents=True)
        for path, data in files.items():
            if not (folder / path).resolve().is_relative_to(folder.resolve()):
                raise Failure(Reason.INVALID_SPEC, f"{path!r} is not a file name. Correct that key.")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
        return folder

    def _data(self, kind: str, name: str) -> dict[str, bytes]:
        for found in self._imported.objects:
            if (found["kind"], found["metadata"].get("name")) == (kind, name):
                text, encoded = ("data", "binaryData") if kind == "ConfigMap" else ("stringData", "data")
                decoded = {key: base64.b64decode(value) for key, value in found.get(encoded, {}).items()}
                return decoded | {key: str(value).encode() for key, value in found.get(text, {}).items()}
        raise Failure(Reason.DATA_MISSING, f"{kind} {name} is not among the manifests. Put it beside them.")


def _check(receipt: StagingResult, what: str) -> None:
    if receipt.reason:
        raise Failure(Reason(receipt.reason), f"{what} could not be staged. {receipt.message}")
