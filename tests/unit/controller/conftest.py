"""Provides the state machine's Competition to tests that lead it through one history."""

from collections import defaultdict

import pytest

from tests.unit.controller import test_state_machine as machine


@pytest.fixture
def contest():
    contest = machine.Contest()
    yield contest
    contest.close()


@pytest.fixture
def migrating_contest(contest):
    """Allows for Submissions that the operator creates, in a further Phase."""
    contest.pods._answers = contest.answers = defaultdict(lambda: 1)
    contest.check_board = lambda: None  # it takes every Submission for one to `main`
    return contest
