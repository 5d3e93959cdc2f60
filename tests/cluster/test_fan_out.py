"""Checks that a Submission runs on each child Phase in parallel, and then once on the parent."""

from collections import Counter

from tests.cluster.scenario import HOLD, board, sh

# A parent's scoring that counts its children's folders and adds up their scores.
SUM = sh(
    "cd $input; touch writable; echo folders: $(ls -d */ | wc -l) >$output/scores.txt\n"
    "cat */scores.txt | { total=0; while read _ n; do total=$((total + n)); done; echo total: $total; } "
    ">>$output/scores.txt"
)


def child(contest, name, before=":"):
    """Creates a child Phase. Its score is the number on the submitted line that starts with the Phase's name."""
    script = (
        f"{before}; grep '^{name} ' $input/res/answer >line; echo points: $(cut -d' ' -f2 line) >$output/scores.txt"
    )
    contest.phase(name, acceptsSubmissions=False, scoring=sh(script))


def jobs_by_phase(contest, name):
    return Counter(job["metadata"]["labels"]["podium.dev/phase"] for job in contest.jobs(name))


def test_children_run_side_by_side_and_then_one_parent(contest):
    for name in "ab":
        child(contest, name, HOLD)
    parent = sh("test -f $input/res_a/scores.txt; test -f $input/second/scores.txt; " + SUM["command"][2])
    contest.phase(
        children=[{"phase": "a"}, {"phase": "b", "folder": "second"}],
        scoring=parent,
        leaderboard=board("total", {"name": "on-b", "score": "points", "phase": "b"}),
    )
    name = contest.submit("a 1\nb 2\n")
    contest.wait(name, lambda status: [run["state"] for run in status["runs"]] == ["Running", "Running"])
    contest.release(name, phase="a")
    contest.wait(name, lambda status: status["progress"] == "1/3")
    assert jobs_by_phase(contest, name) == {"a": 1, "b": 1}
    contest.release(name, phase="b")

    assert contest.scores(name) == {"folders": 2, "total": 3}
    assert jobs_by_phase(contest, name) == {"a": 1, "b": 1, "main": 1}
    assert contest.standings([name])[0]["scores"] == {"total": 3, "on-b": 2}
    assert contest.standings([name], phase="b")[0]["scores"] == {"on-b": 2}


def test_on_child_failure_decides_whether_the_parent_runs(contest):
    for name in "ab":
        child(contest, name)
    children = [{"phase": "a"}, {"phase": "b"}]
    contest.phase(children=children, scoring=SUM)
    contest.phase("strict", children=children, scoring=SUM, onChildFailure="Fail")
    partial, all_failing = contest.submit("a 1\n"), contest.submit("nothing")
    strict = contest.submit("a 1\n", phase="strict")

    assert contest.scores(partial) == {"folders": 1, "total": 1}
    assert "b (ScoringFailed)" in contest.status(partial)["message"]
    assert "No child scored" in contest.failure(all_failing, "ChildFailed")
    assert "Child b failed" in contest.failure(strict, "ChildFailed")
    assert jobs_by_phase(contest, all_failing) == jobs_by_phase(contest, strict) == {"a": 1, "b": 1}
