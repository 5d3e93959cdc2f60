"""Lists, shows, cancels and chooses among a participant's own Submissions."""

from datetime import UTC, datetime

from podium.api.submission import Run, State
from podium.kube.resources import SUBMISSIONS
from podium.rules import choosing, queue, top_folder, unused_files
from podium.rules.board import stated_leaderboard
from podium.rules.eligibility import is_over_quota
from podium.rules.entries import Entry
from podium.site import catching_up, finals, results
from podium.site.cache import CachedSubmission, SiteCache
from podium.site.context import RequestContext
from podium.site.phases import title_of
from podium.site.refusals import Refused, not_found
from podium.site.schemas.submissions import RunView, SubmissionView


def require_readable(context: RequestContext, name: str) -> CachedSubmission:
    """Returns the Submission, or refuses a visitor who is neither its participant nor an admin."""
    context.principal.signed_in()
    cached = context.cache.submission(name)
    if not cached or not (context.principal.is_admin or (_is_own(context, cached.entry) and not cached.entry.test)):
        raise not_found("submission")
    return cached


async def find_readable(context: RequestContext, name: str) -> CachedSubmission:
    """Is `require_readable`, but asks the API server before it says that there is no such Submission."""
    try:
        return require_readable(context, name)
    except Refused:  # also for another's Submission, so that the delay does not reveal that it exists
        await catching_up.refresh_submission(context.site, context.principal.signed_in(), name)
    return require_readable(context, name)


def written(context: RequestContext, name: str) -> SubmissionView:
    """Returns the view of a Submission that this request made or changed, and notes that for the client's next."""
    cached = require_readable(context, name)
    catching_up.note_write(context.cache, context.cookies, SUBMISSIONS, name)
    return view(context, cached)


def listing(context: RequestContext) -> list[CachedSubmission]:
    """Returns the Submissions that the visitor may read, newest first."""
    cache, name = context.cache, context.principal.signed_in().shown_name
    if context.principal.is_admin:
        readable = [cached for phase in cache.phases() for cached in cache.submissions_to(phase.name)]
    else:
        readable = [cached for cached in cache.submissions_by(name) if not cached.entry.test]
    return sorted(readable, key=lambda cached: cached.entry.order, reverse=True)


def view(context: RequestContext, cached: CachedSubmission) -> SubmissionView:
    submission, entry = cached.submission, cached.entry
    status, is_own = submission.status, _is_own(context, entry)
    permissions = context.feedback_policy.permissions(entry.phase, entry.phase, status.scores)
    message = permissions.message(status.reason or "", status.message or "", status.invalid_file)
    return SubmissionView(
        name=entry.name,
        phase=entry.phase,
        participant=entry.participant,
        filename=submission.spec.source.filename,
        image=submission.spec.source.image,
        image_digest=status.image.digest if status.image else None,
        submitted_at=entry.submitted,
        state=entry.shown,
        reason=status.reason,
        message=(_with_notes(message, status.runs) if status.final else message) or None,
        progress=status.progress,
        queue_position=_queue_positions(context.cache).get(entry.name) if entry.shown is State.QUEUED else None,
        scores=permissions.shown_scores(status.scores),
        chosen=entry.chosen,
        excluded=submission.spec.excluded.reason if submission.spec.excluded else None,
        over_quota=is_over_quota(entry, finals.own_entries(context, entry), context.cache.phase(entry.phase)),
        can_cancel=is_own and not entry.state.final and not submission.spec.cancel,
        can_choose=is_own and not entry.chosen and _choice_refusal(context, entry, context.now) is None,
        can_unchoose=is_own and entry.chosen and _change_refusal(context, entry, context.now) is None,
        final=finals.kind_of(context, entry),
        baseline=entry.baseline,
        disqualified=None if entry.baseline else context.cache.disqualification_of(entry.participant),
        runs=[_run_view(context, cached, run) for run in status.runs],
    )


async def cancel(context: RequestContext, name: str) -> SubmissionView:
    cached = await _require_changeable(context, name)
    if cached.entry.state.final and not cached.submission.spec.cancel:
        raise Refused(409, "Finished", "It has ended already.")
    await context.cache.patch_spec(SUBMISSIONS, cached.submission, {"cancel": True})
    return written(context, name)


async def choose(context: RequestContext, name: str) -> SubmissionView:
    entry = (await _require_changeable(context, name)).entry
    # By the time now, or a request that was held open over the end could choose with the private scores known.
    if refusal := _choice_refusal(context, entry, datetime.now(UTC)):
        raise Refused(409, "CannotChoose", refusal)
    own = {other.entry.name: other for other in context.cache.submissions_by(entry.participant, entry.phase)}
    count = choosing.picks_allowed(stated_leaderboard(context.cache.phase(entry.phase), context.competition))
    for changed, chosen in choosing.changes(entry, (other.entry for other in own.values()), count).items():
        await context.cache.patch_spec(SUBMISSIONS, own[changed].submission, {"chosen": chosen})
        catching_up.note_write(context.cache, context.cookies, SUBMISSIONS, changed)
    return view(context, require_readable(context, name))


async def unchoose(context: RequestContext, name: str) -> SubmissionView:
    cached = await _require_changeable(context, name)
    if refusal := _change_refusal(context, cached.entry, datetime.now(UTC)):
        raise Refused(409, "CannotChoose", refusal)
    await context.cache.patch_spec(SUBMISSIONS, cached.submission, {"chosen": False})
    return written(context, name)


async def _require_changeable(context: RequestContext, name: str) -> CachedSubmission:
    """Returns the visitor's own Submission as it is now, and counts a change against their rate limit."""
    cached = await find_readable(context, name)
    if not _is_own(context, cached.entry):
        raise Refused(403, "NotYours", "Only its own participant can change a submission here.")
    context.site.changes.spend(cached.entry.participant)
    # A choice must clear the one before it, which another replica may just have set.
    await context.cache.refresh_submissions(cached.entry.participant)
    return require_readable(context, name)


def _is_own(context: RequestContext, entry: Entry) -> bool:
    return entry.participant == context.principal.name and not entry.baseline


def _choice_refusal(context: RequestContext, entry: Entry, now: datetime) -> str | None:
    own, phase = finals.own_entries(context, entry), context.cache.phase(entry.phase)
    return choosing.participant_refusal(entry, own, phase, context.competition, context.cache.phases(), now)


def _change_refusal(context: RequestContext, entry: Entry, now: datetime) -> str | None:
    return choosing.change_refusal(context.cache.phase(entry.phase), context.competition, context.cache.phases(), now)


def _queue_positions(cache: SiteCache) -> dict[str, int]:
    return cache.memoised("queue", lambda: queue.positions(cached.submission for cached in cache.admitted()))


def _with_notes(message: str, runs: list[Run]) -> str:
    """Adds back what a withheld message said of the participant's own files."""
    return unused_files.with_note(top_folder.with_note(message, runs), runs)


def _run_view(context: RequestContext, cached: CachedSubmission, run: Run) -> RunView:
    permissions = results.permissions_for(context.feedback_policy, cached, run)
    phase = next((phase for phase in context.cache.phases() if phase.name == run.phase), None)
    return RunView(
        phase=run.phase,
        title=title_of(phase) if phase else run.phase,
        state=run.state,
        reason=run.reason,
        message=_with_notes(permissions.message(run.reason, run.message, bool(run.invalid_file)), [run]),
        scores=permissions.shown_scores(run.scores),
        media=results.media_links(context, cached, run),
        detailed_results=results.page_link(context, cached, run),
    )
