"""Builds the Job of a Submission's step, whatever its kind."""

from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.staging import Staging
from podium.api.submission import Submission
from podium.contract.staging import Share
from podium.contract.steps import StepKind
from podium.workloads.images import resolve_job
from podium.workloads.installs import submission_install_objects
from podium.workloads.runs import JobObjects, run_objects
from podium.workloads.staging import download_job, unpack_job


def step_objects(
    kind: StepKind,
    settings: Settings,
    submission: Submission,
    revision: Revision,
    phase: str,
    name: str,
    canary: str,
    staging: Staging | None = None,
    share: Share | None = None,
) -> JobObjects:
    """Returns the Job called `name`, with its ConfigMaps. `canary` is the address of the network check.

    `staging` is the Competition's as it is now. No revision pins it, so that a new proxy also serves those who wait.
    `share` is the participant's share of the volume, if that is limited.
    """
    match kind:
        case StepKind.DOWNLOAD:
            return JobObjects(download_job(settings, submission, revision, name, staging, share), [])
        case StepKind.UNPACK:
            return JobObjects(unpack_job(settings, submission, revision, name, share), [])
        case StepKind.RESOLVE:
            return JobObjects(resolve_job(settings, submission, revision, name, staging), [])
        case StepKind.INSTALL:
            return submission_install_objects(settings, submission, revision, name, staging)
        case StepKind.EVALUATE:
            return run_objects(settings, submission, revision, phase, name, canary)
