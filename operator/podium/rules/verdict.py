"""Reads the result of one of Podium's pods from how its containers ended."""

from contextlib import suppress
from dataclasses import replace

from podium.api.revision import RunSpec
from podium.contract import images, memory, pod, staging
from podium.contract.images import ImageResult
from podium.contract.reasons import Reason
from podium.contract.report import Report
from podium.contract.staging import StagingResult
from podium.contract.views import Role
from podium.rules.observe import Observation, Stage

_KILLED = 137  # a container's exit code after SIGKILL


def run_verdict(sight: Observation, spec: RunSpec) -> Report | None:
    """Returns the referee's report, or a failure that overrides it. None while the run goes on."""
    referee, scoring = sight.exits.get(pod.REFEREE, {}), sight.exits.get(Role.SCORING)
    report = Report.loads(referee.get("message", "")) if referee.get("exitCode") == 0 else None
    seconds = report.seconds if report else 0
    ended = sight.stage is Stage.ENDED
    # Check for OOMKilled before trusting the report: such a container can still exit with code 0.
    for role in Role:
        if sight.exits.get(role, {}).get("reason") != "OOMKilled":
            continue
        excused = not role.trusted and spec.on_ingestion_failure != "Fail"
        if excused and report and (report.succeeded or report.predicted):
            continue
        # Fail at once in Concurrent mode, where the scorer would go on waiting for predictions.
        if ended or (spec.mode == "Concurrent" and not excused):
            message = f"{memory.ran_out(role)} {memory.ADVICE}"
            isolated = report.network_isolated if report else None
            failed = Report(Reason.OUT_OF_MEMORY, message, seconds=seconds, network_isolated=isolated)
            if not report:
                return failed
            revealed = "score" if report.succeeded else report.revealed
            failed = replace(failed, revealed=revealed, digests=report.digests, unused=report.unused)
            return replace(failed, lifted_folder=report.lifted_folder)
    if scoring and not scoring.get("message", "").startswith(pod.CHECKED_IN):
        return Report(
            Reason.START_FAILED,
            "The scoring container ended before it was given its command. "
            "The organiser should check that its image's ENTRYPOINT runs the arguments it is given.",
        )
    if not ended:
        return None
    return _checked(report, sight).unpacked(spec.columns) if report else _without_report(sight, spec)


def _checked(report: Report, sight: Observation) -> Report:
    """Corrects a report that inferred a kill for memory, if the container's exit code rules that out."""
    code = sight.exits.get(report.died, {}).get("exitCode", _KILLED)
    if code == _KILLED:
        return report
    message = (
        f"The {report.died} container ended with code {code} before its program's exit code was known. "
        "Do not signal the shell that starts the program, or change its files."
    )
    reason = Reason.SCORING_FAILED if report.died == Role.SCORING else Reason.INGESTION_FAILED
    return replace(report, reason=reason, message=message)


def _without_report(sight: Observation, spec: RunSpec) -> Report:
    """Explains a referee that ended with no report."""
    referee = sight.exits[pod.REFEREE]
    code = referee["exitCode"]
    if referee.get("reason") == "OOMKilled":
        return Report(Reason.OUT_OF_MEMORY, "The referee ran out of memory. Write fewer files.")
    if code > 128 and spec.untrusted_containers() and referee.get("message") != pod.NO_SUBMITTED_CODE:
        return Report(
            Reason.INTERFERENCE,
            "The referee was killed or paused. Signal only the submission's processes. "
            "If none was signalled, the referee may have run out of memory: write fewer files.",
        )
    # A kill for memory takes one container. When all are killed together, the pod's sandbox has died.
    all_killed = all(sight.exits.get(role, {}).get("exitCode") == _KILLED for role in spec.containers())
    if code == _KILLED and not all_killed:
        message = "The referee was killed, most likely for memory, though the cluster did not confirm that."
        return Report(Reason.OUT_OF_MEMORY, f"{message} Write fewer files.")
    return Report(Reason.INTERNAL_ERROR, _no_report("referee", code))


def staging_verdict(sight: Observation, main: str = staging.CONTAINER) -> StagingResult:
    """Returns the result that the container `main` left in its termination message, or why it left none."""
    ended = sight.exits[main]
    result = None
    with suppress(ValueError, TypeError):
        result = StagingResult.loads(ended.get("message", "")) if ended["exitCode"] == 0 else None
    if result and not result.reason:
        return result
    for name, other in sight.exits.items():
        if name != main and other.get("reason") == "OOMKilled":
            advice = "The organiser should raise the program's resources.limits.memory."
            return StagingResult(Reason.OUT_OF_MEMORY, f"{memory.ran_out(name)} {advice}")
    if result:
        return result
    if ended["exitCode"] == _KILLED:
        how = "ran out of memory" if ended.get("reason") == "OOMKilled" else "was killed, most likely for memory"
        advice = "The cluster's admin should raise the chart's runs.refereeResources."
        return StagingResult(Reason.INTERNAL_ERROR, f"The {main} container {how}. {advice}")
    return StagingResult(Reason.INTERNAL_ERROR, _no_report("staging", ended["exitCode"]))


def image_verdict(sight: Observation) -> ImageResult:
    """Returns the result of the pod that looked up an image, or why it left none."""
    ended = sight.exits[images.CONTAINER]
    with suppress(ValueError, TypeError):
        return ImageResult.loads(ended.get("message", ""))
    return ImageResult(Reason.INTERNAL_ERROR, _no_report(images.CONTAINER, ended["exitCode"]))


def _no_report(container: str, code: int) -> str:
    return f"The {container} container exited with code {code} and no report. The organiser should read its pod's log."
