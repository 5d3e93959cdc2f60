"""Reconciles a Competition: its volume, the objects that stand by it, and the staging of its Phases' sources."""

from datetime import datetime

from podium.api.common import amount, with_condition
from podium.api.competition import Competition, CompetitionStatus, Volume
from podium.api.settings import Settings
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller import metrics
from podium.controller.cluster import Cluster, now
from podium.controller.jobs import LOOK_AGAIN_SECONDS, Jobs
from podium.controller.queue import Item, WorkQueue
from podium.controller.readiness import announce_readiness, with_readiness
from podium.controller.sites import Sites
from podium.controller.stager import Stager, Wanted
from podium.kube.api import ApiError
from podium.kube.resources import CLAIMS, COMPETITIONS, NETWORK_POLICIES, POD_TEMPLATES
from podium.kube.store import Key
from podium.rules.isolation import with_isolation
from podium.rules.staging import is_under_way
from podium.workloads import competition as standing

_SITE_CONFIGURED = "SiteConfigured"
_RECHECK_SECONDS = 120


class Competitions:
    def __init__(self, cluster: Cluster, settings: Settings, queue: WorkQueue, jobs: Jobs) -> None:
        self._cluster, self._settings, self._queue = cluster, settings, queue
        self._network_closed: dict[Key, bool] = {}
        self._sites = Sites(cluster, settings)
        self._stager = Stager(cluster, settings, queue, jobs)

    def note_network_check(self, key: Key, closed: bool) -> None:
        if self._network_closed.get(key) != closed:
            self._network_closed[key] = closed
            self._queue.add(Item("Competition", *key))

    async def reconcile(self, item: Item) -> None:
        parsed = self._cluster.cache.competitions.get((item.namespace, item.name))
        if not parsed or parsed.raw["metadata"].get("deletionTimestamp"):
            self._network_closed.pop((item.namespace, item.name), None)
            metrics.close_competition((item.namespace, item.name))
            return
        metrics.open_competition((item.namespace, item.name))
        before = CompetitionStatus.model_validate(parsed.raw.get("status", {}))
        competition, time = parsed.model, now()
        changes: Json = {"observed_generation": parsed.raw["metadata"]["generation"]}
        outcome: Volume | Failure = Failure(Reason.INVALID_SPEC, f"Correct {parsed.problem}.")
        wanted: Wanted = {}
        if competition:
            outcome = await self._set_up(competition)
            if isinstance(outcome, Volume):
                same_volume = before.volume is not None and before.volume.uid == outcome.uid
                known = before.sources if same_volume else []
                wanted = self._stager.wanted(competition, outcome, known)
                changes |= {
                    "volume": outcome,
                    "sources": await self._stager.follow(item, competition, known, wanted, time),
                }
        if competition and competition.is_being_restored:
            changes.pop("sources", None)
        after = before.model_copy(
            update=changes | {"conditions": with_readiness(before.conditions, outcome, parsed.raw)}
        )
        if competition and isinstance(outcome, Volume):
            after = await self._with_site(competition, outcome, after, time)
        if (closed := self._network_closed.get((item.namespace, item.name))) is not None:
            after = after.model_copy(update={"conditions": with_isolation(after.conditions, closed, time)})
        if after != before:
            await self._cluster.record(COMPETITIONS, parsed.raw, after)
            _count_staging(item, before, after, time)
        if competition and isinstance(outcome, Volume) and not competition.is_being_restored:
            await self._stager.act(item, competition, after.sources, wanted, time)
        await announce_readiness(self._cluster, parsed.raw, before.conditions, after.conditions)
        self._queue.add_after(item, _RECHECK_SECONDS if isinstance(outcome, Volume) else LOOK_AGAIN_SECONDS)

    async def _with_site(
        self, competition: Competition, volume: Volume, status: CompetitionStatus, time: datetime
    ) -> CompetitionStatus:
        site, trouble = await self._sites.keep(competition, volume, status)
        conditions = [condition for condition in status.conditions if site or condition.type != _SITE_CONFIGURED]
        if site:
            reason, message = (trouble.reason, trouble.message) if trouble else (Reason.READY, "")
            conditions = with_condition(
                conditions, _SITE_CONFIGURED, not trouble, reason, message, time, competition.metadata.generation
            )
        return status.model_copy(update={"site": site, "conditions": conditions})

    async def _set_up(self, competition: Competition) -> Volume | Failure:
        try:
            volume = await self._volume(competition)
            await self._cluster.keep(NETWORK_POLICIES, competition.namespace, standing.network_policy(competition))
            await self._cluster.keep(
                POD_TEMPLATES, competition.namespace, standing.transfer_template(self._settings, competition, volume)
            )
        except Failure as failure:
            return failure
        except ApiError as error:
            if error.transient or error.status == 409:
                raise
            reason = Reason.INVALID_SPEC if error.status in (400, 422) else Reason.VOLUME_UNAVAILABLE
            return Failure(reason, f"Kubernetes refused one of its objects: {error.message}")
        return volume

    async def _volume(self, competition: Competition) -> Volume:
        key = competition.namespace, standing.claim_name(competition)
        storage, api = competition.spec.storage, self._cluster.api
        claim = await api.get(CLAIMS, *key)
        if claim is None and not storage.existing_claim:
            await self._cluster.create(CLAIMS, competition.namespace, standing.claim(competition))
            claim = await api.get(CLAIMS, *key)
        if claim is None:
            raise Failure(Reason.VOLUME_UNAVAILABLE, f"The claim {key[1]} does not exist. Create it.")
        if claim["metadata"].get("deletionTimestamp"):
            raise Failure(Reason.VOLUME_UNAVAILABLE, f"The claim {key[1]} is being deleted. Wait until it is gone.")
        if not storage.existing_claim:
            await self._adjust(competition, claim)
        shared = "ReadWriteMany" in claim["spec"]["accessModes"]
        return Volume(claim_name=key[1], uid=claim["metadata"]["uid"], shared=shared)

    async def _adjust(self, competition: Competition, claim: Json) -> None:
        key, wanted = (competition.namespace, claim["metadata"]["name"]), standing.claim(competition)
        owners = wanted["metadata"]["ownerReferences"]
        if claim["metadata"].get("ownerReferences", []) != owners:
            await self._cluster.patch(CLAIMS, key, {"metadata": {"ownerReferences": owners}})
        grown = amount(competition.spec.storage.size) > amount(claim["spec"]["resources"]["requests"]["storage"])
        if grown and competition.status.observed_generation != competition.metadata.generation:
            try:
                await self._cluster.patch(CLAIMS, key, {"spec": {"resources": wanted["spec"]["resources"]}})
            except ApiError as error:
                if error.transient:
                    raise
                raw = competition.reference() | {"metadata": competition.metadata.json_dict()}
                await self._cluster.announce(raw, "ResizeFailed", error.message, warning=True)


def _count_staging(item: Item, before: CompetitionStatus, after: CompetitionStatus, time: datetime) -> None:
    going = {source.key for source in before.sources if is_under_way(source)}
    for source in after.sources:
        if source.key in going and not is_under_way(source) and source.start_time:
            seconds = (time - source.start_time).total_seconds()
            metrics.STAGING_SECONDS.labels(item.namespace, item.name, source.reason).observe(seconds)
