"""Checks a single run's modes, limits, failures and scores."""

import pytest

from podium.kube.resources import PHASES, SUBMISSIONS
from tests.cluster.kube import until
from tests.cluster.scenario import ECHO, HOLD, RUN_SUBMISSION, board, python, sh

TRUTH = {"files": {"truth": "42\n"}}


def test_code_runs_on_the_input_and_is_scored_against_the_reference(contest):
    contest.phase(
        ingestion={
            "source": {"files": {"metadata": "command: sh $program/bin/go.sh $submission_program $input $output\n",
                                 "bin/go.sh": 'touch here "$1/here"; sh "$1/run.sh" <"$2/x" >"$3/guess"'}},
            "env": [{"name": "FACTOR", "value": "2"}, {"name": "LITERAL", "value": "$$ $(FACTOR)"}],
        },
        scoring=sh(
            'test "$(ls -A $hidden)" = truth; grep -q \'submitted-by: team-red\' $input/metadata\n'
            "cmp $input/res/guess $input/ref/truth && echo 'right:1' >$output/scores.txt"
        ),
        inputData={"files": {"x": "21\n"}},
        referenceData=TRUTH,
    )  # fmt: skip
    name = contest.submit(script="test \"$LITERAL\" = '$$ $(FACTOR)' && read x && echo $((x * FACTOR))")
    assert contest.scores(name) == {"right": 1}
    assert len(contest.jobs(name)) == 1


def test_accepts_either_takes_results_or_code_with_its_own_command(contest):
    contest.phase(accepts="Either", submissionProgram={"timeLimitSeconds": 120})
    results = contest.submit("score: 1")
    code = contest.submit(
        source={"files": {"metadata": "command: cp made $output/answer", "made": "score: 2", "answer": "score: 3"}}
    )
    assert (contest.scores(results), contest.scores(code)) == ({"score": 1}, {"score": 2})


SCORER_THAT_KILLS = """
import os, pathlib, signal, time
predictions, output, shared = (pathlib.Path(os.environ[f"PODIUM_{n}"]) for n in ("PREDICTIONS", "OUTPUT", "SHARED"))
for step in (1, 2):
    while not (predictions / f"step-{step}").exists():
        time.sleep(0.05)
    (output / "detailed_results.html").write_text(f"<p>step {step}</p>")
    while step == 1 and not os.path.exists("/tmp/go"):
        time.sleep(0.05)
    (shared / "next").touch()
os.kill(int((predictions / "pid").read_text()), signal.SIGTERM)
while os.path.exists(f"/proc/{(predictions / 'pid').read_text().strip()}"):
    time.sleep(0.05)
(output / "scores.json").write_text('{"steps": 2}')
"""


def test_concurrent_scoring_sees_predictions_as_they_come_and_kills_ingestion(contest, tmp_path):
    contest.phase(mode="Concurrent", ingestion=RUN_SUBMISSION, scoring=python(SCORER_THAT_KILLS))
    name = contest.submit(
        script="cd $PODIUM_OUTPUT; echo $$ >pid; touch step-1\n"
        "until [ -e $PODIUM_SHARED/next ]; do sleep 0.1; done; touch step-2; exec sleep 900"
    )
    contest.running(name)
    page = tmp_path / "main" / "detailed_results.html"
    until(lambda: contest.podium("download", name, "-d", tmp_path) and page.exists(), "the live page")
    assert page.read_text() == "<p>step 1</p>"

    contest.release(name)
    assert contest.scores(name) == {"steps": 2}
    contest.podium("download", name, "-d", tmp_path)
    assert page.read_text() == "<p>step 2</p>"
    assert (tmp_path / "main" / "predictions" / "step-2").exists()


def test_a_crash_in_concurrent_mode_does_not_wait_for_the_scorer(contest):
    contest.phase(mode="Concurrent", ingestion=RUN_SUBMISSION, scoring=sh("sleep 900", timeLimitSeconds=900))
    message = contest.failure(contest.submit(script="echo first >&2; echo it broke >&2; exit 3"), "IngestionFailed")
    assert "code 3" in message
    assert message.endswith("first\nit broke")


def test_a_time_limit_stops_all_that_was_forked_and_can_still_score(contest):
    ingestion = {**RUN_SUBMISSION, "timeLimitSeconds": 3}
    no_survivors = sh("if grep -qas 'slee[p].900' /proc/[0-9]*/cmdline; then exit 1; fi; " + ECHO["command"][2])
    contest.phase(ingestion=ingestion)
    contest.phase("lenient", ingestion=ingestion, scoring=no_survivors, onIngestionFailure="Score")
    contest.phase("slow-scorer", scoring=sh("sleep 900", timeLimitSeconds=1))
    script = "echo score: 0.5 >$PODIUM_OUTPUT/answer; echo still thinking; setsid sleep 900 & trap '' TERM; sleep 900"
    strict, lenient = contest.submit(script=script), contest.submit(script=script, phase="lenient")
    slow = contest.submit(phase="slow-scorer")

    assert "Ingestion was stopped at its time limit of 3 s" in contest.failure(strict, "TimeLimitExceeded")
    assert "Scoring was stopped" in contest.failure(slow, "TimeLimitExceeded")
    assert contest.scores(lenient) == {"score": 0.5}
    contest.kubectl("delete", "jobs", "--all", "--cascade=foreground")
    assert "still thinking" in contest.podium("logs", strict).stdout


@pytest.mark.parametrize("mode", ["Sequential", "Concurrent"])
def test_running_out_of_memory_fails_the_run_and_names_the_container(contest, mode):
    contest.phase(
        mode=mode,
        ingestion={**RUN_SUBMISSION, "resources": {"limits": {"memory": "64Mi", "cpu": 0.5}}},
        scoring=sh("sleep 900", timeLimitSeconds=900),
    )
    name = contest.submit(script="exec python -c 'b\"x\" * (1 << 30) + str(1).encode()'")
    assert "ingestion container ran out of memory" in contest.failure(name, "OutOfMemory")


def test_a_missing_image_fails_the_run_and_removes_its_pod(contest):
    contest.phase(scoring={**ECHO, "image": "localhost/no-such-image:1"}, pod={"startTimeoutSeconds": 20})
    name = contest.submit()
    assert "localhost/no-such-image:1" in contest.failure(name, "ImageUnavailable")
    until(lambda: not contest.pods(name), "its pod to go")


def test_scores_files_are_parsed_and_unusable_ones_fail_with_a_reason(contest):
    contest.phase(leaderboard=board("acc"))
    contest.phase("json", scoring=sh("cp $input/res/answer $output/scores.json"))
    contest.phase("crashing", scoring=sh("echo no such column >&2; exit 1"))
    contest.phase("misspelt", scoring={"command": ["pyhton", "score.py"]})
    misspelt = contest.submit(phase="misspelt")
    no_space = contest.submit("acc:0.9\nnote: fine\nextra: 2\n")
    missing, nan = contest.submit("accuracy: 0.9"), contest.submit("acc: nan")
    many = contest.submit("".join(f"class_{number}: 0.123456789\n" for number in range(500)) + "acc: 0.5")
    as_json, crashed = contest.submit('{"acc": 0.8, "curve": [1]}', phase="json"), contest.submit(phase="crashing")

    assert contest.scores(no_space) == {"acc": 0.9, "extra": 2}
    assert contest.scores(as_json) == {"acc": 0.8}
    assert "no 'acc'; it has 'accuracy'" in contest.failure(missing, "NoScores")
    assert "gives 'acc' as 'nan'" in contest.failure(nan, "NoScores")
    assert contest.failure(crashed, "ScoringFailed").endswith("\nno such column")
    assert "pyhton" in contest.failure(misspelt, "InvalidProgram")
    assert contest.scores(many)["acc"] == 0.5
    assert contest.status(many)["scoresTruncated"]


def test_the_board_follows_its_entry_rule_and_deletions(contest):
    contest.phase(leaderboard=board({"name": "error", "order": "Ascending"}))
    best, last = contest.submit("error: 1"), contest.submit("error: 3")
    other = contest.submit("error: 2", participant="team-blue")
    for name in (best, last, other):
        contest.scores(name)
    rows = contest.standings([best, other])
    assert rows[0] == {"rank": 1, "participant": "team-red", "submission": best, "scores": {"error": 1}}
    contest.edit(PHASES, "main", leaderboard={"entry": "Last"})
    contest.standings([other, last])
    contest.delete(SUBMISSIONS, last)
    contest.standings([best, other])


def test_an_edit_never_reaches_a_submission_that_was_admitted(contest):
    contest.phase("part", scoring=sh(f"{HOLD}; echo a: 1 >$output/scores.txt"))
    contest.phase(children=[{"phase": "part"}], scoring=sh("echo version: 1 >$output/scores.txt"))
    name = contest.submit()
    contest.running(name)
    contest.edit(PHASES, "main", scoring=sh("echo version: 2 >$output/scores.txt"))
    contest.wait("main", lambda status: status["observedGeneration"] == 2, PHASES)
    contest.release(name)
    assert contest.scores(name) == {"version": 1}
