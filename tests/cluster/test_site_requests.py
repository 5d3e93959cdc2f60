"""What the site takes and refuses, and from whom."""

import io
import os
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from podium.api.public import draft_secret
from podium.kube import resources
from podium.kube.resources import COMPETITIONS, INGRESSES, SUBMISSIONS
from tests.cluster import kube
from tests.cluster.kube import until
from tests.cluster.scenario import Scenario, board
from tests.cluster.site import Site

pytestmark = pytest.mark.xdist_group("held-site")


@pytest.fixture(scope="module")
def held():
    """Its queue is held, so a Submission costs no pod."""
    scenario = Scenario()
    try:
        kit = {"title": "Starting kit", "source": {"files": {"run.sh": "true", "data/train.csv": "1,2"}}}
        downloads = [kit, {"title": "Sample", "source": {"files": {"sample.csv": "3,4"}}}]
        scenario.phase(downloads=downloads, referenceData={"files": {"truth": "ANSWER-KEY"}})
        scenario.phase("small", maxSubmissionSize="1Ki", quota={"perDay": 1, "total": 1})
        scenario.phase("later", startTime="2999-01-01T00:00:00Z", downloads=[kit])
        ingress = {"host": "contest.example", "className": "edge", "tlsSecretName": "certificate"}
        scenario.competition(title="Held", site={"ingress": ingress}, maxConcurrentRuns=0, leaderboard=board("score"))
        yield Site(scenario)
    finally:
        scenario.close()


def test_a_participant_reads_and_changes_only_their_own(held):
    red, blue = held.enrol("team-red"), held.enrol("team-blue")
    name = red.submit("main", query={"test": "true", "participant": "team-blue", "submittedAt": "2020-01-01T00:00:00Z"})
    spec = held.scenario.get(SUBMISSIONS, name)["spec"]
    assert (spec["participant"], spec.get("test", False), spec.get("submittedAt")) == ("team-red", False, None)
    assert red.sees(name, "Queued")["queuePosition"] >= 1
    assert blue.read("/submissions") == []
    for visitor, status in ((blue, 404), (held.visitor(), 401)):
        answers = [visitor.get(f"/api/v1/submissions/{name}{part}") for part in ("", "/logs", "/files")]
        answers += [visitor.post(f"/api/v1/submissions/{name}/{verb}") for verb in ("cancel", "choose")]
        assert {one.status_code for one in (*answers, visitor.get(f"/submissions/{name}"))} == {status}
    assert held.visitor().post("/api/v1/participants", json={"name": " Team-RED"}).status_code == 409
    assert red.post(f"/api/v1/submissions/{name}/cancel").ok
    held.scenario.failure(name, "Cancelled", "Cancelled")


def test_a_cookie_alone_changes_nothing(held):
    pink, browser = held.enrol("team-pink"), held.visitor()
    name = pink.submit("main")
    browser.auth = ("proxy", "password")  # as behind an Ingress with a password of its own
    assert browser.post("/sign-in", data={"token": pink.token}).status_code == 403
    assert browser.post("/sign-in", data={"token": pink.token, "csrf": browser.csrf()}).ok
    for token in ("", held.visitor().csrf()):
        for path in (f"/submissions/{name}/cancel", f"/api/v1/submissions/{name}/cancel", "/sign-out", "/register"):
            assert browser.post(path, data={"csrf": token}, headers={"X-CSRF-Token": token}).status_code == 403
        assert browser.upload("main", headers={"X-CSRF-Token": token}).status_code == 403
    assert browser.post(f"/submissions/{name}/cancel", data={"csrf": browser.csrf("/account")}).ok
    pink.sees(name, "Cancelled")


def test_rate_limits(held):
    busy, stranger = held.enrol("team-busy"), held.visitor(address="192.0.2.1")
    csrf = stranger.csrf()
    for attempt, usual in (
        (lambda: stranger.post("/api/v1/participants", json={"name": "team-busy"}), 409),
        (lambda: stranger.post("/sign-in", data={"csrf": csrf, "token": "wrong"}), 401),
        (lambda: busy.upload("main", b""), 422),
    ):
        answers = (attempt() for _ in range(200))
        assert next(answers).status_code == usual
        refused = next(one for one in answers if one.status_code != usual)
        assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 0
    assert held.visitor(address="192.0.2.2").post("/api/v1/participants", json={"name": "team-calm"}).ok


def test_a_refusal_comes_before_the_bytes(held):
    teal, waiting = held.enrol("team-teal"), held.enrol("team-waiting", approved=False)
    assert teal.announce("small", 1025) == 413
    teal.submit("small")
    listing = "ls -A /volume/uploads/submissions"
    stored = held.shell(listing)
    assert [teal.announce(phase, 10) for phase in ("small", "later", "none")] == [429, 403, 404]
    assert (waiting.announce("main", 10), held.visitor().announce("main", 10)) == (403, 401)
    assert held.enrol("team-chunks").upload("small", iter([b"x" * 2000])).status_code == 413
    assert held.shell(listing) == stored
    assert (len(teal.read("/submissions")), teal.read("/phases/small")["quota"]["total"]) == (1, 0)


def test_a_retried_request_makes_one_submission(held):
    token = held.enrol("team-again").token

    def send(key):
        return held.visitor(token).upload("main", headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(2) as pool:
        answers = [*pool.map(send, "aa"), send("a")]
    assert sorted(one.status_code for one in answers) == [200, 200, 201]
    names = {one.json()["name"] for one in (*answers, send("b"))}
    made = [one for one in held.scenario.list(SUBMISSIONS) if one["spec"]["participant"] == "team-again"]
    assert len(names) == len(made) == 2


def test_downloads_are_for_participants_once_the_phase_has_started(held):
    reader = held.enrol("team-reader")
    kit, sample = (one["url"] for one in reader.read("/phases/main")["downloads"])
    archive = zipfile.ZipFile(io.BytesIO(reader.get(kit).content))
    assert {name: archive.read(name) for name in archive.namelist()} == {"run.sh": b"true", "data/train.csv": b"1,2"}
    assert reader.get(sample).text == "3,4"
    assert (held.visitor().get(kit).status_code, reader.get("/downloads/later/0").status_code) == (401, 404)


def test_a_draft_needs_its_secret_link(held):
    stranger, invited = held.visitor(), held.visitor()
    held.scenario.edit(COMPETITIONS, "contest", visibility="Draft")
    try:
        until(lambda: stranger.get("/").status_code == 404, "the draft to hide")
        for path in ("/?key=wrong", "/register", "/logo", "/api/v1/competition", "/api/v1/phases/main/leaderboard"):
            assert (answer := stranger.get(path)).status_code == 404 and "Held" not in answer.text
        assert f"?key={draft_secret(held.key)}" in held.scenario.podium("site", "contest").stdout
        assert "Held" in invited.get(f"/?key={draft_secret(held.key)}").text
        assert invited.get("/phases").ok
    finally:
        held.scenario.edit(COMPETITIONS, "contest", visibility="Public")
        until(lambda: stranger.get("/").ok, "the site to show again")


def test_its_role_mounts_and_ingress(held):
    scenario = held.scenario
    account = f"system:serviceaccount:{scenario.namespace}:{held.name}"
    asked = ["create submissions", "get secrets", "get configmaps", "create pods", "patch phases", "list phases -A"]
    answers = {one: scenario.kubectl("auth", "can-i", *one.split(), "--as", account, check=False) for one in asked}
    assert [one for one in asked if answers[one].stdout.strip() == "yes"] == asked[:1]
    assert {group for rule in scenario.get(resources.ROLES, held.name)["rules"] for group in rule["apiGroups"]} == {
        "podium.dev"
    }
    assert held.shell("cd /volume; ls -d * uploads/*").split() == ["results", "uploads", "uploads/submissions"]
    assert held.shell("touch /volume/results/x || echo refused").strip() == "refused"
    public = held.shell("find -L /public -type f")
    assert "sample.csv" in public and "truth" not in public
    spec = scenario.get(INGRESSES, held.name)["spec"]
    assert (spec["ingressClassName"], spec["tls"][0]["secretName"]) == ("edge", "certificate")
    assert spec["rules"][0]["host"] == "contest.example"
    assert spec["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] == "contest-site"


def test_a_large_upload_leaves_memory_flat(held):
    large = held.enrol("team-large")
    large.submit("main")
    before = held.peak_memory()
    name = large.submit("main", (b"x" * 2**20 for _ in range(1024)), "large.bin")
    assert held.peak_memory() - before < 32 * 2**20
    stored = f"/volume/uploads/submissions/{held.scenario.get(SUBMISSIONS, name)['spec']['source']['upload']}/original"
    assert int(held.shell(f"stat -c %s {stored} && rm {stored}")) == 2**30


def test_schemathesis_finds_no_server_error(held, tmp_path):
    fuzzer = held.enrol("team-fuzzer")
    # Real names most of the time, or it would meet little but 404.
    (tmp_path / "schemathesis.toml").write_text(
        f'[dictionaries.phases]\nvalues = ["main", "small", "later"]\n'
        f'[dictionaries.names]\nvalues = ["{fuzzer.submit("main")}"]\n'
        '[parameters]\n"path.phase" = { dictionary = "phases", probability = 0.7 }\n'
        '"path.name" = { dictionary = "names", probability = 0.7 }\n'
    )
    options = "--checks not_a_server_error --phases fuzzing --max-examples 10 --seed 1 --suppress-health-check all"
    headers = ["-H", f"Authorization: Bearer {fuzzer.token}", "-H", "X-Forwarded-For: 192.0.2.3"]
    command = ["schemathesis", "run", f"{held.url}/api/v1/openapi.json", *options.split(), *headers]
    done = kube.run(*command, cwd=tmp_path, env=os.environ | {"no_proxy": held.host})
    assert int(re.search(r"Tested: (\d+)", done.stdout)[1]) >= 15
