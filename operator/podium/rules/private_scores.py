"""Warns an organiser of a leaderboard whose private scores would not do their job."""

from podium.api.leaderboard import Leaderboard
from podium.rules.visibility import public_columns


def private_columns(leaderboard: Leaderboard) -> list[str]:
    """Returns the columns that show a private score, or are computed from one."""
    public = public_columns(leaderboard)
    return [column.name for column in leaderboard.columns if column.name not in public]


def selection_warning(leaderboard: Leaderboard) -> str | None:
    """Returns a warning if a private score selects among all of a participant's Submissions."""
    private, choose, sort_by = private_columns(leaderboard), leaderboard.choose, leaderboard.sort_names[0]
    effect = "Each further Submission is then another try at the private data, and luck favours whoever submits most."
    public = next((column.name for column in leaderboard.columns if column.name not in private), "A_PUBLIC_COLUMN")
    if leaderboard.entry == "Best" and sort_by in private:
        return (
            f"With entry: Best, each participant's best {sort_by} of all their Submissions stands. {effect} "
            f"Set entry: Chosen and choose: {{count: 2, fillBy: {public}}}."
        )
    if choose and choose.fill_by in private:
        return f"Finals are filled by {choose.fill_by}, which is private. {effect} Set choose.fillBy to {public}."
    return None
