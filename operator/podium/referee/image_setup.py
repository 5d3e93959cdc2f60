"""Runs as the init container of a submitted image's pod. The image is not even pulled until this has succeeded."""

import os
import shutil
import sys
from pathlib import Path

from podium.contract import pod
from podium.contract.plan import WORK, Plan
from podium.contract.report import Report
from podium.contract.views import Role
from podium.referee.canary import NetworkCheck
from podium.referee.errors import as_failure
from podium.referee.guard import TERMINATION_LOG

_STATIC_SHELL = Path("/opt/podium/busybox/busybox")


def main() -> int:
    os.umask(0o002)
    try:
        plan = Plan.from_variables(os.environ)
        if plan.canary and plan.canary.required:  # any other result stops nothing, and the referee records it
            NetworkCheck(plan.canary).is_closed()
        (control := Path(WORK, Role.SUBMISSION, pod.CONTROL)).mkdir(parents=True, exist_ok=True)
        shutil.copy(_STATIC_SHELL, control / pod.SHELL)
    except Exception as error:
        failure = as_failure(error)
        TERMINATION_LOG.write_text(Report(failure.reason, failure.message).dumps(), "utf-8")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
