"""Implements `podium restore`, which brings an exported Competition back.

The operator holds back every object that has the restoring label. Every step can be repeated after an interruption.
"""

from collections.abc import Callable
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.status import is_being_restored, status_of
from podium.cli.terminal import progress_bar, show, tell
from podium.contract import labels
from podium.contract.objects import Json
from podium.kube.resources import (
    CLAIMS,
    COMPETITIONS,
    CONFIG_MAPS,
    PARTICIPANTS,
    PHASES,
    REVISIONS,
    SECRETS,
    SUBMISSIONS,
    Resource,
)

if TYPE_CHECKING:
    from podium.cli.backups.backup import Backup
    from podium.kube.api import Api

OPERATOR_SECONDS = 120
_REMOVE_RESTORING_LABEL = {"metadata": {"labels": {labels.RESTORING: None}}}


def restore(
    ctx: typer.Context,
    directory: Annotated[Path, typer.Argument(help="A folder that `podium export` wrote.")],
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Bring an exported Competition back, without running anything again."""

    async def work(api: "Api", ns: str) -> None:
        from podium.cli.backups.backup import VOLUME, Backup

        await _Restore(api, ns, Backup.read(directory)).run(directory / VOLUME)

    cluster.run(ctx, namespace, context, work)


class _Restore:
    """Creates the objects and files of one export in a namespace."""

    def __init__(self, api: "Api", ns: str, backup: "Backup") -> None:
        self._api, self._ns, self._backup = api, ns, backup
        self._name: str = backup.competition["metadata"]["name"]

    async def run(self, snapshot: Path) -> None:
        from podium.api.competition import Competition
        from podium.cli.reading import parsed

        await self._check_names_are_free()
        await self._check_references()
        competition = await self._create(COMPETITIONS, self._backup.manifest(self._backup.competition, restoring=True))
        if not is_being_restored(competition):
            show(f"{self._name} is already restored")
            return
        await self._restore_participants_and_config_maps()
        owner = await self._wait_for_status(COMPETITIONS, self._name, lambda status: "volume" in status)
        await self._restore_volume(snapshot)
        revisions = self._backup.revisions(parsed(Competition, owner))
        for revision in revisions.values():
            await self._create(REVISIONS, revision)
        unfinished = await self._restore_finished_submissions(revisions)
        phases = [await self._restore_phase(old) for old in self._backup.of_kind("Phase")]
        for body in unfinished:  # they come last, because their quota counts the finished ones
            await self._create(SUBMISSIONS, body)
        for name in phases:
            # Wait until the operator has seen the Phase, or it would forget its staged sources.
            await self._wait_for_status(PHASES, name, lambda status: "observedGeneration" in status)
            await self._api.patch(PHASES, self._ns, name, _REMOVE_RESTORING_LABEL)
        await self._api.patch(COMPETITIONS, self._ns, self._name, _REMOVE_RESTORING_LABEL)
        if unfinished:
            tell(f"Submissions that had not ended, and start over: {len(unfinished)}.")
        show(f"{self._name} restored")

    async def _check_names_are_free(self) -> None:
        from podium.cli.backups.backup import RESTORED_FROM

        for resource in (COMPETITIONS, PHASES, SUBMISSIONS):
            names = {old["metadata"]["name"] for old in self._backup.of_kind(resource.kind)}
            async for existing in self._api.list(resource, self._ns):
                name = existing["metadata"]["name"]
                origin = existing["metadata"].get("annotations", {}).get(RESTORED_FROM)
                if name in names and origin != self._backup.identity:
                    advice = "Restore into another namespace with -n, or delete it. Nothing was changed."
                    raise CommandError(f"{resource.kind} {name} exists already in namespace {self._ns}. {advice}")

    async def _check_references(self) -> None:
        """Refuses if the Competition's own claim is missing, and warns of other missing claims and Secrets."""
        from podium.kube.api import ApiError

        claim = self._backup.competition.get("spec", {}).get("storage", {}).get("existingClaim")
        if claim and not await self._api.get(CLAIMS, self._ns, claim):
            raise CommandError(f"The Competition keeps its files on the claim {claim}. Create it, and restore again.")
        for resource in (SECRETS, CLAIMS):
            for name in self._backup.referenced(resource.kind):
                try:
                    if not await self._api.get(resource, self._ns, name):
                        tell(f"Missing: {resource.kind} {name}. Create it before anything is run or rescored.")
                except ApiError as error:
                    if error.status != 403:
                        raise
                    tell(f"Check that {resource.kind} {name} exists: you may not read it.")

    async def _restore_participants_and_config_maps(self) -> None:
        for old in self._backup.of_kind("Participant"):
            await self._create(PARTICIPANTS, self._backup.manifest(old))
        for old in self._backup.of_kind("ConfigMap"):
            existing = await self._create(CONFIG_MAPS, self._backup.manifest(old))
            if any(existing.get(key) != old.get(key) for key in ("data", "binaryData")):
                tell(f"Warning: ConfigMap {old['metadata']['name']} exists with other content, and stays as it is.")

    async def _restore_volume(self, snapshot: Path) -> None:
        from podium.kube.transfer import open_volume

        async with open_volume(self._api, self._ns, self._name) as volume:
            with progress_bar("Copying the volume", snapshot.stat().st_size) as advance:
                await volume.load_snapshot(snapshot, advance)
        sources = status_of(self._backup.competition).get("sources", [])
        staged = [source for source in sources if source["reason"] == "Ready"]
        await self._set_status(COMPETITIONS, self._name, {"sources": staged})

    async def _restore_finished_submissions(self, revisions: dict[str, Json]) -> list[Json]:
        """Creates the Submissions that had ended, and returns the manifests of the others."""
        unfinished = []
        for old in self._backup.of_kind("Submission"):
            name, (body, status) = old["metadata"]["name"], self._backup.submission(old, revisions)
            if not status:
                unfinished.append(body)
                continue
            if not status_of(await self._create(SUBMISSIONS, body)).get("state"):
                await self._set_status(SUBMISSIONS, name, status)
            if status_of(old).get("previous") or old["spec"].get("rescore", 0) > body["spec"]["rescore"]:
                tell(f"{name} was being rescored, and has its earlier result. Rescore it again.")
        return unfinished

    async def _restore_phase(self, old: Json) -> str:
        name: str = old["metadata"]["name"]
        existing = await self._create(PHASES, self._backup.manifest(old, restoring=True))
        if is_being_restored(existing) and (migration := status_of(old).get("migration")):
            await self._set_status(PHASES, name, {"migration": migration})
        return name

    async def _create(self, resource: Resource, body: Json) -> Json:
        """Creates the object, or returns the one that exists already."""
        from podium.kube.api import ApiError

        try:
            return await self._api.create(resource, self._ns, body)
        except ApiError as error:
            if error.status != 409:
                raise
            return await lookup.require(self._api, resource, self._ns, body["metadata"]["name"])

    async def _set_status(self, resource: Resource, name: str, status: Json) -> None:
        await self._api.patch(resource, self._ns, name, {"status": status}, "status")

    async def _wait_for_status(self, resource: Resource, name: str, is_reached: Callable[[Json], bool]) -> Json:
        import asyncio

        cause = "Check that the operator runs and watches this namespace."
        with suppress(TimeoutError):
            async with asyncio.timeout(OPERATOR_SECONDS), aclosing(self._api.watch(resource, self._ns, name)) as states:
                async for current in states:
                    if current and is_reached(status_of(current)):
                        return current
                    for condition in status_of(current or {}).get("conditions", []):
                        cause = condition.get("message") or cause
        raise CommandError(f"{resource.kind} {name} was not set up. {cause} Then restore again.")
