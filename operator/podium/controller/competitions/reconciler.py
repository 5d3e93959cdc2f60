"""Reconciles a Competition: sets it up, then observes, decides, records, acts and announces."""

from podium.api.competition import Competition, CompetitionStatus, Volume
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller import metrics
from podium.controller.competitions.decide import Observed, decide, with_site
from podium.controller.competitions.setup import set_up, with_placement
from podium.controller.competitions.site import SiteDeployer
from podium.controller.competitions.stager import Stager, StagingTasks
from podium.controller.conditions import readiness_event
from podium.controller.context import Context
from podium.controller.work_queue import WorkItem
from podium.kube.resources import COMPETITIONS
from podium.rules.staging import is_under_way

# The claim, the NetworkPolicy and the site's objects are not watched, so they are polled.
_READY_POLL_SECONDS = 60
_NOT_READY_POLL_SECONDS = 5


class CompetitionReconciler:
    """Keeps a Competition's objects and status in line with its spec and its Phases' sources.

    Its claim and its site are applied before the status is recorded, since the status says how that went, and applying
    them twice is harmless. Staging Jobs are recorded first, like a Submission's.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._stager = Stager(context)
        self._site = SiteDeployer(context)

    async def reconcile(self, item: WorkItem) -> None:
        context = self._context
        parsed = context.cache.competitions.get(item.key)
        if not parsed or parsed.is_being_deleted:
            context.network_checks.forget(item.key)
            context.free_space.forget(item.key)
            metrics.remove_competition(item.key)
            return
        metrics.add_competition(item.key)
        competition, before = parsed.model, CompetitionStatus.model_validate(parsed.raw.get("status", {}))
        invalid = Failure(Reason.INVALID_SPEC, f"Correct {parsed.problem}.")
        volume = await set_up(context, competition) if competition else invalid
        if competition and isinstance(volume, Volume):
            competition = with_placement(context, competition, volume)

        observed, tasks = await self._observe(item, parsed.raw, competition, before, volume)
        after = decide(observed, context.settings)
        if competition and isinstance(volume, Volume):
            after = with_site(observed, after, *await self._site.apply(competition, volume, after))
        if after != before:
            await context.writer.write_status(COMPETITIONS, parsed.raw, after)
        try:
            if competition and isinstance(volume, Volume) and not competition.is_being_restored:
                await self._stager.act(item, competition, after.sources, tasks, observed.now)
        finally:
            await self._announce(item, parsed.raw, observed, after)
        context.queue.add_after(item, _READY_POLL_SECONDS if isinstance(volume, Volume) else _NOT_READY_POLL_SECONDS)

    async def _observe(
        self,
        item: WorkItem,
        raw: Json,
        competition: Competition | None,
        status: CompetitionStatus,
        volume: Volume | Failure,
    ) -> tuple[Observed, StagingTasks]:
        now, tasks, sources = self._context.clock.now(), {}, []
        if competition and isinstance(volume, Volume):
            # What was staged on another volume is gone.
            staged = status.sources if status.volume and status.volume.uid == volume.uid else []
            settings = await self._context.namespace_settings.of(item.namespace)
            tasks = self._stager.tasks(settings, competition, volume, staged)
            sources = await self._stager.observe(item, competition, staged, tasks, now)
        isolated = self._context.network_checks.latest(item.key)
        space, generation = self._context.free_space.latest(item.key), raw["metadata"]["generation"]
        return Observed(status, generation, now, competition, volume, sources, isolated, space), tasks

    async def _announce(self, item: WorkItem, raw: Json, observed: Observed, after: CompetitionStatus) -> None:
        was_staging = {source.key for source in observed.status.sources if is_under_way(source)}
        for source in after.sources:
            if source.key in was_staging and not is_under_way(source) and source.start_time:
                seconds = (observed.now - source.start_time).total_seconds()
                metrics.STAGING_SECONDS.labels(*item.key, source.reason).observe(seconds)
        if event := readiness_event(observed.status.conditions, after.conditions):
            await self._context.events.post(raw, *event)
