"""Starts the referee in its container, for a run or an install, and writes its termination message."""

import os
from contextlib import suppress
from pathlib import Path

from podium.contract import pod, volume
from podium.contract.plan import RESULTS, RESULTS_VARIABLE, SOURCES, VARIABLE, WORK, Plan
from podium.contract.reasons import Failure
from podium.referee.containers import ContainerRunner
from podium.referee.environment import RunEnvironment
from podium.referee.guard import PodGuard
from podium.referee.run import termination_message
from podium.store.prepare import prepare


def main() -> None:
    os.umask(0o002)
    plan = Plan.from_variables(os.environ) if VARIABLE in os.environ else None
    if plan and not plan.installation:
        message = _run(plan)
    else:
        from podium.referee.install_pod import install_in_pod  # imported here, so that runs start without it

        message = install_in_pod(plan).dumps()
    Path("/dev/termination-log").write_text(message, "utf-8")
    os._exit(0)  # a normal exit cleans up the interpreter, which only delays the verdict


def _run(plan: Plan) -> str:
    if os.path.ismount(volume.MOUNT):
        with suppress(Failure):  # the run reports it, if it cannot make its own folder either
            prepare(Path(volume.MOUNT))
    runners = {
        role: ContainerRunner(role, pod.group_id(os.getuid(), role), Path(WORK), plan.layout.root)
        for role in plan.programs
    }
    is_image = plan.image is not None and plan.runs_submitted_code
    environment = RunEnvironment(
        work=Path(WORK),
        sources={slot: Path(SOURCES, slot) for slot in plan.sources},
        results=Path(os.environ.get(RESULTS_VARIABLE, RESULTS)),
        run_name=os.environ["POD_NAME"],
        runners=runners,
        guard=PodGuard(list(runners.values()), plan.start_timeout, plan.canary, is_image),
        echo_logs=True,
    )
    return termination_message(plan, environment)


main()
