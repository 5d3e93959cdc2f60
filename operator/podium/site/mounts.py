"""Finds the organiser's public files in the site's pod, and says why some are not there."""

from pathlib import Path

from podium.api.public import public_key
from podium.api.sources import Source
from podium.contract.reasons import Reason
from podium.rules.exposure import holds_secrets
from podium.site.context import RequestContext
from podium.site.refusals import Refused, not_found


def holds_answers(context: RequestContext, source: Source) -> bool:
    """Tells whether the operator refuses to mount the source, because it holds reference data."""
    volume = context.competition.status.volume
    return holds_secrets(source, [phase.spec for phase in context.cache.phases()], volume.claim_name if volume else "-")


def absence(context: RequestContext, source: Source, kind: str) -> Refused | None:
    """Returns why a source is not mounted, or None if it is."""
    key = public_key(source)
    if (context.site.public / key).is_dir():
        return None
    if holds_answers(context, source):
        return not_found(kind)
    staged = next((staged for staged in context.competition.status.sources if staged.key == key), None)
    if staged and staged.reason not in (Reason.READY, Reason.STAGING):
        return Refused(503, "Unavailable", f"This {kind} could not be prepared. Please tell the organiser.")
    return Refused(503, "Staging", f"This {kind} is still being prepared. Try again in a moment.", 5)


def folder_of(context: RequestContext, source: Source | None, kind: str = "file") -> Path:
    """Returns the folder where a public source is mounted. `kind` is what a refusal calls it."""
    if source is None:
        raise not_found(kind)
    if refused := absence(context, source, kind):
        raise refused
    return context.site.public / public_key(source)


def only_file(folder: Path) -> Path | None:
    """Returns the folder's file if it has exactly one, and that is not a link out of the folder."""
    paths = [path for path in folder.iterdir() if not path.name.startswith("..")]
    is_inside = len(paths) == 1 and paths[0].is_file() and paths[0].resolve().is_relative_to(folder.resolve())
    return paths[0] if is_inside else None
