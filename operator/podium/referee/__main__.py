"""The referee's container."""

import os
from pathlib import Path

from podium.contract import plan as plans
from podium.contract.plan import Plan
from podium.referee.containers import ContainerRunner
from podium.referee.environment import RunEnvironment
from podium.referee.guard import PodGuard
from podium.referee.run import termination_message


def main() -> None:
    os.umask(0o002)
    plan = Plan.from_variables(os.environ)
    work = Path(plans.WORK)
    seats = {role: ContainerRunner(role, work, plan.layout.root) for role in plan.programs}
    environment = RunEnvironment(
        work=work,
        sources={slot: Path(plans.SOURCES, slot) for slot in plan.sources},
        results=Path(plans.RESULTS),
        run_name=os.environ["POD_NAME"],
        seats=seats,
        guard=PodGuard(plan, seats),
        echo_logs=True,
    )
    if plan.installation:
        from podium.referee.install import install

        answer = install(plan, environment).dumps()
    else:
        answer = termination_message(plan, environment)
    Path("/dev/termination-log").write_text(answer, "utf-8")
    os._exit(0)  # tidying up the interpreter would only delay the verdict


main()
