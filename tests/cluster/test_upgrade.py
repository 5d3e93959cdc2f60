"""Upgrades from the first release, built from git history, to the working tree, and checks that nothing is lost."""

import json
import os
import sys
import tarfile

import pytest

from podium.kube.resources import COMPETITIONS, CONFIG_MAPS, DEPLOYMENTS, JOBS, PHASES, SUBMISSIONS
from tests.cluster import kube, release
from tests.cluster.kube import condition, until
from tests.cluster.scenario import HOLD, ROOT, board, sh
from tests.cluster.site import Site
from tests.cluster.test_wide_boards import WIDE, WIDE_KEYS, wide_scores

RELEASED = "dbd3a72"
REPOSITORY = "localhost/podium-released"
INGEST = ". $PODIUM_SUBMISSION_PROGRAM/run.sh; echo marked; echo score: $((SCORE * {})) >$PODIUM_OUTPUT/answer"


@pytest.fixture
def released(values, tmp_path):
    """Installs the first release's operator, and returns its checkout."""
    archive, checkout = tmp_path / "released.tar", tmp_path / "released"
    kube.run("git", "-C", ROOT, "archive", "-o", archive, RELEASED)  # a shallow clone needs `git fetch --unshallow`
    with tarfile.open(archive) as files:
        files.extractall(checkout, filter="data")
    dockerfile = checkout / "images/operator/Dockerfile"
    kube.run(ROOT / "hack/cluster", "build", f"{REPOSITORY}:{RELEASED}", checkout, "-f", dockerfile)
    release.helm("uninstall", "podium", "--wait")
    release.install(values | {"image": {"repository": REPOSITORY, "tag": RELEASED}}, checkout / "helm/podium")
    return checkout


def released_podium(checkout, scenario):
    """Returns a function that runs the first release's `podium` command and returns its output."""
    code = f"import podium.cli.main as cli; assert cli.__file__.startswith({str(checkout)!r}); cli.main()"
    environment = os.environ | {"PYTHONPATH": str(checkout / "operator")}
    return lambda *words: kube.run(sys.executable, "-c", code, "-n", scenario.namespace, *words, env=environment).stdout


def rows(scenario, phase="main"):
    return json.loads(scenario.podium("leaderboard", phase, "-o", "json").stdout)


@pytest.mark.serial
def test_an_upgrade_loses_nothing(released, values, scenario, elsewhere, web, tmp_path):
    old_podium = released_podium(released, scenario)
    (web.folder / "truth").write_text("truth: 7\n")
    scenario.create(CONFIG_MAPS, "ingestion", data={"ingest.sh": INGEST.format(1)})
    scenario.competition(maxConcurrentRuns=2, site={}, leaderboard=board("score"))
    scenario.phase(
        ingestion={"source": {"configMap": {"name": "ingestion"}}, "command": ["sh", "ingest.sh"]},
        scoring=sh("cat $input/res/answer $input/ref/truth >$output/scores.txt"),
        referenceData={"url": f"{web.url}/truth"},
        quota={"total": 2},
    )
    scenario.phase("wide", leaderboard=WIDE)
    (tmp_path / "run.sh").write_text("SCORE=5")
    old_podium("submit", "main", tmp_path / "run.sh", "--participant", "team-red", "--name", "uploaded")
    scenario.submit(script="SCORE=3", participant="team-blue", name="inline")
    scenario.submit(script="exit 1", participant="team-blue", name="failed")
    scenario.submit(wide_scores(0.9123456789012), "wide", name="good")
    scenario.submit(wide_scores(0), "wide", "team-blue", "zeros")
    finished = {name: scenario.finished(name) for name in ("uploaded", "inline", "failed", "good", "zeros")}
    assert len(finished["good"]["scores"]) < len(WIDE_KEYS)
    token = old_podium("participant", "add", "contest", "team-red").strip()
    site = Site(scenario)
    site_rows = site.signed_in(token).read("/phases/main/leaderboard")["rows"]

    scenario.edit(COMPETITIONS, "contest", maxConcurrentRuns=1)
    running = scenario.running(scenario.submit(script=f"{HOLD}; SCORE=9", participant="team-green", name="running"))
    scenario.submit(script="SCORE=4", participant="team-gold", name="queued")
    scenario.wait("queued", lambda status: status.get("state") == "Queued")
    before = scenario.standings(["uploaded", "inline"])
    assert json.loads(old_podium("leaderboard", "main", "-o", "json")) == before
    logs = old_podium("logs", "uploaded")
    assert "marked" in logs
    old_podium("export", "contest", "-d", tmp_path / "export")

    release.install(values)

    image = release.pods()[0]["spec"]["containers"][0]["image"]
    assert not image.startswith(REPOSITORY)
    scenario.wait("main", lambda status: condition({"status": status}, "ScoresComplete"), PHASES)
    assert scenario.status("main", PHASES)["leaderboard"] == rows(scenario) == before
    assert {name: scenario.status(name) for name in finished} == finished
    assert scenario.podium("logs", "uploaded").stdout == logs
    until(lambda: image in json.dumps(scenario.get(DEPLOYMENTS, site.name)), "the site's new image")
    site.await_rollout()
    added = {"baseline": False, "publicRank": None, "rescored": False, "migrated": False}
    assert site.signed_in(token).read("/phases/main/leaderboard")["rows"] == [row | added for row in site_rows]

    scenario.release("running", "ingestion")
    assert (scenario.scores("running"), scenario.scores("queued")) == (
        {"score": 9, "truth": 7},
        {"score": 4, "truth": 7},
    )
    assert scenario.status("running")["runs"][0]["job"] == running["runs"][0]["job"]
    fresh = site.signed_in(token).submit("main", "SCORE=1", "run.sh")
    assert scenario.finished(fresh)["revision"] == finished["uploaded"]["revision"]
    assert web.requests == ["/truth"]

    check_that_dropped_scores_are_reported_and_rescored(scenario, site)
    check_that_stale_predictions_are_not_reused(scenario)

    report = scenario.podium("report", "main", "--from-export", tmp_path / "export", "-d", tmp_path / "report")
    assert "uploaded" in (tmp_path / "report/board.csv").read_text() and "no intervals" in report.stderr

    elsewhere.podium("restore", tmp_path / "export")
    elsewhere.release("running", "ingestion")
    assert [elsewhere.scores(name)["score"] for name in ("running", "queued")] == [9, 4]
    assert [row["submission"] for row in rows(elsewhere)] == ["running", "uploaded", "queued", "inline"]
    assert elsewhere.podium("logs", "uploaded").stdout == logs
    assert Site(elsewhere).signed_in(token).read("/me")["name"] == "team-red"
    submissions_with_jobs = {job["metadata"]["labels"].get("podium.dev/submission") for job in elsewhere.list(JOBS)}
    assert submissions_with_jobs == {"running", "queued"}


def check_that_dropped_scores_are_reported_and_rescored(scenario, site):
    status = scenario.wait("wide", lambda status: condition({"status": status}, "ScoresComplete"), PHASES)
    complete = condition({"status": status}, "ScoresComplete")
    assert (complete["status"], complete["reason"], status["leaderboard"]) == ("False", "ScoresDropped", [])
    cli = scenario.podium("leaderboard", "wide", check=False)
    assert (cli.returncode, complete["message"] in cli.stderr, "team-blue" in cli.stdout) == (1, True, False)
    assert "Nobody is ranked" in site.visitor().get("/leaderboard/wide").text
    assert site.visitor().get("/api/v1/phases/wide/leaderboard.csv").status_code == 409

    scenario.podium(*complete["message"].partition("run: podium ")[2].split(), "--wait")
    assert [row["scores"]["mean"] for row in scenario.standings(["good", "zeros"], "wide")] == [0.9123456789012, 0]


def check_that_stale_predictions_are_not_reused(scenario):
    scenario.kubectl("patch", "configmap", "ingestion", "-p", json.dumps({"data": {"ingest.sh": INGEST.format(10)}}))
    scenario.edit(SUBMISSIONS, "inline", rescore=1)
    scenario.wait("inline", lambda status: status.get("rescore") == 1)
    assert scenario.scores("inline")["score"] == 30
