"""Warns of leaderboards that would not rank as their organiser expects."""

from collections.abc import Callable, Iterator

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.bundles.model import Imported
from podium.bundles.objects import phases_in
from podium.contract.objects import Json
from podium.rules.board import stated_leaderboard
from podium.rules.case_requests import assumptions
from podium.rules.private_scores import private_columns, selection_warning


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """Warns about each Phase's use of private scores and cases. The objects must have passed `checks.check`."""
    competitions = {raw["metadata"]["name"]: Competition.model_validate(raw) for raw in imported.of_kind("Competition")}
    for manifest, phase in zip(imported.of_kind("Phase"), phases_in(imported.objects), strict=True):
        for warning in _warnings(phase, competitions.get(phase.spec.competition)):
            imported.warn(file_of(manifest), f"Phase/{phase.name}", warning)


def _warnings(phase: Phase, competition: Competition | None) -> Iterator[str]:
    if not (leaderboard := stated_leaderboard(phase, competition) if competition else phase.spec.leaderboard):
        return
    if warning := selection_warning(leaderboard):
        yield warning
    yield from assumptions(leaderboard)
    if (private := private_columns(leaderboard)) and phase.spec.accepts_submissions and not phase.spec.end_time:
        yield f"Participants see {private[0]} only after endTime, which is not set yet."
