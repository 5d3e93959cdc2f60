"""Describes Phases, and checks whether the visitor may submit to one."""

from dataclasses import replace

from podium.api.common import amount
from podium.api.phase import Phase
from podium.api.submission import State
from podium.contract.reasons import Reason
from podium.contract.volume import Area
from podium.rules import admission, images, quota, schedule
from podium.rules.board import parents_of, stated_leaderboard
from podium.rules.entries import Entry
from podium.rules.quota import Refusal
from podium.site.context import RequestContext
from podium.site.downloads import download_views
from podium.site.refusals import Refused
from podium.site.schemas.phases import ImagesView, PhaseView, QuotaView
from podium.site.schemas.problems import Problem
from podium.store.limits import readable_size
from podium.store.uploads import size_limit

MAX_PART_BYTES = 32 << 20


def title_of(phase: Phase) -> str:
    return phase.spec.title or phase.name


def max_bytes(phase: Phase) -> int:
    """Returns the size of the largest upload that the Phase takes."""
    size = phase.spec.max_submission_size
    return size_limit(Area.SUBMISSIONS, None if size is None else int(amount(size)))


def state_of(context: RequestContext, phase: Phase) -> str:
    """Returns the Phase's state by the site's own clock. Only Settled comes from its status."""
    governing = schedule.governing_phases(phase, parents_of(phase, context.cache.phases()))
    window = schedule.window(governing, context.now)
    return "Settled" if window == "Closed" and phase.status.state == "Settled" else window


def _own_entries(context: RequestContext, phase: Phase) -> list[Entry]:
    """Returns the visitor's entries. An undecided one counts as admitted, since the operator decides it first."""
    entries = (cached.entry for cached in context.cache.submissions_by(context.principal.name or "", phase.name))
    return [replace(entry, admitted=True, state=State.QUEUED) if entry.undecided else entry for entry in entries]


def check_may_submit(context: RequestContext, phase: Phase) -> None:
    """Refuses the request if the visitor may not submit to the Phase now."""
    name = context.principal.in_good_standing().shown_name
    if refusal := admission.refusal(phase, name, context.now, 0, _own_entries(context, phase)):
        wait = (refusal.next_time - context.now).total_seconds() if refusal.next_time else None
        raise Refused(429 if refusal.reason is Reason.QUOTA_EXCEEDED else 403, refusal.reason, refusal.message, wait)


def check_may_upload(context: RequestContext, phase: Phase, size: int) -> None:
    """Also refuses it if the Phase takes no file of this many bytes."""
    check_may_submit(context, phase)
    if refusal := _files_refusal(context, phase):
        raise Refused(422, refusal.reason, refusal.message)
    if size > max_bytes(phase):
        raise Refused(413, Reason.TOO_LARGE, f"This phase takes at most {readable_size(max_bytes(phase))}.")


def _files_refusal(context: RequestContext, phase: Phase) -> Refusal | None:
    names = {child.phase for child in phase.spec.children} or {phase.name}
    runs = (other.spec for other in context.cache.phases() if other.name in names)
    return images.files_refusal(phase.spec.submission_images, runs, context.principal.name or "")


def _images_view(context: RequestContext, phase: Phase) -> ImagesView | None:
    if not (rules := phase.spec.submission_images) or not rules.allowed:
        return None
    allowed = images.prefixes(rules, context.principal.name) if context.principal.name else rules.allowed
    return ImagesView(allowed=allowed, example=images.example(allowed), max_bytes=rules.max_bytes)


def phase_view(context: RequestContext, phase: Phase) -> PhaseView:
    spec, quota_view, refusal = phase.spec, None, None
    if context.principal.name and spec.accepts_submissions:
        allowance = quota.allowance(
            spec.quota, context.principal.name, _own_entries(context, phase), context.now, spec.is_blind
        )
        has_daily_limit = allowance.today is not None or allowance.compute_seconds is not None
        quota_view = QuotaView(
            total=allowance.total,
            today=allowance.today,
            compute_seconds=allowance.compute_seconds,
            extra=allowance.extra,
            resets=allowance.resets if has_daily_limit else None,
        )
        try:
            check_may_submit(context, phase)
        except Refused as refused:
            refusal = Problem(reason=refused.reason, message=refused.message)
    leaderboard = stated_leaderboard(phase, context.competition)
    return PhaseView(
        name=phase.name,
        title=title_of(phase),
        description=spec.description,
        color=spec.color,
        state=(state := state_of(context, phase)),
        start_time=spec.start_time,
        end_time=spec.end_time,
        accepts_submissions=spec.accepts_submissions,
        children=[child.phase for child in spec.children],
        max_submission_bytes=max_bytes(phase),
        max_part_bytes=MAX_PART_BYTES,
        takes_files=_files_refusal(context, phase) is None,
        images=_images_view(context, phase),
        installs_requirements=spec.submission_requirements is not None,
        has_leaderboard=context.feedback_policy.leaderboard(phase.name) is not None,
        downloads=download_views(context, phase) if state != "Upcoming" or context.principal.is_admin else [],
        quota=quota_view,
        refusal=refusal,
        finals=leaderboard.choose.count if leaderboard and leaderboard.choose else None,
    )


def phase_views(context: RequestContext) -> list[PhaseView]:
    return [phase_view(context, phase) for phase in context.cache.phases()]


def default_phase(views: list[PhaseView]) -> PhaseView | None:
    """Returns the phase that a visitor most likely wants: an open one, or else the last that has started."""
    candidates = [view for view in views if view.accepts_submissions] or views
    started = [view for view in candidates if view.state != "Upcoming"]
    return next(
        (view for view in candidates if view.state == "Open"), started[-1] if started else next(iter(candidates), None)
    )
