"""Runs the install step: pip installs a program's or a submission's requirements, and the packages go to the volume."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from podium.contract import volume
from podium.contract.install import CONTAINER, FOLDERS, PLACES, InstallPlan, SubmittedRequirements
from podium.contract.network import DIRECT, Network
from podium.contract.reasons import Failure, Reason
from podium.contract.report import shorten
from podium.contract.staging import StagingResult
from podium.contract.views import View
from podium.referee import disk_limit, requirements, submitted_requirements
from podium.referee.copies import Copier, check_claim
from podium.referee.disk_limit import DiskLimit
from podium.referee.environment import Guard, ProgramRunner
from podium.referee.errors import as_failure
from podium.referee.programs import RunningProgram
from podium.referee.script import script
from podium.referee.trees import Tree
from podium.referee.waiting import PeriodicTask, wait_until
from podium.store.disk import mark_used, publish, reporting_volume_faults
from podium.store.uploads import read_manifest

_RESULT_BYTES = 2500  # well within a termination message


@dataclass(frozen=True)
class InstallEnvironment:
    """Holds what differs between an install in a pod and one on this machine."""

    home: Path  # the install container's part of the working volume
    source: Path | None  # the program's or the submission's files, if the plan has a source
    staged: Path  # where the packages go: data/<key> or, for a submission, a new folder in packages/
    attempt_name: str  # names this attempt's temporary folder in `staged`
    runner: ProgramRunner
    guard: Guard | None = None
    echo_logs: bool = False
    warn: Callable[[str], None] = print
    network: Network = DIRECT

    @property
    def draft(self) -> Path:
        return self.staged / self.attempt_name

    def folder(self, variable: str) -> Path:
        """Returns the folder that pip's command knows as $variable."""
        return self.home / "run" / PLACES[variable]


def install(plan: InstallPlan, environment: InstallEnvironment) -> StagingResult:
    """Installs the requirements, unless an earlier attempt has. A failure comes back as a result with a reason."""
    try:
        with ExitStack() as cleanup:
            cleanup.callback(environment.runner.stop)
            if environment.guard:
                environment.guard.await_containers()
            if plan.submitted:
                return _install_submitted(plan, plan.submitted, environment)
            _install_once(plan, environment)
    except Exception as error:
        return _failed(as_failure(error))
    return StagingResult()


def _install_submitted(
    plan: InstallPlan, rules: SubmittedRequirements, environment: InstallEnvironment
) -> StagingResult:
    """Installs a submission's requirements in a folder of `staged` that is named after them."""
    assert environment.source and plan.source
    if not (
        lines := submitted_requirements.read(environment.source, plan.source, rules.needs_metadata, rules.filename)
    ):
        return StagingResult(message="It has no requirements to install.")
    key = submitted_requirements.key(lines, rules.image, plan.installation.index_url)
    environment = replace(environment, source=None, staged=environment.staged / key)
    was_there = (environment.staged / volume.MANIFEST).exists()
    mark_used(environment.staged)
    try:
        _install_once(replace(plan, installation=replace(plan.installation, packages=lines)), environment)
    except Failure as failure:
        raise submitted_requirements.too_large(rules) if failure.reason is Reason.OUT_OF_DISK else failure from None
    manifest = read_manifest(environment.staged)
    if manifest and manifest.size > rules.max_bytes:  # it was installed under a higher limit
        raise submitted_requirements.too_large(rules)
    message = "An equal requirements.txt was installed already." if was_there else "Installed its requirements.txt."
    return StagingResult(message=message, sha256=key)


def _install_once(plan: InstallPlan, environment: InstallEnvironment) -> None:
    if not (environment.staged / volume.MANIFEST).exists():
        try:
            _publish(environment, _install_to_draft(plan, environment))
        finally:
            shutil.rmtree(environment.draft, ignore_errors=True)


def _install_to_draft(plan: InstallPlan, environment: InstallEnvironment) -> int:
    """Returns the packages' size, if they are a submission's."""
    copier = _prepare_folders(plan, environment)
    prepare = submitted_requirements.prepare if plan.submitted else requirements.prepare
    command = prepare(plan.installation, environment.folder("program"))
    with closing(Tree(environment.home)) as work, closing(Tree(environment.folder("output"))) as packages:
        limit = DiskLimit(work, plan.scratch_bytes, copier.large_bytes)
        _run_pip(command, plan, environment, limit)
        limit.check()
        size = packages.size(linked_once=False) if plan.submitted else 0
        if plan.submitted and size > plan.submitted.max_bytes:
            raise submitted_requirements.too_large(plan.submitted)
        limit.save(packages, environment.draft / volume.CONTENT)
    return size


def _prepare_folders(plan: InstallPlan, environment: InstallEnvironment) -> Copier:
    with reporting_volume_faults():
        (environment.draft / volume.LOGS).mkdir(parents=True, exist_ok=True)
    for folder in FOLDERS:
        (environment.home / folder).mkdir(parents=True, exist_ok=True)
    copier = Copier(plan.scratch_bytes)
    if environment.source:
        if plan.source == "claim":
            check_claim(environment.source, "program's")
        copier.copy_folder(environment.source, environment.folder("program"), projected=plan.source == "projected")
    if copier.linked:
        environment.warn(copier.links_warning())
    return copier


def _run_pip(command: list[str], plan: InstallPlan, environment: InstallEnvironment, limit: DiskLimit) -> None:
    runner, view = environment.runner, View(places={}, variables=PLACES, workdir=PLACES["program"])
    text = script([command], view, runner.root, runner.tmp, user_site=runner.has_own_home)
    text = requirements.network_script(environment.network) + text
    with closing(
        RunningProgram(CONTAINER, runner, text, plan.time_limit, environment.draft, environment.echo_logs)
    ) as pip:
        pip.start_clock()
        wait_until(lambda: pip.ended, [pip], [PeriodicTask(disk_limit.CHECK_SECONDS, limit.check)])
    if pip.memory_kill:
        advice = "The organiser should raise the program's resources.limits.memory."
        raise Failure(Reason.OUT_OF_MEMORY, f"{pip.memory_message()} {advice}")
    if pip.timed_out or pip.exit_code:
        quote = "It ran out of time." if pip.timed_out else pip.last_output()
        explain = submitted_requirements.failure_message if plan.submitted else requirements.failure_message
        raise Failure(Reason.REQUIREMENTS_FAILED, explain(quote, environment.network))


def _publish(environment: InstallEnvironment, size: int) -> None:
    """Renames the packages into place, unless another attempt has meanwhile: runs may be using those."""
    with reporting_volume_faults():
        shutil.rmtree(environment.draft / volume.LOGS, ignore_errors=True)
        publish(environment.draft, environment.staged, StagingResult(size=size).dumps(), keep_first=True)


def _failed(failure: Failure) -> StagingResult:
    result = StagingResult(failure.reason, failure.message)
    while len(result.dumps().encode(errors="replace")) > _RESULT_BYTES:
        result = StagingResult(failure.reason, shorten(result.message))
    return result
