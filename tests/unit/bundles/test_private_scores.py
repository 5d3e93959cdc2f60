"""Tests the warnings about a leaderboard's private scores."""

import pytest
import yaml

from tests.invalid_specs import competition, phase

BEST = {"sortBy": "private_auc", "columns": [{"name": "auc"}, {"name": "private_auc"}]}
FINALS = BEST | {"entry": "Chosen", "choose": {"fillBy": "auc"}}
END = "2099-01-01T00:00:00Z"


@pytest.mark.parametrize(
    ("manifests", "starts"),
    [
        ([phase(leaderboard=FINALS, endTime=END)], []),
        ([phase(leaderboard=FINALS)], ["Participants see private_auc only after endTime"]),
        ([phase(leaderboard=BEST, endTime=END)], ["With entry: Best"]),
        ([competition("contest", leaderboard=BEST), phase(endTime=END)], ["With entry: Best"]),
        ([competition("contest", leaderboard=BEST), phase(acceptsSubmissions=False)], []),
    ],
)
def test_private_scores_that_would_not_do_their_job_are_warned_of(import_bundle, manifests, starts):
    problems = import_bundle({"one.yaml": yaml.safe_dump_all(manifests)}).problems
    messages = [problem.message for problem in problems if "private" in problem.message]
    assert len(messages) == len(starts) and all(map(str.startswith, messages, starts))
    assert all(problem.severity == "warning" for problem in problems)
