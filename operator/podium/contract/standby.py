"""Defines what the operator and the referee of a standby pod tell each other, one line at a time.

The referee takes one connection, on the pod's loopback address, before any submitted code starts. It says READY, and
again after each empty line. It answers an Assignment with TAKEN, and ends with its termination message.
"""

import json
from dataclasses import dataclass
from typing import Self

from podium.contract.plan import Plan

# Set in the referee's container, whose plan is then for no Submission yet. It holds each claim source's path, as JSON.
VARIABLE = "PODIUM_STANDBY"
PORT = 47613
UPLOADS = "/podium-uploads"  # all submitted files, in the referee's container alone
CLAIMS = "/podium-claims"  # there too: the root of each claim that is mounted by a path

READY = "ready"
TAKEN = "taken"
NOT_USED = "no program was started in this standby pod"  # a termination message, in place of a report

PING_SECONDS = 10
SILENCE_SECONDS = 45  # after this long with no line, each side takes the other for gone
MAX_IDLE_SECONDS = 3600


@dataclass(frozen=True)
class Assignment:
    """Gives a standby pod its Submission."""

    plan: Plan
    results: str  # the Submission's folder on the volume
    upload: str | None  # the digest of the submitted file, unless the plan has the files

    def dumps(self) -> str:
        return json.dumps([self.plan.dumps(), self.results, self.upload])

    @classmethod
    def loads(cls, text: str) -> Self:
        plan, results, upload = json.loads(text)
        return cls(Plan.loads(plan), results, upload)
