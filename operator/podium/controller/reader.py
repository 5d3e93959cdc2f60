"""Reads from the API server, for the kinds that are not cached and for when the cache may be behind."""

from podium.contract import labels
from podium.controller.cache import Cache
from podium.kube.api import Api, ApiError
from podium.kube.resources import EVENTS, JOBS, PODS, Resource
from podium.kube.store import Key, key_of
from podium.rules.observe import Workload


class Reader:
    """The reading half of `Api`, with ways to bring the cache up to date."""

    def __init__(self, api: Api, cache: Cache) -> None:
        self.get, self.list = api.get, api.list
        self._cache = cache

    async def refresh(self, resource: Resource, key: Key) -> None:
        """Updates the cache's copy of one object. It does nothing for a kind that is not cached."""
        if (store := self._cache.stores.get(resource)) is None:
            return
        cached = store.get(key)
        if current := await self.get(resource, *key):
            store.put(current)
        elif store.get(key) is cached:  # otherwise a watch brought a new object during the request
            store.drop(key)

    async def refresh_workload(self, key: Key) -> None:
        """Updates a Job and its pods. The cache cannot tell an object that is gone from one that it has yet to see."""
        await self.refresh(JOBS, key)
        unlisted = set(self._cache.pods.group(key))
        async for pod in self.list(PODS, key[0], f"{labels.JOB_NAME}={key[1]}"):
            self._cache.pods.put(pod)
            unlisted.discard(key_of(pod))
        for pod_key in unlisted:
            self._cache.pods.drop(pod_key)

    async def last_warning(self, workload: Workload) -> str | None:
        """Returns the newest Warning Event's message. A refused pod, or a volume that will not mount, shows only so."""
        if not (subject := workload.pods[-1] if workload.pods else workload.job):
            return None
        fields = f"involvedObject.uid={subject['metadata']['uid']},type=Warning"
        try:
            events = [event async for event in self.list(EVENTS, key_of(subject)[0], fields=fields)]
        except ApiError:  # go on without it, since it only adds detail
            return None
        newest = max(events, key=lambda event: int(event["metadata"]["resourceVersion"]), default={})
        return newest.get("message")
