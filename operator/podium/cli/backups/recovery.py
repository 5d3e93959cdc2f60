"""Brings back the results of Phases and Submissions that were created again without their status."""

from collections.abc import Sequence
from datetime import UTC, datetime

from podium.api.phase import MigrationStatus, Phase, Tally
from podium.api.submission import Submission
from podium.cli import lookup
from podium.cli.errors import CommandError
from podium.cli.phases import phases_in
from podium.cli.reading import parsed, valid_submissions
from podium.cli.terminal import show, tell
from podium.contract.objects import Json
from podium.kube.api import Api, ApiError
from podium.kube.resources import COMPETITIONS, PHASES, SUBMISSIONS
from podium.rules import lifecycle, migration, recreation, schedule
from podium.rules.board import RESULTS_MISSING
from podium.rules.entries import Entry

_IDENTITY = {"phase", "participant", "source", "test", "baseline", "migrated_from"}
_CONFLICTS = 5


def require_all_results(objects: Sequence[Json]) -> None:
    """Raises a CommandError if one of these Phases or Submissions has yet to get its results back."""
    phases = [parsed(Phase, raw) for raw in objects if raw["kind"] == "Phase"]
    submissions = valid_submissions(raw for raw in objects if raw["kind"] == "Submission")
    names = {phase.name for phase in phases if phase.awaits_results}
    names |= {submission.spec.phase for submission in submissions if _is_lost(submission)}
    if names:
        raise CommandError(f"In Phase {_listed(sorted(names))}: {RESULTS_MISSING}")


def with_saved_status(live: Submission, saved: Submission, now: datetime) -> Submission | None:
    """Returns the Submission with the saved status, or None if it is another Submission or needs none."""
    is_same = live.spec.model_dump(include=_IDENTITY) == saved.spec.model_dump(include=_IDENTITY)
    if not is_same or live.metadata.uid == saved.metadata.uid or _is_lost(saved):
        return None
    if live.status.state and live.submitted == saved.submitted:  # it is back already, and may have moved on since
        return None
    restored = lifecycle.changed(live.model_copy(update={"status": saved.status}), submitted_at=saved.submitted)
    return restored if saved.status.final else recreation.start_over(restored, now)


def can_run_again(submission: Submission, phase: Phase) -> bool:
    """Tells whether the schedule can be judged: its time is known, or the Phase was still open when it came back."""
    is_exempt = submission.spec.test or submission.spec.baseline
    return bool(submission.recorded_time or is_exempt or not schedule.refusal(phase, submission.submitted))


async def restore_statuses(api: Api, ns: str, objects: Sequence[Json]) -> None:
    """Gives the namespace's Submissions the statuses, and its Phases the migrations, that the saved objects have."""
    saved_phases = {raw["metadata"]["name"]: parsed(Phase, raw) for raw in objects if raw["kind"] == "Phase"}
    saved = {each.name: each for each in valid_submissions(raw for raw in objects if raw["kind"] == "Submission")}
    if invalid := sorted({raw["metadata"]["name"] for raw in objects if raw["kind"] == "Submission"} - saved.keys()):
        tell(f"Warning: these saved Submissions are not valid, and are left out: {_listed(invalid)}.")
    phases, live = await _read(api, ns)
    if saved.keys().isdisjoint(live) and saved_phases.keys().isdisjoint(phase.name for phase in phases):
        raise CommandError(f"None of the saved objects exists in namespace {ns}. Choose another with -n.")
    now = _now()
    restored = [each for name in saved if name in live and (each := with_saved_status(live[name], saved[name], now))]
    targets = {*saved_phases, *(each.spec.phase for each in restored)}
    competitions = {phase.spec.competition for phase in phases if phase.name in targets}
    phases = [phase for phase in phases if phase.spec.competition in competitions]
    for phase in phases:
        old = saved_phases.get(phase.name)
        if old and old.status.migration and (restored or phase.awaits_results) and _forgot_migration(phase):
            await _set_migration(api, phase, old.status.migration)
        elif restored:
            await _infer_migration(api, phase, list(live.values()), now)
    # Those without a status go last, since they hold back the board and the migrations.
    for submission in sorted(restored, key=lambda each: _is_lost(live[each.name])):
        await _set_status(api, submission)
    for phase in phases:
        if phase.awaits_results:
            tally = saved_phases.get(phase.name, phase).status.tally
            await _expect_results(api, phase, (tally and tally.results) or 0)
    show(f"Submissions that have their status back: {len(restored)}")
    if unfinished := sum(not saved[each.name].status.final for each in restored):
        tell(f"Submissions that had not ended, and start over: {unfinished}.")
    if absent := sorted(saved.keys() - live.keys()):
        tell(f"Warning: saved, but not in the cluster: {_listed(absent)}. To get them, create them and run this again.")
    back, names = {each.name for each in restored}, {phase.name for phase in phases}
    if left := [
        name for name, each in live.items() if _is_lost(each) and name not in back and each.spec.phase in names
    ]:
        raise CommandError(f"The file has no status for {_listed(left)}. Give another file, or use --run-again.")


async def run_again(api: Api, ns: str, competition: str) -> None:
    """Sends the Competition's Submissions that lost their status back to admission, and accepts those that are gone."""
    await lookup.require(api, COMPETITIONS, ns, competition)
    all_phases, live = await _read(api, ns)
    phases = {phase.name: phase for phase in all_phases if phase.spec.competition == competition}
    lost = [each for each in live.values() if _is_lost(each) and each.spec.phase in phases]
    if unknown := [each.name for each in lost if not can_run_again(each, phases[each.spec.phase])]:
        raise CommandError(
            f"Nothing tells whether these were on time: {_listed(unknown)}. Use --status-from, delete them, or move "
            "their Phase's endTime past the restore. Nothing was changed."
        )
    now = _now()
    for phase in phases.values():
        if lost or phase.awaits_results:
            await _infer_migration(api, phase, list(live.values()), now)
    for submission in lost:
        await _set_status(api, recreation.start_over(submission, now))
    for phase in phases.values():
        if phase.awaits_results:
            await _expect_results(api, phase, 0)
            tell(f"Phase {phase.name} goes on with the Submissions that exist now.")
    show(f"Submissions that run again: {len(lost)}")
    undated = [each.name for each in lost if not each.recorded_time and not each.spec.test]
    # One that was created again with no label waits like a new one, behind its participant's labelled one.
    groups = {(each.spec.phase, each.spec.participant) for each in lost}
    undated += [
        each.name
        for each in live.values()
        if not _is_lost(each) and not each.status.final and (each.spec.phase, each.spec.participant) in groups
    ]
    if undated:
        tell(
            f"Warning: these count as submitted when their present object was created: {_listed(sorted(undated))}. "
            "That can change a participant's last entry, and what a daily quota admits."
        )


def _is_lost(submission: Submission) -> bool:
    return submission.is_being_restored and submission.status.state is None


def _forgot_migration(phase: Phase) -> bool:
    return not (phase.status.migration and phase.status.migration.migrated)


async def _read(api: Api, ns: str) -> tuple[list[Phase], dict[str, Submission]]:
    phases = phases_in([raw async for raw in api.list(PHASES, ns)])
    return phases, {each.name: each for each in valid_submissions([raw async for raw in api.list(SUBMISSIONS, ns)])}


async def _infer_migration(api: Api, phase: Phase, submissions: Sequence[Submission], now: datetime) -> None:
    """Records who has a migrated copy already, so that a migration whose status was lost moves only the others."""
    if not phase.spec.migrate_from or not _forgot_migration(phase):
        return
    entries = [Entry.of(each) for each in submissions if each.spec.phase == phase.name and each.spec.migrated_from]
    by_participant: dict[str, list[Entry]] = {}
    for entry in entries:
        by_participant.setdefault(entry.participant, []).append(entry)
    if moved := sorted(name for name, own in by_participant.items() if migration.copies_from(phase, name, own)):
        source = phase.spec.migrate_from.phase
        await _set_migration(
            api, phase, MigrationStatus(phase=source, cutoff=now, migrated=len(moved), participants=moved)
        )


async def _set_migration(api: Api, phase: Phase, status: MigrationStatus) -> None:
    await api.patch(PHASES, phase.namespace, phase.name, {"status": {"migration": status.json_dict()}}, "status")


async def _expect_results(api: Api, phase: Phase, count: int) -> None:
    """Has the operator take the Phase for whole once it has this many results."""
    tally = Tally(results=count).json_dict()
    await api.patch(PHASES, phase.namespace, phase.name, {"status": {"tally": tally}}, "status")


async def _set_status(api: Api, submission: Submission) -> None:
    """Replaces the whole status, since the operator may have taken the Submission for new and be running it."""
    for attempts_left in reversed(range(_CONFLICTS)):
        raw = await lookup.require(api, SUBMISSIONS, submission.namespace, submission.name)
        try:
            await api.replace(
                SUBMISSIONS, submission.namespace, raw | {"status": submission.status.json_dict()}, "status"
            )
            return
        except ApiError as error:
            if error.status != 409 or not attempts_left:
                raise


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _listed(names: Sequence[str]) -> str:
    more = len(names) - lookup.NAMES_SHOWN
    return ", ".join(names[: lookup.NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
