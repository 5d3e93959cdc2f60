"""podium export"""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import CompetitionArgument, ContextOption, NamespaceOption
from podium.cli.status import FINAL_STATES, is_held, status_of
from podium.cli.terminal import progress_bar, show, tell
from podium.contract import labels
from podium.contract.objects import Json
from podium.kube.resources import COMPETITIONS, CONFIG_MAPS, PARTICIPANTS, PHASES, REVISIONS, SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def export(
    ctx: typer.Context,
    competition: CompetitionArgument,
    directory: Annotated[
        Path | None, typer.Option("--directory", "-d", help="Where to write. Default: the Competition's name.")
    ] = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Save a Competition's boards, objects and files in a folder."""

    async def work(api: "Api", ns: str) -> None:
        from podium.cli.backups.backup import BOARDS, OBJECTS, VOLUME, Backup
        from podium.kube.transfer import open_volume

        found = await lookup.require(api, COMPETITIONS, ns, competition)
        if is_held(found):
            raise CommandError(f"Competition {competition} is being restored. Run `podium restore` again to finish.")
        folder = directory or Path(competition)
        # An export that was interrupted has no index, and may be written over.
        if folder.exists() and {path.name for path in folder.iterdir()} - {BOARDS, OBJECTS, VOLUME}:
            raise CommandError(f"{folder} is not empty. Choose another folder with -d.")
        # Objects before files, so that every file that they name is there.
        backup = Backup(await _objects(api, ns, found), datetime.now(UTC))
        backup.write_boards(folder)
        async with open_volume(api, ns, competition) as volume:
            with progress_bar("Copying the volume") as advance:
                await volume.save_snapshot(folder / VOLUME, advance)
        backup.write(folder)
        for kind in ("Secret", "PersistentVolumeClaim"):
            for name in backup.needs(kind):
                tell(f"Not exported: {kind} {name}. Keep a copy of your own.")
        if busy := sum(status_of(each).get("state") not in FINAL_STATES for each in backup.of_kind("Submission")):
            tell(f"Submissions still at work, and so exported without their new result: {busy}.")
        show(str(folder))

    cluster.run(ctx, namespace, context, work)


async def _objects(api: "Api", ns: str, competition: Json) -> list[Json]:
    from podium.cli.references import named

    name = competition["metadata"]["name"]
    phases = {
        each["metadata"]["name"]: each async for each in api.list(PHASES, ns) if each["spec"]["competition"] == name
    }
    objects = [competition, *phases.values()]
    objects += [each async for each in api.list(PARTICIPANTS, ns, fields=f"spec.competition={name}")]
    for wanted in named("ConfigMap", objects):
        if config_map := await api.get(CONFIG_MAPS, ns, wanted):
            objects.append(config_map)
        else:
            tell(f"Warning: ConfigMap {wanted} does not exist, so it is not exported.")
    objects += [
        each
        async for each in api.list(SUBMISSIONS, ns)
        if status_of(each).get("competition", name if each["spec"]["phase"] in phases else None) == name
    ]
    objects += [each async for each in api.list(REVISIONS, ns, f"{labels.COMPETITION}={name}")]
    for each in objects:
        each["metadata"].pop("managedFields", None)
    return objects
