"""Describes a Phase's rules for any visitor: what it takes, its limits, and what it withholds."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from podium.api.leaderboard import Leaderboard
from podium.api.phase import Phase
from podium.contract.plan import Accepts
from podium.rules import environments
from podium.rules.private_scores import private_columns
from podium.rules.visibility import ShownFrom, Viewer
from podium.site.schemas.phases import LimitsView, Withheld, WithheldView


def accepts(phase: Phase, runs: Sequence[Phase]) -> Accepts | None:
    """Returns what all the runs take, or None if some need code and others results."""
    kinds: set[Accepts] = {environments.of_run(run, phase).get("accepts", run.spec.accepted) for run in runs}
    strict = kinds - {"Either"}
    return next(iter(strict or kinds)) if kinds and len(strict) < 2 else None


def needs_metadata(runs: Sequence[Phase]) -> bool:
    """Tells whether code needs a `metadata` file: to be taken for code, or to say what to run."""
    specs = (run.spec for run in runs if run.spec.untrusted_containers())
    return any(spec.accepted == "Either" or not spec.ingestion for spec in specs)


def limits_view(phase: Phase, runs: Sequence[Phase]) -> LimitsView:
    """`runs` are the Phase's children, or else the Phase."""
    quota = phase.spec.quota
    code = (
        min((program.time_limit_seconds for program in run.spec.untrusted_containers().values()), default=0)
        for run in runs
    )
    images = (run.spec.submission_images or phase.spec.submission_images for run in runs)
    image = (rules.time_limit_seconds for rules in images if rules and phase.spec.submission_images)
    scoring = (run.spec.scoring.time_limit_seconds for run in runs if run.spec.scoring)
    return LimitsView(
        per_day=quota.per_day,
        total=quota.total,
        compute_seconds_per_day=quota.compute_seconds_per_day,
        code_seconds=max(code, default=0) or None,
        image_seconds=max(image, default=None),
        scoring_seconds=max(scoring, default=None),
    )


def withheld_views(
    viewer: Viewer, phase: Phase, tasks: Sequence[Phase], leaderboard: Leaderboard | None
) -> Iterator[WithheldView]:
    """Yields what participants cannot see yet of their Submissions to the Phase."""

    def is_withheld(shown_from: ShownFrom) -> bool:
        return not isinstance(shown_from, datetime) or viewer.now < shown_from

    scores = viewer.shown_from(lambda feedback: feedback.scores, phase, [])
    if is_withheld(scores):
        yield _view("Scores", scores)
    if scores == "Never":
        return
    tasks_by_time: dict[ShownFrom, list[str]] = {}
    for task in tasks:
        shown_from = viewer.shown_from(lambda feedback: feedback.scores, phase, [task])
        if shown_from != scores and is_withheld(shown_from):
            tasks_by_time.setdefault(shown_from, []).append(task.name)
    yield from (_view("Scores", shown_from, names) for shown_from, names in tasks_by_time.items())
    if not leaderboard:
        return
    board = viewer.shown_from(lambda feedback: feedback.leaderboard, phase, [])
    if is_withheld(board) and (board == "Never" or not is_withheld(scores)):
        yield _view("Leaderboard", board)
    if not is_withheld(scores) and not viewer.is_past_the_end(phase) and private_columns(leaderboard):
        yield _view("PrivateScores", viewer.end_of(phase) or "Undated")


def _view(what: Withheld, shown_from: ShownFrom, tasks: Sequence[str] = ()) -> WithheldView:
    until = shown_from if isinstance(shown_from, datetime) else None
    return WithheldView(what=what, tasks=list(tasks), until=until, for_good=shown_from == "Never")
