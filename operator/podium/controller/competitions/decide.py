"""Decides a Competition's next status. Everything here is pure: it reads only its arguments, and changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from podium.api.common import Condition, with_condition
from podium.api.competition import Competition, CompetitionStatus, StagedSource, Volume, VolumeSpace
from podium.api.settings import Settings
from podium.api.site import SiteStatus
from podium.contract.conditions import ConditionType
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller.conditions import with_readiness
from podium.rules import staging
from podium.rules.isolation import with_isolation
from podium.rules.observe import Workload

_SINGLE_NODE = (
    "The claim {claim} is not ReadWriteMany, so all runs keep to one node at a time, and a site follows them there. "
    "To lift that, `podium export` the Competition, and `podium restore --access-mode ReadWriteMany --storage-class "
    "CLASS`: see docs/organisers/backup.md."
)


@dataclass(frozen=True)
class ObservedSource:
    """A source that the Competition needs on its volume, with its staging Job if one is under way."""

    source: StagedSource
    workload: Workload | None
    reporting_container: str


@dataclass(frozen=True)
class Observed:
    """All that the decision depends on."""

    status: CompetitionStatus
    generation: int
    now: datetime
    competition: Competition | None  # None if it does not parse
    volume: Volume | Failure  # how setting it up went
    sources: Sequence[ObservedSource]
    network_isolated: bool | None  # what the last run to check found
    space: VolumeSpace | None = None  # the latest measurement


def decide(observed: Observed, settings: Settings) -> CompetitionStatus:
    """Sets the Competition's conditions and volume, and moves each source's staging on."""
    competition, now = observed.competition, observed.now
    conditions = with_readiness(observed.status.conditions, observed.volume, observed.generation, now)
    if observed.network_isolated is not None:
        conditions = with_isolation(conditions, observed.network_isolated, now)
    changes: Json = {"observed_generation": observed.generation, "conditions": conditions}
    if competition and isinstance(observed.volume, Volume):
        changes["volume"] = observed.volume
        changes["space"] = _space_to_record(observed.status.space, observed.space)
        changes["conditions"] = _with_sharing(conditions, observed.volume, competition, now)
        if not competition.is_being_restored:  # a restore brings the staged sources, and their status
            timeout = competition.spec.pod.start_timeout
            sources = [
                staging.advance(each.source, each.workload, each.reporting_container, timeout, now)
                if each.workload
                else each.source
                for each in observed.sources
            ]
            staging_digest = staging.settings_digest(competition, settings.staging)
            changes["sources"] = staging.start_waiting(sources, settings.max_concurrent_staging, now, staging_digest)
    return observed.status.model_copy(update=changes)


def _space_to_record(old: VolumeSpace | None, new: VolumeSpace | None) -> VolumeSpace | None:
    """Keeps the old measurement unless the new one tells more, since each write wakes the Phases and the site."""
    if not old or not new:
        return new or old
    has_moved = abs(new.free_bytes - old.free_bytes) > max(old.free_bytes, old.reserve_bytes) // 10
    is_resized = (new.total_bytes, new.reserve_bytes) != (old.total_bytes, old.reserve_bytes)
    return new if has_moved or is_resized or new.time - old.time >= timedelta(hours=1) else old


def _with_sharing(
    conditions: list[Condition], volume: Volume, competition: Competition, now: datetime
) -> list[Condition]:
    """Sets SharedVolume, which says whether the Competition is confined to one node, and how to lift that."""
    reason, message = Reason.READY, "Its pods can run on any node."
    if not volume.shared:
        reason, message = Reason.SINGLE_NODE, _SINGLE_NODE.format(claim=volume.claim_name)
        if competition.spec.storage.access_mode == "ReadWriteMany":
            message = f"storage.accessMode counts only when Podium makes the claim. {message}"
    kind, generation = ConditionType.SHARED_VOLUME, competition.metadata.generation
    return with_condition(conditions, kind, volume.shared, reason, message, now, generation)


def with_site(
    observed: Observed, status: CompetitionStatus, site: SiteStatus | None, failure: Failure | None
) -> CompetitionStatus:
    """Adds how applying the site went. A Competition without a site has no SiteConfigured condition."""
    kind = ConditionType.SITE_CONFIGURED
    conditions = [condition for condition in status.conditions if site or condition.type != kind]
    if site:
        reason, message = (failure.reason, failure.message) if failure else (Reason.READY, "")
        conditions = with_condition(conditions, kind, not failure, reason, message, observed.now, observed.generation)
    return status.model_copy(update={"site": site, "conditions": conditions})
