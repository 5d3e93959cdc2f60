"""Checks that every score of a leaderboard with many columns arrives exactly."""

import json

from podium.kube.resources import PHASES
from tests.cluster.kube import condition
from tests.cluster.scenario import RUN_SUBMISSION, board, python

WIDE_KEYS = [f"dice_of_case_number_{number:03}" for number in range(150)]
WIDE = board({"name": "mean", "computed": {"function": "Mean", "of": WIDE_KEYS}}, *WIDE_KEYS)


def wide_scores(score):
    """Returns a scores file that gives this score for each of the 150 columns."""
    return "".join(f"{key}: {score}\n" for key in WIDE_KEYS)


def test_the_better_entry_wins_a_mean_over_150_columns(contest):
    contest.phase(leaderboard=WIDE)
    zeros, good = contest.submit(wide_scores(0), participant="team-blue"), contest.submit(wide_scores(0.9123456789012))
    assert [row["scores"]["mean"] for row in contest.standings([good, zeros])] == [0.9123456789012, 0]
    assert condition(contest.get(PHASES, "main"), "ScoresComplete")["status"] == "True"


def test_the_largest_board_arrives_exactly_from_the_largest_pod(contest):
    stem = "\N{GRINNING FACE}" * 197
    scorer = python(
        "import json, os\n"
        f"scores = {{{stem!a} + str(n): -1 / (n + 3) for n in range(200)}}\n"
        "json.dump({str(n): 0.1 for n in range(900)} | scores, open(os.environ['PODIUM_OUTPUT'] + '/scores.json', 'w'))"
    )
    expected = {f"{stem}{n}": -1 / (n + 3) for n in range(200)}
    contest.phase(ingestion=RUN_SUBMISSION, submissionProgram={}, scoring=scorer, leaderboard=board(*expected))
    names = [contest.submit(script=":", participant=f"team-{number}") for number in range(3)]
    assert all(contest.scores(name).items() >= expected.items() for name in names)

    # A Phase's status has room for only one row of this size.
    status = contest.wait("main", lambda status: status["entries"] == 3, PHASES)
    assert [row["scores"] for row in status["leaderboard"]] == [expected]
    rows = json.loads(contest.podium("leaderboard", "main", "-o", "json").stdout)
    assert [row["scores"] for row in rows] == [expected] * 3
