"""Phases, and whether the visitor may submit to one."""

from dataclasses import replace

from podium.api.common import amount
from podium.api.phase import Phase
from podium.api.submission import State
from podium.contract.reasons import Reason
from podium.contract.volume import Area
from podium.rules import admission, quota, schedule
from podium.rules.board import parents_of
from podium.rules.entries import Entry
from podium.site.context import RequestContext
from podium.site.refusals import Refused
from podium.site.shapes import DownloadView, PhaseView, Problem, QuotaView
from podium.store.limits import readable_size
from podium.store.uploads import size_limit


def title_of(phase: Phase) -> str:
    return phase.spec.title or phase.name


def max_bytes(phase: Phase) -> int:
    size = phase.spec.max_submission_size
    return size_limit(Area.SUBMISSIONS, None if size is None else int(amount(size)))


def state_of(visit: RequestContext, phase: Phase) -> str:
    keepers = schedule.keepers(phase, parents_of(phase, visit.catalogue.phases()))
    window = schedule.window(keepers, visit.now)
    return "Settled" if window == "Closed" and phase.status.state == "Settled" else window


def _own_entries(visit: RequestContext, phase: Phase) -> list[Entry]:
    """Those that the operator has yet to decide are counted, since they are ahead in line."""
    entries = (held.entry for held in visit.catalogue.submissions_by(visit.name or "", phase.name))
    return [replace(entry, admitted=True, state=State.QUEUED) if entry.undecided else entry for entry in entries]


def check_may_submit(visit: RequestContext, phase: Phase, size: int = 0) -> None:
    name = visit.in_good_standing().shown_name
    if refusal := admission.refusal(phase, name, visit.now, 0, _own_entries(visit, phase)):
        wait = (refusal.next_time - visit.now).total_seconds() if refusal.next_time else None
        raise Refused(429 if refusal.reason is Reason.QUOTA_EXCEEDED else 403, refusal.reason, refusal.message, wait)
    if size > max_bytes(phase):
        raise Refused(413, Reason.TOO_LARGE, f"This phase takes at most {readable_size(max_bytes(phase))}.")


def phase_view(visit: RequestContext, phase: Phase) -> PhaseView:
    spec, left, refusal = phase.spec, None, None
    if visit.name and spec.accepts_submissions:
        found = quota.allowance(spec.quota, visit.name, _own_entries(visit, phase), visit.now, spec.is_blind)
        daily = found.today is not None or found.compute_seconds is not None
        left = QuotaView(
            total=found.total,
            today=found.today,
            compute_seconds=found.compute_seconds,
            extra=found.extra,
            resets=found.resets if daily else None,
        )
        try:
            check_may_submit(visit, phase)
        except Refused as refused:
            refusal = Problem(reason=refused.reason, message=refused.message)
    return PhaseView(
        name=phase.name,
        title=title_of(phase),
        description=spec.description,
        color=spec.color,
        state=(state := state_of(visit, phase)),
        start_time=spec.start_time,
        end_time=spec.end_time,
        accepts_submissions=spec.accepts_submissions,
        children=[child.phase for child in spec.children],
        max_submission_bytes=max_bytes(phase),
        has_leaderboard=visit.feedback_policy.leaderboard(phase.name) is not None,
        downloads=[
            DownloadView(
                title=one.title, description=one.description, url=one.url or f"/downloads/{phase.name}/{number}"
            )
            for number, one in enumerate(spec.downloads)
            if state != "Upcoming" or visit.is_admin
        ],
        quota=left,
        refusal=refusal,
    )


def phase_views(visit: RequestContext) -> list[PhaseView]:
    return [phase_view(visit, phase) for phase in visit.catalogue.phases()]
