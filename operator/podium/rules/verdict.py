"""Reads the result of one of Podium's pods from how its containers ended."""

from contextlib import suppress
from dataclasses import replace

from podium.api.revision import RunSpec
from podium.contract import pod, staging
from podium.contract.reasons import Reason
from podium.contract.report import Report
from podium.contract.staging import StagingResult
from podium.contract.views import Role
from podium.rules.observe import Observation, Stage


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
        if excused and report and report.succeeded:
            continue
        # Fail at once in Concurrent mode, where the scorer would go on waiting for predictions.
        if ended or (spec.mode == "Concurrent" and not excused):
            message = f"The {role} container ran out of memory. Use less, or ask the organiser to raise its limit."
            isolated = report.network_isolated if report else None
            failed = Report(Reason.OUT_OF_MEMORY, message, seconds=seconds, network_isolated=isolated)
            if not report:
                return failed
            revealed = "score" if report.succeeded else report.revealed
            return replace(failed, revealed=revealed, digests=report.digests, lifted_folder=report.lifted_folder)
    if scoring and not scoring.get("message", "").startswith(pod.CHECKED_IN):
        return Report(
            Reason.START_FAILED,
            "The scoring container ended before it was given its command. "
            "The organiser should check that its image's ENTRYPOINT runs the arguments it is given.",
        )
    if not ended or report:
        return report.unpacked(spec.columns) if ended and report else None
    if referee.get("reason") == "OOMKilled":
        return Report(Reason.OUT_OF_MEMORY, "The referee ran out of memory. Write fewer files.")
    if len(spec.containers()) > 1 and referee["exitCode"] > 128:
        return Report(Reason.INTERFERENCE, "The referee was killed or paused. Signal only the submission's processes.")
    return Report(Reason.INTERNAL_ERROR, _no_report("referee", referee["exitCode"]))


def staging_verdict(sight: Observation, main: str = staging.CONTAINER) -> StagingResult:
    """Returns the result that the container `main` left in its termination message."""
    ended = sight.exits[main]
    with suppress(ValueError, TypeError):
        if ended["exitCode"] == 0:
            return StagingResult.loads(ended.get("message", ""))
    return StagingResult(Reason.INTERNAL_ERROR, _no_report("staging", ended["exitCode"]))


def _no_report(container: str, code: int) -> str:
    return f"The {container} container exited with code {code} and no report. The organiser should read its pod's log."
