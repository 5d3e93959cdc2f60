"""Tests the pure decision about a Phase's analysis: when one starts, and what the status says meanwhile."""

from dataclasses import replace

import pytest

from podium.api.analysis import CONTAINER
from podium.api.common import find_condition
from podium.api.submission import State
from podium.contract.reasons import Reason
from podium.controller.phases.decide import Observed, decide
from podium.rules import analysing
from podium.rules.observe import Observation, Stage
from tests.unit.builders import after, exited, revision
from tests.unit.cases import MEAN_RANK, WITH_INTERVALS, Contest

VALUES = [number / 40 for number in range(40)]


@pytest.fixture
def contest(tmp_path):
    contest = Contest(tmp_path, WITH_INTERVALS, endTime=after(1000))
    contest.add("red", dice=VALUES)
    return contest


def decided(contest, seconds, is_analysing=False, **status):
    """Decides, and keeps the status for the next time."""
    phase = contest.phases[0]
    before = phase.status.model_copy(update=status)
    facts = phase, contest.competition, contest.phases, contest.entries
    decision = decide(Observed(before, 1, after(seconds), revision(phase), *facts, is_analysing=is_analysing))
    contest.phases[0] = phase.model_copy(update={"status": decision.status})
    return decision


def analysed(decision):
    condition = find_condition(decision.status.conditions, "Analysed")
    return condition and (condition.status, condition.reason)


def test_a_quiet_board_is_analysed_at_once_by_one_job(contest):
    decision = decided(contest, 10)
    assert len(decision.analyse) == 1 and analysed(decision) == ("Unknown", "Analysing")
    assert not decided(contest, 11, is_analysing=True).analyse
    contest.analyse(after(12))
    decision = decided(contest, 12)
    assert not decision.analyse and not decision.awaits_analysis and analysed(decision) == ("True", "Current")
    assert decision.status.leaderboard[0].rank_high == 1


def test_a_burst_of_results_shares_a_few_analyses(contest):
    contest.entries.append(replace(contest.entries[0], name="running", state=State.RUNNING, scores=None))
    starts = []
    for second in range(100):
        contest.add(f"team-{second}", dice=VALUES[:10])
        if (decision := decided(contest, second)).analyse:
            starts.append(second)
            contest.analyse(after(second))
        else:
            assert second < (decision.requeue_at - after(0)).total_seconds() <= second + 30
    assert starts == [30, 60, 90]
    del contest.entries[1]
    assert decided(contest, 100).analyse


def test_a_phase_settles_once_its_analysis_has_ended_or_failed(contest):
    assert decided(contest, 2000).status.state == "Closed"
    failure = analysing.failed(None, "job", "It took too long.", after(2000))
    assert decided(contest, 2001, analysis=failure).status.state == "Settled"


def test_a_phase_whose_order_is_not_known_does_not_settle(tmp_path):
    contest = Contest(tmp_path, {"columns": [MEAN_RANK]}, endTime=after(1000))
    contest.add("red", dice=VALUES)
    contest.analyse()
    contest.add("blue", dice=VALUES)
    failure = analysing.failed(contest.phases[0].status.analysis, "job", "It was lost.", after(2000))
    assert decided(contest, 2001, analysis=failure).status.state == "Closed"
    contest.entries.pop()
    status = decided(contest, 2002).status
    assert (status.state, status.analysis.failure, status.analysis.failures) == ("Settled", None, None)


def test_a_failure_is_reported_and_tried_again_less_and_less_often(contest):
    status, delays = None, []
    for _ in range(8):
        status = analysing.failed(status, "job", "It took too long.", after(0))
        decision = decided(contest, 0, analysis=status)
        delays.append((decision.requeue_at - after(0)).total_seconds())
    assert delays == [10, 20, 40, 80, 160, 320, 600, 600] and analysed(decision) == ("False", "AnalysisFailed")
    assert decided(contest, 600).analyse


def test_damaged_results_are_computed_again(contest):
    contest.analyse()
    damaged = contest.phases[0].status.analysis.model_copy(update={"results": "AAAA"})
    assert decided(contest, 10, analysis=damaged).analyse


def ended(*arguments):
    return Observation(Stage.ENDED, exits={CONTAINER: exited(*arguments)["terminated"]})


@pytest.mark.parametrize(
    ("observation", "words"),
    [
        (ended(137), "raise runs.refereeResources"),
        (ended(1, "Traceback\nOSError: no disk\n"), "code 1. OSError: no disk"),
        (Observation(Stage.LOST, Reason.DISRUPTED, "its node went"), "It was lost: its node went."),
        (Observation(Stage.BROKEN, Reason.TIME_LIMIT_EXCEEDED, "Make the run shorter"), "It took too long."),
        (Observation(Stage.BROKEN, Reason.UNSCHEDULABLE, "No node fits."), "No node fits."),
    ],
)
def test_a_job_that_gave_nothing_says_why(observation, words):
    assert words in analysing.failure_of(observation)
