"""Starts the referee in its container, for a run or an install, and writes its termination message."""

import os
from contextlib import suppress
from pathlib import Path

from podium.contract import standby, volume
from podium.contract.plan import RESULTS, RESULTS_VARIABLE, VARIABLE, Plan
from podium.contract.reasons import Failure
from podium.referee.guard import TERMINATION_LOG
from podium.referee.in_pod import Pod
from podium.store.prepare import prepare


def main() -> None:
    os.umask(0o002)
    plan = Plan.from_variables(os.environ) if VARIABLE in os.environ else None
    if plan and standby.VARIABLE in os.environ:
        from podium.referee.standby import stand_by  # imported here, as below, so that runs start without it

        stand_by(plan)
    elif plan and not plan.installation:
        TERMINATION_LOG.write_text(_run(plan), "utf-8")
    else:
        from podium.referee.install_pod import install_in_pod

        TERMINATION_LOG.write_text(install_in_pod(plan).dumps(), "utf-8")
    os._exit(0)  # a normal exit cleans up the interpreter, which only delays the verdict


def _run(plan: Plan) -> str:
    if os.path.ismount(volume.MOUNT):
        with suppress(Failure):  # the run reports it, if it cannot make its own folder either
            prepare(Path(volume.MOUNT))
    return Pod(plan).run(plan, Path(os.environ.get(RESULTS_VARIABLE, RESULTS)))


main()
