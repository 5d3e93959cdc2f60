"""Gathers all that a report says."""

from dataclasses import dataclass
from pathlib import Path

from podium.cli.report.methods import methods
from podium.cli.report.orders import Aggregations, PublicRanks, aggregations, public_ranks
from podium.cli.report.paired_tests import PairedTests, paired_tests
from podium.cli.report.ranking import Results
from podium.cli.report.wording import Missing, heading, listed
from podium.contract.objects import Json
from podium.rules.visibility import public_columns


@dataclass(frozen=True)
class Findings:
    """Holds a report's content, before it is laid out."""

    results: Results
    tests: PairedTests | Missing
    aggregations: Aggregations | Missing
    public: PublicRanks | Missing
    methods: str
    digests: Json
    warnings: list[str]  # what to know before passing the report on
    notes: list[str]


def findings_of(results: Results, root: Path, top: int) -> Findings:
    """`root` has the cases, laid out like the volume."""
    tests, orders, public = paired_tests(results, top), aggregations(results), public_ranks(results)
    records, requests = results.records, [request.digest for request in results.requests]
    digests = {
        "competition": records.competition.name,
        "phase": records.phase.name,
        "request": requests[0] if requests else None,
        "publicRequest": requests[1] if results.board.has_public_board and len(requests) > 1 else None,
        "entries": [records.origins[row.submission].record(row, root) for row in results.board.rows],
    }
    text = methods(results, tests, orders, public)
    return Findings(results, tests, orders, public, text, digests, _warnings(results), _notes(results))


def _warnings(results: Results) -> list[str]:
    phase, site, columns = results.records.phase, results.records.competition.spec.site, results.leaderboard.columns
    warnings = []
    if (state := phase.status.state) != "Settled":
        warnings.append(f"Phase {phase.name} is not Settled{f' but {state}' if state else ''}: results can change.")
    public = public_columns(results.leaderboard)
    kept = [heading(column) for column in columns if column.hidden or column.name not in public]
    warnings.append(
        "This report holds all of the board, with any private scores and hidden columns, which participants may not "
        f"be allowed to see now.{f' Private or hidden here: {listed(kept)}.' if kept else ''}"
    )
    if site and site.anonymous:
        warnings.append("The site is anonymous, but this report has participants' real names.")
    return warnings


def _notes(results: Results) -> list[str]:
    board = results.board
    notes = [*results.notes, *filter(None, [board.warning])]
    if board.over_quota:
        notes.append(f"Submissions not ranked, since their quota has no place left: {len(board.over_quota)}.")
    if board.disqualified:
        notes.append(f"Participants not ranked, since they are disqualified: {len(board.disqualified)}.")
    return notes
