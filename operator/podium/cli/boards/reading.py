"""Computes a Phase's board from the objects in the cluster."""

from dataclasses import dataclass

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.cli.phases import require_phase
from podium.cli.reading import disqualified_in, valid_submissions
from podium.kube.api import Api
from podium.kube.resources import PARTICIPANTS, SUBMISSIONS
from podium.rules.board import Board, board_of, parents_of
from podium.rules.board_answers import with_answers
from podium.rules.entries import Entry


@dataclass(frozen=True)
class ClusterBoard:
    """Holds a board, and what it was computed from."""

    board: Board
    phase: Phase
    competition: Competition
    entries: list[Entry]  # all Submissions to the Phase and to its parents


async def read_board(api: Api, ns: str, name: str) -> ClusterBoard:
    found = await require_phase(api, ns, name)
    source_phases = {name, *(parent.name for parent in parents_of(found.phase, found.phases))}
    entries, stored = [], {}
    async for page in api.list_pages(SUBMISSIONS, ns):
        for submission in valid_submissions(raw for raw in page["items"] if raw["spec"]["phase"] in source_phases):
            entries.append(Entry.of(submission))
            stored[submission.name] = submission.spec.phase, submission.spec.answers
    listed = api.list(PARTICIPANTS, ns, fields=f"spec.competition={found.competition.name}")
    disqualified = disqualified_in([raw async for raw in listed], found.competition.name)
    board = board_of(found.phase, found.competition, found.phases, entries, disqualified=disqualified)
    board = with_answers(board, found.phase, found.phases, stored.__getitem__, everything=True)
    return ClusterBoard(board, found.phase, found.competition, entries)
