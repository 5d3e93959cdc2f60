"""Checks which requests the site accepts and refuses, and from whom."""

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

pytestmark = pytest.mark.xdist_group("paused-site")


@pytest.fixture(scope="module")
def site():
    """A site whose Competition has no slots, so that its Submissions start no pods."""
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


def test_a_participant_reads_and_changes_only_their_own_submissions(site):
    red, blue = site.enrol("team-red"), site.enrol("team-blue")
    name = red.submit("main", query={"test": "true", "participant": "team-blue", "submittedAt": "2020-01-01T00:00:00Z"})
    spec = site.scenario.get(SUBMISSIONS, name)["spec"]
    assert (spec["participant"], spec.get("test", False), spec["submittedAt"] > "2021") == ("team-red", False, True)
    assert red.sees(name, "Queued")["queuePosition"] >= 1
    assert blue.read("/submissions") == []
    for visitor, status in ((blue, 404), (site.visitor(), 401)):
        responses = [visitor.get(f"/api/v1/submissions/{name}{part}") for part in ("", "/logs", "/files")]
        responses += [visitor.post(f"/api/v1/submissions/{name}/{verb}") for verb in ("cancel", "choose")]
        assert {response.status_code for response in (*responses, visitor.get(f"/submissions/{name}"))} == {status}
    assert site.visitor().post("/api/v1/participants", json={"name": " Team-RED"}).status_code == 409
    assert red.post(f"/api/v1/submissions/{name}/cancel").ok
    site.scenario.failure(name, "Cancelled", "Cancelled")


def test_a_cookie_without_a_csrf_token_changes_nothing(site):
    pink, browser = site.enrol("team-pink"), site.visitor()
    name = pink.submit("main")
    browser.auth = ("proxy", "password")  # as behind an Ingress with a password of its own
    assert browser.post("/sign-in", data={"token": pink.token}).status_code == 403
    assert browser.post("/sign-in", data={"token": pink.token, "csrf": browser.csrf()}).ok
    for token in ("", site.visitor().csrf()):
        for path in (f"/submissions/{name}/cancel", f"/api/v1/submissions/{name}/cancel", "/sign-out", "/register"):
            assert browser.post(path, data={"csrf": token}, headers={"X-CSRF-Token": token}).status_code == 403
        assert browser.upload("main", headers={"X-CSRF-Token": token}).status_code == 403
    assert browser.post(f"/submissions/{name}/cancel", data={"csrf": browser.csrf("/account")}).ok
    pink.sees(name, "Cancelled")


def test_registrations_wrong_tokens_and_uploads_are_rate_limited(site):
    busy, stranger = site.enrol("team-busy"), site.visitor(address="192.0.2.1")
    csrf = stranger.csrf()
    for attempt, usual_status in (
        (lambda: stranger.post("/api/v1/participants", json={"name": "team-busy"}), 409),
        (lambda: stranger.post("/sign-in", data={"csrf": csrf, "token": "wrong"}), 401),
        (lambda: busy.upload("main", b""), 422),
    ):
        responses = (attempt() for _ in range(2000))
        assert next(responses).status_code == usual_status
        refused = next(response for response in responses if response.status_code != usual_status)
        assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 0
    assert site.visitor(address="192.0.2.2").post("/api/v1/participants", json={"name": "team-calm"}).ok


def test_an_upload_is_refused_before_it_is_stored(site):
    teal, waiting = site.enrol("team-teal"), site.enrol("team-waiting", approved=False)
    assert teal.announce("small", 1025) == 413
    teal.submit("small")
    listing = "ls -A /volume/uploads/submissions"
    stored = site.shell(listing)
    assert [teal.announce(phase, 10) for phase in ("small", "later", "none")] == [429, 403, 404]
    assert (waiting.announce("main", 10), site.visitor().announce("main", 10)) == (403, 401)
    assert site.enrol("team-chunks").upload("small", iter([b"x" * 2000])).status_code == 413
    assert site.shell(listing) == stored
    assert (len(teal.read("/submissions")), teal.read("/phases/small")["quota"]["total"]) == (1, 0)


def test_a_retried_request_makes_one_submission(site):
    token = site.enrol("team-again").token

    def send(key):
        return site.visitor(token).upload("main", headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(2) as pool:
        responses = [*pool.map(send, "aa"), send("a")]
    assert sorted(response.status_code for response in responses) == [200, 200, 201]
    names = {response.json()["name"] for response in (*responses, send("b"))}
    created = [
        submission
        for submission in site.scenario.list(SUBMISSIONS)
        if submission["spec"]["participant"] == "team-again"
    ]
    assert len(names) == len(created) == 2


def test_downloads_are_for_participants_once_the_phase_has_started(site):
    reader = site.enrol("team-reader")
    kit, sample = (download["url"] for download in reader.read("/phases/main")["downloads"])
    archive = zipfile.ZipFile(io.BytesIO(reader.get(kit).content))
    assert {name: archive.read(name) for name in archive.namelist()} == {"run.sh": b"true", "data/train.csv": b"1,2"}
    assert reader.get(sample).text == "3,4"
    assert (site.visitor().get(kit).status_code, reader.get("/downloads/later/0").status_code) == (401, 404)


def test_a_draft_needs_its_secret_link(site):
    stranger, invited = site.visitor(), site.visitor()
    site.scenario.edit(COMPETITIONS, "contest", visibility="Draft")
    try:
        until(lambda: stranger.get("/").status_code == 404, "the draft to hide")
        for path in ("/?key=wrong", "/register", "/logo", "/api/v1/competition", "/api/v1/phases/main/leaderboard"):
            assert (response := stranger.get(path)).status_code == 404 and "Held" not in response.text
        assert f"?key={draft_secret(site.key)}" in site.scenario.podium("site", "contest").stdout
        assert "Held" in invited.get(f"/?key={draft_secret(site.key)}").text
        assert invited.get("/phases").ok
    finally:
        site.scenario.edit(COMPETITIONS, "contest", visibility="Public")
        until(lambda: stranger.get("/").ok, "the site to show again")


def test_the_site_has_a_narrow_role_only_public_mounts_and_its_ingress(site):
    scenario = site.scenario
    account = f"system:serviceaccount:{scenario.namespace}:{site.name}"
    permissions = [
        "create submissions",
        "get secrets",
        "get configmaps",
        "create pods",
        "patch phases",
        "list phases -A",
    ]
    results = {
        permission: scenario.kubectl("auth", "can-i", *permission.split(), "--as", account, check=False)
        for permission in permissions
    }
    assert [permission for permission in permissions if results[permission].stdout.strip() == "yes"] == permissions[:1]
    assert {group for rule in scenario.get(resources.ROLES, site.name)["rules"] for group in rule["apiGroups"]} == {
        "podium.dev"
    }
    assert site.shell("cd /volume; ls -d * uploads/*").split() == ["results", "uploads", "uploads/submissions"]
    assert site.shell("touch /volume/results/x || echo refused").strip() == "refused"
    public = site.shell("find -L /public -type f")
    assert "sample.csv" in public and "truth" not in public
    spec = scenario.get(INGRESSES, site.name)["spec"]
    assert (spec["ingressClassName"], spec["tls"][0]["secretName"]) == ("edge", "certificate")
    assert spec["rules"][0]["host"] == "contest.example"
    assert spec["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] == "contest-site"


def test_a_large_upload_leaves_memory_flat(site):
    large = site.enrol("team-large")
    large.submit("main")
    before = site.peak_memory()
    name = large.submit("main", (b"x" * 2**20 for _ in range(1024)), "large.bin")
    assert site.peak_memory() - before < 32 * 2**20
    stored = f"/volume/uploads/submissions/{site.scenario.get(SUBMISSIONS, name)['spec']['source']['upload']}/original"
    assert int(site.shell(f"stat -c %s {stored} && rm {stored}")) == 2**30


def test_schemathesis_finds_no_server_error(site, tmp_path):
    fuzzer = site.enrol("team-fuzzer")
    # Use real names most of the time, or nearly every request would get 404.
    (tmp_path / "schemathesis.toml").write_text(
        f'[dictionaries.phases]\nvalues = ["main", "small", "later"]\n'
        f'[dictionaries.names]\nvalues = ["{fuzzer.submit("main")}"]\n'
        '[parameters]\n"path.phase" = { dictionary = "phases", probability = 0.7 }\n'
        '"path.name" = { dictionary = "names", probability = 0.7 }\n'
    )
    options = "--checks not_a_server_error --phases fuzzing --max-examples 10 --seed 1 --suppress-health-check all"
    headers = ["-H", f"Authorization: Bearer {fuzzer.token}", "-H", "X-Forwarded-For: 192.0.2.3"]
    command = ["schemathesis", "run", f"{site.url}/api/v1/openapi.json", *options.split(), *headers]
    result = kube.run(*command, cwd=tmp_path, env=os.environ | {"no_proxy": site.host})
    assert int(re.search(r"Tested: (\d+)", result.stdout)[1]) >= 15
