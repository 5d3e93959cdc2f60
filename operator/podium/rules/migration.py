"""Which entries move on to a later Phase."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from podium.api.common import Json, digest, stamp
from podium.api.competition import Competition
from podium.api.leaderboard import Column, Leaderboard
from podium.api.phase import Phase
from podium.api.submission import Submission
from podium.rules.board import leaderboard_of, standing_entries
from podium.rules.entries import Entry

_NO_BOARD = Leaderboard(entry="Last", columns=[Column(name="none")])


@dataclass(frozen=True)
class Moves:
    ready: dict[str, list[Entry]]  # by participant
    waiting: int  # participants whose work still runs


def due_time(phase: Phase, source: Phase) -> datetime | None:
    return phase.spec.start_time or source.spec.end_time


def moves(
    source: Phase,
    competition: Competition,
    entries: Sequence[Entry],
    cutoff: datetime,
    done: Collection[str],
    parents: Sequence[Phase] = (),
) -> Moves:
    """`entries` holds those of the source's parents too, since they make up a child's board."""
    entries = [entry for entry in entries if entry.submitted <= cutoff and not entry.test]
    busy = {entry.participant for entry in entries if entry.busy}.difference(done)
    ready: dict[str, list[Entry]] = {}
    for entry in standing_entries(leaderboard_of(source, competition, parents) or _NO_BOARD, source.name, entries):
        if entry.participant not in busy and entry.participant not in done:
            ready.setdefault(entry.participant, []).append(entry)
    return Moves(ready, len(busy))


def resubmission(phase: Phase, original: Submission, place: int) -> Json:
    """Its name does not depend on which entry was taken, so a participant cannot be moved twice."""
    spec, received = original.spec, original.status.source
    origin = phase.spec.migrate_from or spec
    unique = digest([phase.name, origin.phase, spec.participant, place])
    source = {"upload": received.sha256, "filename": received.filename} if received else spec.source.json_dict()
    return {
        "metadata": {"name": f"{phase.name[:43].rstrip('.')}-migrated-{unique}"},
        "spec": {
            "phase": phase.name,
            "participant": spec.participant,
            "source": {key: value for key, value in source.items() if value},
            "submittedAt": stamp(original.submitted),
            "migratedFrom": original.name,
        },
    }
