"""Implements `podium export`, which saves a Competition's boards, objects and files, or its public site."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError, explain
from podium.cli.options import CompetitionArgument, ContextOption, NamespaceOption
from podium.cli.status import FINAL_STATES, is_being_restored, status_of
from podium.cli.terminal import progress_bar, show, tell
from podium.contract import labels
from podium.contract.objects import Json
from podium.kube.resources import AUDIT_RECORDS, COMPETITIONS, CONFIG_MAPS, PARTICIPANTS, PHASES, REVISIONS, SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def export(
    ctx: typer.Context,
    competition: CompetitionArgument,
    directory: Annotated[
        Path | None, typer.Option("--directory", "-d", help="Where to write. Default: the Competition's name.")
    ] = None,
    site: Annotated[
        Path | None,
        typer.Option(
            "--site", metavar="DIR", help="Write the public site here as static files. Without -d, write only that."
        ),
    ] = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Save a Competition's boards, objects and files in a folder, or its public site as static files."""

    async def work(api: "Api", ns: str) -> None:
        owner = await lookup.require(api, COMPETITIONS, ns, competition)
        if is_being_restored(owner):
            raise CommandError(f"Competition {competition} is being restored. Run `podium restore` again to finish.")
        if site:
            await _export_site(api, ns, owner, site, directory)
        else:
            await _back_up(api, ns, owner, directory or Path(competition))

    cluster.run(ctx, namespace, context, work)


async def _export_site(api: "Api", ns: str, owner: Json, folder: Path, backup: Path | None) -> None:
    """Writes the public site, after the backup if there is to be one."""
    from podium.cli.static_site.archive import write_archive
    from podium.cli.static_site.folder import require_free
    from podium.cli.static_site.visitor import find_pod

    require_free(folder, backup)
    if backup:
        await find_pod(api, ns, owner)  # refuses now, and not after a long copy
        await _back_up(api, ns, owner, backup)
    await write_archive(api, ns, owner, folder)
    show(str(folder))


async def _back_up(api: "Api", ns: str, owner: Json, folder: Path) -> None:
    from podium.cli.backups.backup import BOARDS, OBJECTS, VOLUME, Backup
    from podium.cli.backups.recovery import require_all_results
    from podium.kube.transfer import open_volume

    # An export that was interrupted has no index, and may be written over.
    if folder.exists() and {path.name for path in folder.iterdir()} - {BOARDS, OBJECTS, VOLUME}:
        raise CommandError(f"{folder} is not empty. Choose another folder with -d.")
    # Read the objects before the files, so that the export has every file that they name.
    backup = Backup(await _objects(api, ns, owner), datetime.now(UTC))
    require_all_results(backup.objects)
    backup.write_boards(folder)
    async with open_volume(api, ns, owner["metadata"]["name"]) as volume:
        with progress_bar("Copying the volume") as advance:
            await volume.save_snapshot(folder / VOLUME, advance)
    backup.write(folder)
    for kind in ("Secret", "PersistentVolumeClaim"):
        for name in backup.referenced(kind):
            tell(f"Not exported: {kind} {name}. Keep a copy of your own.")
    if unfinished := sum(
        status_of(submission).get("state") not in FINAL_STATES for submission in backup.of_kind("Submission")
    ):
        tell(f"Submissions still at work, and so exported without their new result: {unfinished}.")
    show(str(folder))


async def _objects(api: "Api", ns: str, competition: Json) -> list[Json]:
    """Returns the Competition with its Phases, Participants, AuditRecords, ConfigMaps, Submissions and revisions."""
    from podium.cli.references import referenced_names

    name = competition["metadata"]["name"]
    phases = {raw["metadata"]["name"]: raw async for raw in api.list(PHASES, ns) if raw["spec"]["competition"] == name}
    objects = [competition, *phases.values()]
    objects += [raw async for raw in api.list(PARTICIPANTS, ns, fields=f"spec.competition={name}")]
    objects += await _audit_records(api, ns, competition)
    for config_map_name in referenced_names("ConfigMap", objects):
        if config_map := await api.get(CONFIG_MAPS, ns, config_map_name):
            objects.append(config_map)
        else:
            tell(f"Warning: ConfigMap {config_map_name} does not exist, so it is not exported.")
    objects += [
        raw
        async for raw in api.list(SUBMISSIONS, ns)
        if status_of(raw).get("competition", name if raw["spec"]["phase"] in phases else None) == name
    ]
    objects += [raw async for raw in api.list(REVISIONS, ns, f"{labels.COMPETITION}={name}")]
    for raw in objects:
        raw["metadata"].pop("managedFields", None)
    return objects


async def _audit_records(api: "Api", ns: str, competition: Json) -> list[Json]:
    """Does without them if the cluster lacks their CRD, or the organiser's Role does not name them."""
    from podium.kube.api import ApiError

    selector = f"spec.competition={competition['metadata']['name']}"
    try:
        return [raw async for raw in api.list(AUDIT_RECORDS, ns, fields=selector)]
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        if "console" in competition["spec"].get("site", {}):
            tell(f"Not exported: the console's log. {explain(error)}")
        return []
