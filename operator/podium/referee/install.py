"""A run whose one program is pip, and whose output becomes a staged source."""

import os
import shutil

from podium.contract import volume
from podium.contract.plan import Plan
from podium.contract.reasons import Reason
from podium.contract.staging import Receipt
from podium.referee.run import referee
from podium.referee.venue import Venue

_PIPS_OWN = (Reason.SCORING_FAILED, Reason.INVALID_PROGRAM, Reason.TIME_LIMIT_EXCEEDED)


def install(plan: Plan, venue: Venue) -> Receipt:
    content = venue.results / volume.CONTENT
    if (venue.results / volume.MANIFEST).exists():
        if venue.guard:
            venue.guard.admit()
        for seat in venue.seats.values():
            seat.stop()
        return Receipt()
    report = referee(plan, venue).within(2500, [])
    if report.succeeded:
        shutil.rmtree(content, ignore_errors=True)
        os.replace(venue.run_folder / volume.OUTPUT, content)
        (venue.results / volume.MANIFEST).write_text(Receipt().dumps())
    shutil.rmtree(venue.run_folder, ignore_errors=True)
    if report.reason in _PIPS_OWN:
        quote = report.message.partition("\n")[2] or "It ran out of time."
        advice = "For pins that no longer install, set requirements.ignorePins; for another index, indexUrl."
        return Receipt(Reason.REQUIREMENTS_FAILED, f"pip failed. {advice}\n{quote}")
    return Receipt() if report.succeeded else Receipt(report.reason, report.message)
