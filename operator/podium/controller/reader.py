"""Reads from the API server, for the kinds that are not cached and for when the cache may be behind."""

from dataclasses import replace

from podium.contract import labels
from podium.controller.cache import Cache
from podium.kube.api import Api, ApiError
from podium.kube.informer import fill
from podium.kube.resources import COMPETITIONS, EVENTS, JOBS, PHASES, PODS, Resource
from podium.kube.store import Key, key_of
from podium.rules.image_pulls import Pulls
from podium.rules.observe import Workload


class Reader:
    """The reading half of `Api`, with ways to bring the cache up to date."""

    def __init__(self, api: Api, cache: Cache) -> None:
        self.get, self.list = api.get, api.list
        self._api, self._cache = api, cache

    async def refresh(self, resource: Resource, key: Key) -> None:
        """Updates the cache's copy of one object. It does nothing for a kind that is not cached."""
        if (store := self._cache.stores.get(resource)) is None:
            return
        cached = store.get(key)
        if current := await self.get(resource, *key):
            store.put(current)
        elif store.get(key) is cached:  # otherwise a watch brought a new object during the request
            store.drop(key)

    async def refresh_specs(self, namespace: str) -> None:
        """Updates a namespace's Competitions and Phases, whose edits can arrive after a Submission that came later."""
        for resource in (COMPETITIONS, PHASES):
            await fill(self._api, resource, namespace, self._cache.stores[resource])

    async def refresh_workload(self, key: Key) -> None:
        """Updates a Job and its pods. The cache cannot tell an object that is gone from one that it has yet to see."""
        await self.refresh(JOBS, key)
        unlisted = set(self._cache.pods.group(key))
        async for pod in self.list(PODS, key[0], f"{labels.JOB_NAME}={key[1]}"):
            self._cache.pods.put(pod)
            unlisted.discard(key_of(pod))
        for pod_key in unlisted:
            self._cache.pods.drop(pod_key)

    async def with_events(self, workload: Workload) -> Workload:
        """Adds what only Events show: a refused pod, a volume that will not mount, or how a pull is going."""
        live_pods = [pod for pod in workload.pods if not pod["metadata"].get("deletionTimestamp")]
        if not (subject := live_pods[-1] if live_pods else workload.job):
            return workload
        fields = f"involvedObject.uid={subject['metadata']['uid']}"
        try:
            events = [event async for event in self.list(EVENTS, key_of(subject)[0], fields=fields)]
        except ApiError:  # go on without them, since they only add detail
            return workload
        events.sort(key=lambda event: int(event["metadata"]["resourceVersion"]))
        warnings = [event.get("message") for event in events if event.get("type") == "Warning"]
        return replace(workload, warning=warnings[-1] if warnings else None, pulls=Pulls.of(events))
