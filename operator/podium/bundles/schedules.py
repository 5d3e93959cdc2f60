"""Warns of gaps and overlaps between a Competition's Phases."""

from collections.abc import Callable, Iterator
from datetime import datetime, time, timedelta

from podium.api.common import stamp
from podium.api.phase import Phase
from podium.bundles.model import Imported
from podium.bundles.objects import phases_in
from podium.contract.objects import Json
from podium.rules import migration
from podium.rules.board import parents_of

_TOLERANCE = timedelta(minutes=1)  # a gap or overlap this short is intended, such as 23:59 to midnight


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """Warns about each Phase's dates. The objects must have passed `checks.check`."""
    manifests = imported.of_kind("Phase")
    phases = phases_in(imported.objects)
    for manifest, phase in zip(manifests, phases, strict=True):
        siblings = [other for other in phases if other.spec.competition == phase.spec.competition]
        for warning in _warnings(phase, siblings):
            imported.warn(file_of(manifest), f"Phase/{phase.name}", warning)


def _warnings(phase: Phase, siblings: list[Phase]) -> Iterator[str]:
    source, start = migration.source_of(phase, siblings), phase.spec.start_time
    if source and (overlap := migration.overlap_warning(phase, source, parents_of(source, siblings))):
        yield overlap
    if not start or not _is_scheduled(phase, siblings):
        return
    earlier = [other for other in siblings if _is_scheduled(other, siblings) and _starts_before(other, start)]
    for other in earlier:
        end = other.spec.end_time
        if other is not source and (end is None or end > start + _TOLERANCE):
            until = f"until {stamp(end)}" if end else "for ever"
            yield f"It opens at {stamp(start)}, while {other.name} stays open {until}, so both take Submissions."
    name_by_end = {other.spec.end_time: other.name for other in earlier}
    if name_by_end and None not in name_by_end and (last_end := max(filter(None, name_by_end))) < start - _TOLERANCE:
        hint = " An end with no time of day is the start of that day." if last_end.time() == time() else ""
        gap = f"from {stamp(last_end)}, when {name_by_end[last_end]} closes, until this one opens at {stamp(start)}"
        yield f"No phase is open {gap}.{hint}"


def _is_scheduled(phase: Phase, siblings: list[Phase]) -> bool:
    """Tells whether to check a Phase's dates. One with none is open on purpose, and a child follows its parent."""
    has_dates = bool(phase.spec.start_time or phase.spec.end_time)
    return has_dates and phase.spec.accepts_submissions and not parents_of(phase, siblings)


def _starts_before(phase: Phase, moment: datetime) -> bool:
    return phase.spec.start_time is None or phase.spec.start_time < moment
