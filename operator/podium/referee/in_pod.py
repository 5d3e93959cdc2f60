"""Referees a run whose programs are the other containers of this pod."""

import os
from pathlib import Path

from podium.contract import pod
from podium.contract.plan import SOURCES, WORK, Plan
from podium.contract.views import Slot
from podium.referee.containers import ContainerRunner
from podium.referee.environment import RunEnvironment
from podium.referee.guard import PodGuard
from podium.referee.run import termination_message

_INLINE_FILES = Path(WORK, "submitted")  # no program's container mounts it


class Pod:
    """Holds the containers' runners and their guard, which depend on the Phase alone."""

    def __init__(self, plan: Plan) -> None:
        self.runners = {
            role: ContainerRunner(role, pod.group_id(os.getuid(), role), Path(WORK), plan.layout.root)
            for role in plan.programs
        }
        is_image = plan.image is not None and plan.runs_submitted_code
        self.guard = PodGuard(list(self.runners.values()), plan.start_timeout, plan.canary, is_image)

    def run(self, plan: Plan, results: Path, upload: Path | None = None) -> str:
        """Returns the termination message. An `upload` is a submitted file's folder that only the referee can see."""
        sources = {slot: Path(SOURCES, slot) for slot in plan.sources}
        if upload or plan.files:
            sources[Slot.SUBMISSION] = upload or _INLINE_FILES
        environment = RunEnvironment(
            work=Path(WORK),
            sources=sources,
            results=results,
            run_name=os.environ["POD_NAME"],
            runners=self.runners,
            guard=self.guard,
            echo_logs=True,
            can_link_submission=upload is None,
        )
        return termination_message(plan, environment)
