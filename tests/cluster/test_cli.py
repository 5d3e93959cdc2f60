"""Checks that the `podium` command submits, follows logs and prints leaderboards on a real cluster."""

import csv
import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.cluster import kube
from tests.cluster.scenario import HOLD, ROOT, RUN_SUBMISSION, board
from tests.cluster.site import Site


def test_submit_a_file_a_folder_or_an_archive_and_read_the_board(contest, tmp_path):
    contest.phase(leaderboard=board({"name": "score", "precision": 1}))
    (tmp_path / "entry").mkdir()
    (tmp_path / "answer").write_text("score: 1.25")
    (tmp_path / "entry" / "answer").write_text("score: 2")
    archive = shutil.make_archive(tmp_path / "zipped", "zip", tmp_path, "entry")
    for participant, path in (("=file", tmp_path / "answer"), ("folder", tmp_path / "entry"), ("Équipe [b]", archive)):
        submitted = contest.podium("submit", "main", path, "--participant", participant, "--wait", "-o", "json")
        assert json.loads(submitted.stdout)["status"]["state"] == "Succeeded"

    context = kube.run("kubectl", "config", "current-context").stdout.strip()
    rows = json.loads(contest.podium("leaderboard", "main", "-o", "json", "--context", context).stdout)
    assert [(row["rank"], row["participant"]) for row in rows] == [(1, "folder"), (1, "Équipe [b]"), (3, "=file")]
    assert rows == contest.standings([row["submission"] for row in rows])
    assert "Équipe [b]" in contest.podium("leaderboard", "main").stdout
    last = list(csv.DictReader(contest.podium("leaderboard", "main", "-o", "csv").stdout.splitlines()))[-1]
    assert (last["participant"], last["score"]) == ("'=file", "1.25")


def test_a_bad_archive_phase_or_upload_is_reported_with_its_reason(contest, tmp_path):
    contest.phase()
    (tmp_path / "bad.zip").write_text("not a zip")
    failed = contest.podium("submit", "main", tmp_path / "bad.zip", "--participant", "red", "--wait", check=False)
    assert (failed.returncode, "BadArchive" in failed.stderr) == (1, True)
    missing = contest.podium("submit", "mian", tmp_path / "bad.zip", "--participant", "red", check=False)
    assert (missing.returncode, "main" in missing.stderr, "Traceback" in missing.stderr) == (1, True, False)
    contest.failure(contest.submit(source={"upload": "0" * 64}), "UploadNotFound")


def test_a_large_file_reaches_the_program_whole(contest, tmp_path):
    contest.phase(ingestion=RUN_SUBMISSION)
    (tmp_path / "weights").write_bytes(os.urandom(40 << 20))
    digest = kube.run("sha256sum", "weights", cwd=tmp_path).stdout.strip()
    (tmp_path / "run.sh").write_text(
        f"cd $PODIUM_SUBMISSION_PROGRAM; echo '{digest}' | sha256sum -c; touch new; echo ok: 1 >$PODIUM_OUTPUT/answer"
    )
    assert "ok: 1" in contest.podium("submit", "main", tmp_path, "--participant", "red", "--wait").stdout


def test_logs_follow_a_run_as_it_goes(contest):
    contest.phase(ingestion=RUN_SUBMISSION)
    name = contest.submit(script=f"echo early; {HOLD}; echo late >&2; echo score: 1 >$PODIUM_OUTPUT/answer")
    with subprocess.Popen(["podium", "logs", name, "-f", "-n", contest.namespace], stdout=subprocess.PIPE) as logs:
        assert logs.stdout.readline() == b"[main ingestion stdout] early\n"
        contest.release(name, "ingestion")
        assert logs.stdout.read() == b"[main ingestion stderr] late\n"
    assert logs.returncode == 0


@pytest.mark.long
def test_the_cli_works_when_installed_from_a_wheel_or_from_git(contest, tmp_path):
    contest.phase(leaderboard=board("score"))
    (tmp_path / "answer").write_text("score: 1")
    kube.run("git", "clone", "-q", ROOT, tmp_path / "clone")
    kube.run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", tmp_path / "clone", "-w", tmp_path)
    kube.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python"]
    podium = [tmp_path / "venv/bin/podium", "-n", contest.namespace]
    for participant, package in (("wheel", next(tmp_path.glob("*.whl"))), ("git", f"git+file://{ROOT}")):
        kube.run(*pip, "install", "-q", "--no-compile", package)
        kube.run(*podium, "submit", "main", "answer", "--participant", participant, "--wait", cwd=tmp_path)
        assert participant in kube.run(*podium, "leaderboard", "main", cwd=tmp_path).stdout
        kube.run(podium[0], "init", participant, cwd=tmp_path)
        tried = kube.run(podium[0], "run", participant, f"{participant}/sample_submission.csv", cwd=tmp_path)
        assert "Succeeded" in tried.stderr
        kube.run(*pip, "uninstall", "-qy", "podium-operator")


def test_waiting_for_a_parent_prints_the_same_through_the_site(scenario, tmp_path):
    scenario.competition(site={})
    for child in ("a", "b"):
        scenario.phase(child, acceptsSubmissions=False)
    scenario.phase(children=[{"phase": "a"}, {"phase": "b"}])
    site = Site(scenario)
    environment = os.environ | {"PODIUM_TOKEN": site.enrol("team-red").token, "no_proxy": site.host}
    (tmp_path / "answer").write_text("score: 1")
    for way in (["--participant", "team-blue"], ["--site", site.url]):
        submitted = scenario.podium("submit", "main", tmp_path / "answer", "--wait", *way, env=environment)
        name, *scores = submitted.stdout.splitlines()
        progress = submitted.stderr.splitlines()
        assert scores == ["a/score: 1", "b/score: 1"]
        assert len(progress) == len(set(progress))
        assert {"  a: Succeeded", "  b: Succeeded"} < set(progress) and progress[-1] == f"{name}: Succeeded"
