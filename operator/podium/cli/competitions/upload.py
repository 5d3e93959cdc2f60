"""Implements `podium upload`, which puts a file on a Competition's volume and prints the source that names it."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.bundles.model import Imported, Upload
from podium.cli import cluster, lookup
from podium.cli.options import CompetitionArgument, ContextOption, NamespaceOption
from podium.cli.terminal import progress_bar, show, tell
from podium.contract.volume import Area
from podium.kube.resources import COMPETITIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def upload(
    ctx: typer.Context,
    competition: CompetitionArgument,
    path: Annotated[Path, typer.Argument(help="A file, a folder, or a zip or tar archive.")],
    submission: Annotated[
        bool, typer.Option("--submission", help="It is for a Submission's source, such as a baseline's.")
    ] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Upload data or a program, and print the source to paste into a manifest."""

    async def work(api: "Api", ns: str) -> None:
        from podium.bundles.files import Files
        from podium.bundles.local import source_for

        await lookup.require(api, COMPETITIONS, ns, competition)
        area = Area.SUBMISSIONS if submission else Area.ORGANISER
        with tempfile.TemporaryDirectory(prefix="podium-") as scratch:
            files = Files(Imported(), Path.cwd(), Path.cwd(), None, Path(scratch), None, {})
            source = source_for(files, path, area)
            (packed,) = files.imported.uploads.values()
            await send(api, ns, competition, {(source["upload"], area): replace(packed, filename=source["filename"])})
        show(json.dumps(source))  # YAML reads JSON, and the quotes keep a digest of only digits a string

    cluster.run(ctx, namespace, context, work)


async def send(api: "Api", ns: str, competition: str, uploads: Mapping[tuple[str, Area], Upload]) -> None:
    """Uploads those of the files, given by digest and area, that the volume does not have yet."""
    from podium.kube.transfer import open_volume

    async with open_volume(api, ns, competition) as volume:
        stored = await volume.has_each([(area, digest, file.filename) for (digest, area), file in uploads.items()])
        for ((_, area), file), is_stored in zip(uploads.items(), stored, strict=True):
            if is_stored:
                tell(f"{_label(file)} is unchanged")
                continue
            with progress_bar(f"Uploading {_label(file)}", file.path.stat().st_size) as advance:
                await volume.upload(area, file.path, file.filename, advance)


def _label(file: Upload) -> str:
    """Names the file by its path if it is under the working directory, since several may share a name."""
    here = Path.cwd()
    return str(file.origin.relative_to(here)) if file.origin and here in file.origin.parents else file.filename
