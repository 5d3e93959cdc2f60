"""Declares the whole operator to Kopf. From a checkout: `kopf run -A -m podium.controller.handlers`.

An event handler only updates the cache. `triggers` turns that change into work, and `manager` runs the reconcilers.
"""

from typing import Any

import kopf

from podium.controller import kopf_settings
from podium.controller.environment import Environment
from podium.controller.replica import Replica
from podium.kube.resources import COMPETITIONS, JOBS, PARTICIPANTS, PHASES, PODS, SUBMISSIONS


@kopf.on.login()
def log_in(**kwargs: Any) -> kopf.ConnectionInfo | None:
    """Gives Kopf's watches the credentials that `podium.kube` uses: the kubeconfig if there is one, or the pod's."""
    return kopf.login_with_kubeconfig(**kwargs) or kopf.login_with_service_account(**kwargs)


@kopf.on.startup(errors=kopf.ErrorsMode.PERMANENT)
async def start(settings: kopf.OperatorSettings, memo: Any, **_: Any) -> None:
    """Connects, and starts the task that waits for the Lease and then reconciles."""
    environment = Environment.read()
    kopf_settings.configure(settings, environment.settings)
    memo.replica = await Replica.start(environment)


@kopf.on.cleanup(errors=kopf.ErrorsMode.PERMANENT)
async def stop(memo: Any, **_: Any) -> None:
    """Finishes the reconciles that are under way, and releases the Lease."""
    await memo.replica.stop()


@kopf.on.probe(id="watches", errors=kopf.ErrorsMode.PERMANENT)
async def check_watches(memo: Any, **_: Any) -> str:
    """Fails the liveness probe if a watch has stopped delivering events."""
    if problem := memo.replica.watches.problem():
        raise kopf.PermanentError(problem)
    return "ok"


@kopf.on.event("podium.dev", "v1alpha1", "competitions")
async def competition_event(event: kopf.RawEvent, memo: Any, **_: Any) -> None:
    memo.replica.watches.receive(COMPETITIONS, event)


@kopf.on.event("podium.dev", "v1alpha1", "phases")
async def phase_event(event: kopf.RawEvent, memo: Any, **_: Any) -> None:
    memo.replica.watches.receive(PHASES, event)


@kopf.on.event("podium.dev", "v1alpha1", "submissions")
async def submission_event(event: kopf.RawEvent, memo: Any, **_: Any) -> None:
    memo.replica.watches.receive(SUBMISSIONS, event)


@kopf.on.event("podium.dev", "v1alpha1", "participants")
async def participant_event(event: kopf.RawEvent, memo: Any, **_: Any) -> None:
    memo.replica.watches.receive(PARTICIPANTS, event)


@kopf.on.event("batch", "v1", "jobs")
async def job_event(event: kopf.RawEvent, memo: Any, **_: Any) -> None:
    memo.replica.watches.receive(JOBS, event)


@kopf.on.event("", "v1", "pods")
async def pod_event(event: kopf.RawEvent, memo: Any, **_: Any) -> None:
    memo.replica.watches.receive(PODS, event)
