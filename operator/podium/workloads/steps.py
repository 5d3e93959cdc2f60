"""Builds the Job of a Submission's step, whatever its kind."""

from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.submission import Submission
from podium.contract.steps import StepKind
from podium.workloads.runs import JobObjects, run_objects
from podium.workloads.staging import download_job


def step_objects(
    kind: StepKind, settings: Settings, submission: Submission, revision: Revision, phase: str, name: str, canary: str
) -> JobObjects:
    """Returns the Job called `name`, with its ConfigMaps. `canary` is the address of the network check."""
    match kind:
        case StepKind.DOWNLOAD:
            return JobObjects(download_job(settings, submission, revision, name), [])
        case StepKind.EVALUATE:
            return run_objects(settings, submission, revision, phase, name, canary)
