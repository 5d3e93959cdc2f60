"""A run whose one program is pip, and whose output becomes a staged source."""

import os
import shutil

from podium.contract import volume
from podium.contract.plan import Plan
from podium.contract.reasons import Reason
from podium.contract.staging import StagingResult
from podium.referee.environment import RunEnvironment
from podium.referee.run import referee

_PIPS_OWN = (Reason.SCORING_FAILED, Reason.INVALID_PROGRAM, Reason.TIME_LIMIT_EXCEEDED)


def install(plan: Plan, environment: RunEnvironment) -> StagingResult:
    content = environment.results / volume.CONTENT
    if (environment.results / volume.MANIFEST).exists():
        if environment.guard:
            environment.guard.admit()
        for seat in environment.seats.values():
            seat.stop()
        return StagingResult()
    report = referee(plan, environment).within(2500, [])
    if report.succeeded:
        shutil.rmtree(content, ignore_errors=True)
        os.replace(environment.run_folder / volume.OUTPUT, content)
        (environment.results / volume.MANIFEST).write_text(StagingResult().dumps())
    shutil.rmtree(environment.run_folder, ignore_errors=True)
    if report.reason in _PIPS_OWN:
        quote = report.message.partition("\n")[2] or "It ran out of time."
        advice = "For pins that no longer install, set requirements.ignorePins; for another index, indexUrl."
        return StagingResult(Reason.REQUIREMENTS_FAILED, f"pip failed. {advice}\n{quote}")
    return StagingResult() if report.succeeded else StagingResult(report.reason, report.message)
