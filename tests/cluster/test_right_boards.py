"""Wide boards, digests of what was read, and a deadline that moves."""

import hashlib
import json
from datetime import UTC, datetime

from podium.api.common import stamp
from podium.kube.resources import COMPETITIONS, CONFIG_MAPS, JOBS, PHASES, REVISIONS, SUBMISSIONS
from tests.cluster.kube import condition, until
from tests.cluster.scenario import ECHO, RUN_SUBMISSION, board, python, sh
from tests.cluster.test_rules import from_now, phase_becomes

PAST = "2020-01-01T00:00:00Z"
WIDE_KEYS = [f"dice_of_case_number_{number:03}" for number in range(150)]
WIDE = board({"name": "mean", "computed": {"function": "Mean", "of": WIDE_KEYS}}, *WIDE_KEYS)


def every(score):
    return "".join(f"{key}: {score}\n" for key in WIDE_KEYS)


def test_the_better_entry_wins_a_mean_over_150_columns(contest):
    contest.phase(leaderboard=WIDE)
    zeros, good = contest.submit(every(0), participant="team-blue"), contest.submit(every(0.9123456789012))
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

    # Three rows of it are more than a Phase's status is given room for.
    status = contest.wait("main", lambda status: status["entries"] == 3, PHASES)
    assert [row["scores"] for row in status["leaderboard"]] == [expected]
    rows = json.loads(contest.podium("leaderboard", "main", "-o", "json").stdout)
    assert [row["scores"] for row in rows] == [expected] * 3


def test_a_run_records_what_it_read_and_a_rescore_reuses_only_fresh_predictions(contest, web):
    def digest(name, text):
        listing = f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n"
        return hashlib.sha256(listing.encode()).hexdigest()[:16]

    def rescored(number, config_map, text):
        contest.kubectl("patch", "configmap", config_map, "-p", json.dumps({"data": {"run.sh": text}}))
        contest.edit(SUBMISSIONS, name, rescore=number)
        contest.wait(name, lambda status: status.get("rescore") == number)
        return contest.scores(name), contest.status(name)["runs"][0]

    def program(config_map, text):
        contest.create(CONFIG_MAPS, config_map, data={"run.sh": text})
        return {"source": {"configMap": {"name": config_map}}, "command": ["sh", "run.sh"]}

    predict = "echo score: {} >$PODIUM_OUTPUT/answer"
    score = "tr {} <$PODIUM_PREDICTIONS/answer >$PODIUM_OUTPUT/scores.txt"
    (web.folder / "truth").write_text("1")
    contest.phase(
        ingestion=program("ingestion", predict.format(1)),
        scoring=program("scoring", score.format("x x")),
        referenceData={"url": f"{web.url}/truth"},
    )
    name = contest.submit()
    (first,) = contest.finished(name)["runs"]
    assert first["digests"] == {
        "ingestion": digest("run.sh", predict.format(1)),
        "scoring": digest("run.sh", score.format("x x")),
        "reference-data": hashlib.sha256(b"1").hexdigest()[:16],
    }

    scores, run = rescored(1, "scoring", score.format("1 2"))
    assert (scores, run["predictions"]) == ({"score": 2}, first["predictions"])
    assert run["digests"] == first["digests"] | {"scoring": digest("run.sh", score.format("1 2"))}

    # A change of spec beside it must not hide the change inside the ConfigMap.
    generation = contest.edit(PHASES, "main", scoring={"timeLimitSeconds": 99})["metadata"]["generation"]
    contest.wait("main", lambda status: status["observedGeneration"] == generation, PHASES)
    scores, run = rescored(2, "ingestion", predict.format(5))
    assert (scores, run["digests"]["ingestion"]) == ({"score": 5}, digest("run.sh", predict.format(5)))

    named = contest.status(name)["scoredRevision"]
    until(lambda: [one["metadata"]["name"] for one in contest.list(REVISIONS)] == [named], "the old revision to go")


def test_when_the_deadline_moves_every_team_is_migrated_again(contest):
    def close_and_migrate():
        end = stamp(datetime.now(UTC))
        contest.edit(PHASES, "dev", endTime=end)
        contest.edit(PHASES, "final", startTime=end)
        contest.wait("final", lambda status: status.get("migration", {}).get("cutoff", "") >= end, PHASES)

    def extend():
        contest.edit(PHASES, "final", startTime=(later := from_now(3600)))
        contest.edit(PHASES, "dev", endTime=later)
        phase_becomes(contest, "Open", "dev")

    def final_board(expected):
        def standing(status):
            return [(row["participant"], row["scores"]["score"]) for row in status["leaderboard"]]

        contest.wait("final", lambda status: standing(status) == expected, PHASES)

    def copies():
        return {one["spec"]["migratedFrom"]: one for one in contest.list(SUBMISSIONS) if "migratedFrom" in one["spec"]}

    contest.phase("dev", startTime=PAST, leaderboard=board("score"))
    # The best on the earlier data need not be the best on the final data.
    reversing = sh("sed 's/: /: -/' $input/res/answer >$output/scores.txt")
    contest.phase(
        "final", startTime=from_now(3600), migrateFrom={"phase": "dev"}, scoring=reversing, leaderboard=board("score")
    )
    told = until(lambda: condition(contest.get(PHASES, "final"), "MigratesAfterClose"), "the warning")
    assert (told["status"], "dev never closes" in told["message"]) == ("False", True)
    red, blue = contest.submit("score: 1", "dev"), contest.submit("score: 2", "dev", "team-blue")
    contest.standings([blue, red], "dev")
    close_and_migrate()
    final_board([("team-red", -1), ("team-blue", -2)])
    assert condition(contest.get(PHASES, "final"), "MigratesAfterClose")["status"] == "True"

    extend()
    better, green = contest.submit("score: 5", "dev"), contest.submit("score: 3", "dev", "team-green")
    contest.standings([better, green, blue], "dev")
    close_and_migrate()
    final_board([("team-blue", -2), ("team-green", -3), ("team-red", -5)])
    assert "The deadline moved" in copies()[red]["spec"]["excluded"]["reason"]

    extend()
    contest.wait("final", lambda status: "migration" not in status, PHASES)
    for name in (better, green):
        contest.edit(SUBMISSIONS, name, excluded={"reason": "It used the test labels."})
    close_and_migrate()
    final_board([("team-red", -1), ("team-blue", -2)])
    assert (len(contest.list(SUBMISSIONS)), set(copies())) == (8, {red, blue, better, green})


def test_answers_inside_the_input_are_neither_run_nor_served(scenario):
    everything, answers = {"url": "s3://b/data/"}, {"url": "s3://b/data/truth/"}
    # The Secret does not exist, so nothing is fetched.
    everything["secretRef"] = answers["secretRef"] = {"name": "absent"}
    scenario.competition(site={})
    scenario.phase("part", ingestion=RUN_SUBMISSION, inputData=everything, acceptsSubmissions=False)
    scenario.phase(
        children=[{"phase": "part"}],
        scoring=ECHO,
        referenceData=answers,
        downloads=[{"title": "Data", "source": everything}],
    )
    assert "Phase part: the input-data source holds the reference data of Phase main" in scenario.readiness(
        reason="InvalidSpec"
    )
    until(
        lambda: (
            "holds reference data"
            in condition(scenario.get(COMPETITIONS, "contest"), "SiteConfigured").get("message", "")
        ),
        "the site to refuse it",
    )


def test_only_four_sources_are_staged_at_once(contest, web):
    for number in range(6):
        (web.folder / str(number)).write_text("1")
        contest.phase(f"p{number}", referenceData={"url": f"{web.url}/{number}", "secretRef": {"name": "login"}})
    # Without their Secret the pods cannot start, so those that have a turn keep it.
    status = contest.wait("contest", lambda status: len(status.get("sources", [])) == 6, COMPETITIONS)
    assert sum("maxConcurrentStaging" in source["message"] for source in status["sources"]) == 2
    until(lambda: len(contest.list(JOBS)) == 4, "four Jobs")

    contest.kubectl("create", "secret", "generic", "login")
    for number in range(6):
        contest.readiness(f"p{number}")
    assert sorted(web.requests) == [f"/{number}" for number in range(6)]
