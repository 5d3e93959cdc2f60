"""Checks that failures, rescores and bursts give a participant no more scores or compute than the quota allows."""

from podium.kube.resources import PHASES, SUBMISSIONS
from tests.cluster.scenario import ECHO, HOLD, RUN_SUBMISSION, board, sh
from tests.cluster.site import Site
from tests.cluster.test_rules import SCRIPTED, holding, scoring

ONE_DAY = "2020-01-01T12:00:00Z"


def test_a_failure_that_showed_a_childs_score_uses_quota(contest):
    contest.phase("first", acceptsSubmissions=False)
    contest.phase("second", acceptsSubmissions=False, scoring=sh("exit 1"))
    contest.phase(children=[{"phase": "first"}, {"phase": "second"}], onChildFailure="Fail", quota={"total": 1})
    contest.failure(contest.submit("no score"), "ChildFailed")
    revealing = contest.submit()
    contest.failure(revealing, "ChildFailed")
    assert contest.status(revealing)["runs"][0]["scores"] == {"score": 1}
    contest.failure(contest.submit(), "QuotaExceeded", "Rejected")


def test_a_crash_after_a_live_score_uses_quota(contest):
    live_scorer = sh(
        "echo waiting >$output/detailed_results.html; touch $shared/ready; "
        "until [ -e $input/res/answer ]; do sleep 0.1; done; "
        f"cp $input/res/answer $output/detailed_results.html; touch $shared/seen; {HOLD}"
    )
    contest.phase(mode="Concurrent", ingestion=RUN_SUBMISSION, scoring=live_scorer, quota={"total": 1})
    wait_for_shared_file = "until [ -e $PODIUM_SHARED/{} ]; do sleep 0.1; done"
    contest.failure(contest.submit(script=f"{wait_for_shared_file.format('ready')}; exit 1"), "IngestionFailed")
    peeking = contest.submit(
        script=f"echo score: 1 >$PODIUM_OUTPUT/answer; {wait_for_shared_file.format('seen')}; exit 1"
    )
    contest.failure(peeking, "IngestionFailed")
    contest.failure(contest.submit(script=":"), "QuotaExceeded", "Rejected")


def test_a_rescore_uses_no_quota_and_lets_no_more_compete_than_it_allows(scenario):
    scenario.competition(site={})
    scenario.phase(scoring=sh("exit 1"), quota={"total": 2}, leaderboard=board("score", entry="All"))
    names = []
    for score in range(1, 6):
        names.append(scenario.submit(f"score: {score}"))
        scenario.failure(names[-1], "ScoringFailed")
    generation = scenario.edit(PHASES, "main", scoring=ECHO)["metadata"]["generation"]
    scenario.wait("main", lambda status: status["observedGeneration"] == generation, PHASES)
    scenario.podium("rescore", "--phase", "main", "--wait")
    scenario.standings([names[1], names[0]])
    assert ", ".join(names[2:]) in scenario.podium("leaderboard", "main").stderr

    red = Site(scenario).enrol("team-red")
    assert red.read("/phases/main")["quota"]["total"] == 2
    assert [row["submission"] for row in red.read("/phases/main/leaderboard")["rows"]] == [names[1], names[0]]
    assert "other submissions fill the quota" in red.get(f"/submissions/{names[4]}").text
    assert not red.read(f"/submissions/{names[0]}")["overQuota"]
    scenario.standings([scenario.submit("score: 9"), names[0]])


def test_a_burst_waits_for_the_compute_budget(contest):
    def wait_until_quota_blocks(name):
        contest.wait(name, lambda status: (status["state"], status["reason"]) == ("Pending", "WaitingForQuota"))

    contest.phase(scoring=SCRIPTED, quota={"computeSecondsPerDay": 300})
    scripts = (holding(), scoring(0), holding(2), ":", ":")
    first, cancelled, second, third, fourth = (contest.submit(text, submittedAt=ONE_DAY) for text in scripts)
    for name in (cancelled, second, third, fourth):
        wait_until_quota_blocks(name)
    assert contest.scores(contest.submit(scoring(1), participant="team-blue")) == {"score": 1}
    contest.edit(SUBMISSIONS, cancelled, cancel=True)
    contest.failure(cancelled, "Cancelled", "Cancelled")

    contest.release(first)
    contest.running(second)
    wait_until_quota_blocks(third)
    contest.edit_status(SUBMISSIONS, first, computeSeconds=299.999)  # saves waiting five minutes
    contest.release(second)
    assert contest.scores(second) == {"score": 2}
    for name in (third, fourth):
        assert "300 s of compute" in contest.failure(name, "QuotaExceeded", "Rejected")
        assert not contest.jobs(name)
