"""A participant's own Submissions."""

from collections.abc import Iterator

from podium.api.submission import Run, State
from podium.kube.resources import SUBMISSIONS
from podium.rules import choosing, queue
from podium.rules.eligibility import is_over_quota
from podium.rules.entries import Entry
from podium.rules.top_folder import with_note
from podium.site import results
from podium.site.cache import Held, SiteCache
from podium.site.context import RequestContext
from podium.site.phases import title_of
from podium.site.refusals import Refused, not_found
from podium.site.shapes import RunView, SubmissionView


def readable(visit: RequestContext, name: str) -> Held:
    reader, held = visit.signed_in().shown_name, visit.catalogue.submission(name)
    if not held or not (visit.is_admin or (held.entry.participant == reader and not held.entry.test)):
        raise not_found("submission")
    return held


def listing(visit: RequestContext) -> list[Held]:
    """Newest first."""
    catalogue, name = visit.catalogue, visit.signed_in().shown_name
    if visit.is_admin:
        found = [held for phase in catalogue.phases() for held in catalogue.submissions_to(phase.name)]
    else:
        found = [held for held in catalogue.submissions_by(name) if not held.entry.test]
    return sorted(found, key=lambda held: held.entry.order, reverse=True)


def view(visit: RequestContext, held: Held) -> SubmissionView:
    submission, entry = held.submission, held.entry
    status, is_own = submission.status, entry.participant == visit.name
    rights = visit.feedback_policy.rights(entry.phase, entry.phase, status.scores)
    message = rights.message(status.reason or "", status.message or "")
    return SubmissionView(
        name=entry.name,
        phase=entry.phase,
        participant=entry.participant,
        filename=submission.spec.source.filename,
        submitted_at=entry.submitted,
        state=entry.shown,
        reason=status.reason,
        message=(with_note(message, status.runs) if status.final else message) or None,
        progress=status.progress,
        queue_position=_queue_positions(visit.catalogue).get(entry.name) if entry.shown is State.QUEUED else None,
        scores=rights.shown_scores(status.scores),
        chosen=entry.chosen,
        excluded=submission.spec.excluded.reason if submission.spec.excluded else None,
        over_quota=is_over_quota(entry, _own_entries(visit, entry), visit.catalogue.phase(entry.phase)),
        can_cancel=is_own and not entry.state.final and not submission.spec.cancel,
        can_choose=is_own and not entry.chosen and _why_not_choose(visit, entry) is None,
        runs=[_run_view(visit, held, run) for run in status.runs],
    )


async def cancel(visit: RequestContext, name: str) -> SubmissionView:
    held = _changeable(visit, name)
    if held.entry.state.final and not held.submission.spec.cancel:
        raise Refused(409, "Finished", "It has ended already.")
    await visit.catalogue.change(SUBMISSIONS, held.submission, {"cancel": True})
    return view(visit, readable(visit, name))


async def choose(visit: RequestContext, name: str) -> SubmissionView:
    held = _changeable(visit, name)
    if refusal := _why_not_choose(visit, held.entry):
        raise Refused(409, "CannotChoose", refusal)
    own = {
        other.entry.name: other for other in visit.catalogue.submissions_by(held.entry.participant, held.entry.phase)
    }
    for changed, chosen in choosing.changes(held.entry, (other.entry for other in own.values())).items():
        await visit.catalogue.change(SUBMISSIONS, own[changed].submission, {"chosen": chosen})
    return view(visit, readable(visit, name))


def _changeable(visit: RequestContext, name: str) -> Held:
    held = readable(visit, name)
    if held.entry.participant != visit.name:
        raise Refused(403, "NotYours", "Only its own participant can change a submission here.")
    visit.site.changes.spend(held.entry.participant)
    return held


def _own_entries(visit: RequestContext, entry: Entry) -> Iterator[Entry]:
    """Yields the entries of the same participant and Phase. It is lazy, because most views never read them."""
    for held in visit.catalogue.submissions_by(entry.participant, entry.phase):
        yield held.entry


def _why_not_choose(visit: RequestContext, entry: Entry) -> str | None:
    own, phase = _own_entries(visit, entry), visit.catalogue.phase(entry.phase)
    return choosing.participant_refusal(entry, own, phase, visit.competition, visit.catalogue.phases(), visit.now)


def _queue_positions(catalogue: SiteCache) -> dict[str, int]:
    return catalogue.remember("queue", lambda: queue.positions(held.submission for held in catalogue.admitted()))


def _run_view(visit: RequestContext, held: Held, run: Run) -> RunView:
    rights = results.rights_of(visit.feedback_policy, held, run)
    phase = next((one for one in visit.catalogue.phases() if one.name == run.phase), None)
    return RunView(
        phase=run.phase,
        title=title_of(phase) if phase else run.phase,
        state=run.state,
        reason=run.reason,
        message=with_note(rights.message(run.reason, run.message), [run]),
        scores=rights.shown_scores(run.scores),
        media=results.media_links(visit, held, run),
        detailed_results=results.page_link(visit, held, run),
    )
