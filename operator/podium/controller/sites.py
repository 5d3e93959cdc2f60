"""Keeps a Competition's site running, or takes it down."""

import secrets

from podium.api import participant
from podium.api.competition import Competition, CompetitionStatus, Volume
from podium.api.participant import ParticipantSpec
from podium.api.public import public_sources
from podium.api.settings import Settings
from podium.api.site import SiteStatus
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller.cluster import Cluster
from podium.kube import resources
from podium.kube.api import ApiError
from podium.kube.resources import Resource
from podium.rules.exposure import holds_secrets
from podium.workloads import site


class Sites:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._cluster, self._settings = cluster, settings

    async def keep(
        self, competition: Competition, volume: Volume, status: CompetitionStatus
    ) -> tuple[SiteStatus | None, Failure | None]:
        """Its status, and what is wrong with it. Nothing that is wrong with a site holds up the runs."""
        wanted, name = competition.spec.site, site.site_name(competition)
        if not wanted and not status.site:
            return None, None
        objects, config_maps, trouble = self._objects(competition, volume, status)
        try:
            for resource, body in objects.items():
                if wanted and body:
                    await self._cluster.keep(
                        resource, competition.namespace, body, config_maps if resource is resources.DEPLOYMENTS else ()
                    )
                    continue
                found = await self._cluster.api.get(resource, competition.namespace, name)
                if found and competition.reference() in found["metadata"].get("ownerReferences", []):
                    await self._cluster.delete(resource, found)
            if wanted and not (
                status.site and competition.status.observed_generation == competition.metadata.generation
            ):
                await self._enrol_admins(competition)
        except ApiError as error:
            if error.transient:
                raise
            trouble = Failure(Reason.INVALID_SPEC, f"Kubernetes refused one of the site's objects: {error.message}")
        if not wanted:
            return None, None
        url = wanted.ingress and f"{'https' if wanted.ingress.tls_secret_name else 'http'}://{wanted.ingress.host}/"
        return SiteStatus(service=name, url=url, key=status.site.key if status.site else secrets.token_hex(32)), trouble

    def _objects(
        self, competition: Competition, volume: Volume, status: CompetitionStatus
    ) -> tuple[dict[Resource, Json | None], list[Json], Failure | None]:
        phases = self._cluster.cache.phases_of((competition.namespace, competition.name))
        staged = {source.key: source for source in status.sources}
        public, trouble = {}, None
        for key, source in public_sources(competition, phases).items():
            found = staged.get(key)
            if holds_secrets(source, [phase.spec for phase in phases], volume.claim_name):
                message = (
                    "A page, asset or download holds reference data, so it is not served. Give it a source of its own."
                )
                trouble = Failure(Reason.INVALID_SPEC, message)
            elif source.needs_staging and not (found and found.reason == Reason.READY):
                message = f"{source.origin()} is not served yet. {found.message if found else ''}".strip()
                trouble = trouble or Failure(Reason(found.reason) if found else Reason.STAGING, message)
            else:
                public[key] = source
        deployment, config_maps = site.deployment(self._settings, competition, volume, public)
        objects: dict[Resource, Json | None] = {
            resources.SERVICE_ACCOUNTS: site.service_account(competition),
            resources.ROLES: site.role(competition),
            resources.ROLE_BINDINGS: site.role_binding(competition),
            resources.SERVICES: site.service(competition),
            resources.DEPLOYMENTS: deployment,
            resources.INGRESSES: site.ingress(competition),
        }
        if trouble and trouble.reason is Reason.STAGING and competition.spec.site:
            del objects[resources.DEPLOYMENTS]  # one rollout when they are all there, not one for each
        return objects, config_maps, trouble

    async def _enrol_admins(self, competition: Competition) -> None:
        for name in () if competition.is_being_restored else competition.spec.admins:
            spec = ParticipantSpec(competition=competition.name, name=name, approved=True)
            await self._cluster.create(resources.PARTICIPANTS, competition.namespace, participant.manifest(spec))
