import asyncio
import io
import os
import re
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from podium.api.common import stamp
from podium.api.public import draft_secret
from podium.contract.volume import Area
from podium.kube import resources
from podium.kube.api import connect
from podium.kube.resources import COMPETITIONS, DEPLOYMENTS, INGRESSES, PHASES, SERVICES, SUBMISSIONS
from podium.kube.transfer import open_volume
from tests.cluster import kube
from tests.cluster.arena import Arena, board, sh
from tests.cluster.kube import until
from tests.cluster.site import Site

on_live, on_held = pytest.mark.xdist_group("live-site"), pytest.mark.xdist_group("held-site")

KNOWN, HIDDEN = "0.7319", "0.4862"
SCRIPT = """<p id="outcome">inert</p><script>
const tries = [() => document.cookie, () => localStorage.length, () => fetch("/api/v1/me", {credentials: "include"})];
Promise.allSettled(tries.map(async (one) => one())).then((all) => outcome.textContent = all.map((one) => one.status));
</script>"""
CURVE = sh(
    'for n in 1 2 3; do echo "<h1>Step $n</h1>" > $output/detailed_results.html; '
    "until [ -e /tmp/go$n ]; do sleep 0.2; done; done; cp $input/res/answer $output/scores.txt"
)
# Programs that tell the answer in every place they can.
TELLING = {
    "ingestion": sh("echo TEST-INPUT; cp $submission_program/answer $output/answer"),
    "scoring": sh(
        "cat $input/res/answer; cat $input/res/answer >&2; if grep -q crash $input/res/answer; then exit 1; fi; "
        "mkdir -p $output/private $output/media; echo ANSWER-KEY > $output/private/key.png; "
        f"cp $input/res/answer $output/scores.txt; echo 'tiebreak: {HIDDEN}' | tee -a $output/scores.txt; "
        "for to in notes.txt media/image.svg; do grep score $input/res/answer > $output/$to; done; "
        "cat $output/notes.txt $program/page > $output/detailed_results.html",
        source={"files": {"page": SCRIPT}},
    ),
}


@pytest.fixture(scope="module")
def live():
    arena = Arena()
    try:
        arena.phase("curve", scoring=CURVE)
        arena.phase("blind", feedback={"scores": "AfterEnd"}, **TELLING)
        arena.phase("hidden", leaderboard=board("score", {"name": "tiebreak", "hidden": True}), **TELLING)
        arena.phase("chosen", leaderboard=board("score", entry="Chosen"))
        pages = [{"name": "overview", "format": "HTML", "content": SCRIPT}]
        arena.competition(site={}, registration="Approval", admins=["judges"], pages=pages, leaderboard=board("score"))
        yield Site(arena)
    finally:
        arena.close()


@pytest.fixture(scope="module")
def held():
    """Its queue is held, so a Submission costs no pod."""
    arena = Arena()
    try:
        kit = {"title": "Starting kit", "source": {"files": {"run.sh": "true", "data/train.csv": "1,2"}}}
        downloads = [kit, {"title": "Sample", "source": {"files": {"sample.csv": "3,4"}}}]
        arena.phase(downloads=downloads, referenceData={"files": {"truth": "ANSWER-KEY"}})
        arena.phase("small", maxSubmissionSize="1Ki", quota={"perDay": 1, "total": 1})
        arena.phase("later", startTime="2999-01-01T00:00:00Z", downloads=[kit])
        ingress = {"host": "contest.example", "className": "edge", "tlsSecretName": "certificate"}
        arena.competition(title="Held", site={"ingress": ingress}, maxConcurrentRuns=0, leaderboard=board("score"))
        yield Site(arena)
    finally:
        arena.close()


@pytest.fixture
def page(live):
    expect.set_options(timeout=kube.TIMEOUT * 1000)
    assert shutil.which("chromium"), "These tests need chromium on PATH: run `hack/install test`."
    with sync_playwright() as playwright:
        flags = ["--no-proxy-server", "--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        opened = browser.new_page(base_url=live.url)
        opened.set_default_timeout(kube.TIMEOUT * 1000)
        yield opened
        browser.close()


def token_of(site, *arguments):
    return re.search(r"podium_[0-9a-f]{48}", site.arena.podium("participant", *arguments).stdout)[0]


@on_live
def test_from_registering_to_the_board(live, page):
    page.goto("/register")
    page.get_by_label("Your name").fill("team <b>red</b>")
    page.get_by_role("button", name="Register").click()
    red = live.signed_in(page.locator("#token").inner_text().strip())
    assert red.announce("curve", 10) == 403
    live.arena.podium("participant", "approve", "contest", "team <b>red</b>")
    until(lambda: red.read("/me")["approved"], "the approval")

    page.goto("/submit?phase=curve")
    page.set_input_files("[type=file]", {"name": "answer", "mimeType": "text/plain", "buffer": b"score: 0.875"})
    page.get_by_role("button", name="Submit").click()
    page.wait_for_url("**/submissions/*")
    name = page.url.rpartition("/")[2]
    for step in (1, 2, 3):
        expect(page.frame_locator("iframe").locator("h1")).to_have_text(f"Step {step}")
        pod = live.arena.running(name)["runs"][0]["pod"]
        # The container may end before the last exec has returned.
        live.arena.kubectl("exec", pod, "-c", "scoring", "--", "touch", f"/tmp/go{step}", check=step < 3)
    page.get_by_role("link", name="See the leaderboard").click()
    expect(page.locator("tr.mine")).to_contain_text(re.compile(r"team <b>red</b>.*0\.8750", re.DOTALL))


@pytest.fixture(scope="module")
def scored(live):
    blue = live.enrol("team-blue")
    name = blue.submit("hidden", f"score: {KNOWN}\n")
    live.arena.scores(name)
    return blue, name, blue.sees(name, "Succeeded")["runs"][0]["detailedResults"]


@on_live
def test_a_script_cannot_act_as_its_viewer(live, scored, page):
    blue, name, details = scored
    page.goto("/sign-in")
    page.get_by_label("Your token").fill(blue.token)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/submissions")
    page.goto("/")
    assert (page.locator("main script").count(), page.locator("#outcome").inner_text()) == (0, "inert")
    page.goto(f"/submissions/{name}")
    expect(page.frame_locator("iframe").locator("#outcome")).to_have_text("rejected,rejected,rejected")
    page.goto(details)
    expect(page.locator("#outcome")).to_have_text("rejected,rejected,rejected")
    # It knows its own address, which must open nothing but the page's parts.
    paths = ["media/image.svg", "logs/ingestion.stdout", "output/notes.txt", "notes.txt", "private/key.png"]
    folder = details.rpartition("/")[0]
    assert [path for path in paths if live.visitor().get(f"{folder}/{path}").ok] == paths[:1]


@on_live
def test_hidden_columns_and_private_outputs_are_never_served(live, scored):
    blue, name, _ = scored
    seen = blue.everything("hidden", name)
    words = [KNOWN, "TEST-INPUT", HIDDEN, "tiebreak", "ANSWER-KEY", "key.png"]
    assert [word for word in words if word in seen] == words[:2]
    assert live.arena.scores(name)["tiebreak"] == float(HIDDEN)
    paths = ["output/notes.txt", "output/private/key.png", "output/scores.txt", "logs/scoring.stdout", "report.json"]
    assert [path for path in paths if blue.get(live.link(blue, name, path)).ok] == paths[:1]


@on_live
def test_a_blind_phase_shows_no_score_until_it_ends(live):
    green, judge = live.enrol("team-green"), live.signed_in(token_of(live, "token", "contest", "judges"))
    good, bad = green.submit("blind", f"score: {KNOWN}\n"), green.submit("blind", f"crash: {KNOWN}\n")
    assert live.arena.scores(good)["score"] == float(KNOWN)
    assert KNOWN in live.arena.failure(bad, "ScoringFailed")
    green.sees(good, "Succeeded"), green.sees(bad, "Failed")
    paths = ["logs/scoring.stdout", "logs/ingestion.stdout", "detailed_results.html", "output/scores.txt"]
    links = [live.link(green, good, path) for path in (*paths, "output/media/image.svg", "predictions/answer")]
    assert KNOWN in judge.everything("blind", good)  # first, so that a board kept for an admin would show below
    for visitor in (green, live.visitor()):
        seen = visitor.everything("blind", good, bad)
        assert KNOWN not in seen and "TEST-INPUT" not in seen
    assert {green.get(link).status_code for link in links} == {404}

    live.arena.edit(PHASES, "blind", endTime=stamp(datetime.now(UTC)))
    until(lambda: green.read(f"/submissions/{good}")["scores"], "the scores")
    assert KNOWN in live.visitor().get("/api/v1/phases/blind/leaderboard.csv").text
    assert {green.get(link).status_code for link in links} == {200}


@on_live
def test_the_cli_submits_and_a_participant_chooses_an_entry(live, tmp_path):
    gold = live.signed_in(token_of(live, "add", "contest", "team-gold"))
    env = os.environ | {"PODIUM_TOKEN": gold.token, "KUBECONFIG": os.devnull, "no_proxy": live.host}
    (tmp_path / "answer").write_text("score: 0.25")
    done = kube.run("podium", "submit", "chosen", tmp_path / "answer", "--site", live.url, "--wait", env=env)
    assert "0.25" in done.stdout
    first, second = gold.read("/submissions")[0]["name"], gold.submit("chosen", "score: 0.5")
    gold.sees(second, "Succeeded")
    for name in (second, first):
        assert gold.post(f"/api/v1/submissions/{name}/choose").json()["chosen"]
        assert [row["submission"] for row in gold.read("/phases/chosen/leaderboard")["rows"]] == [name]
    shown = kube.run("podium", "leaderboard", "chosen", "--site", live.url, env=env).stdout
    assert "team-gold" in shown and "0.25" in shown


@on_live
def test_a_ban_ends_tokens_cookies_and_links(live):
    grey, browser = live.enrol("team-grey"), live.visitor()
    name = grey.submit("hidden", "score: 0.1\n")
    details = grey.sees(name, "Succeeded")["runs"][0]["detailedResults"]
    browser.post("/sign-in", data={"csrf": browser.csrf(), "token": grey.token})
    assert browser.get("/account").ok and live.visitor().get(details).ok
    live.arena.podium("participant", "ban", "contest", "team-grey")
    until(lambda: grey.get("/api/v1/me").status_code == 403, "the ban")
    assert grey.announce("hidden", 10) == 403
    assert (browser.get("/account").status_code, live.visitor().get(details).status_code) == (401, 404)


@on_held
def test_a_participant_reads_and_changes_only_their_own(held):
    red, blue = held.enrol("team-red"), held.enrol("team-blue")
    name = red.submit("main", query={"test": "true", "participant": "team-blue", "submittedAt": "2020-01-01T00:00:00Z"})
    spec = held.arena.get(SUBMISSIONS, name)["spec"]
    assert (spec["participant"], spec.get("test", False), spec.get("submittedAt")) == ("team-red", False, None)
    assert red.sees(name, "Queued")["queuePosition"] >= 1
    assert blue.read("/submissions") == []
    for visitor, status in ((blue, 404), (held.visitor(), 401)):
        answers = [visitor.get(f"/api/v1/submissions/{name}{part}") for part in ("", "/logs", "/files")]
        answers += [visitor.post(f"/api/v1/submissions/{name}/{verb}") for verb in ("cancel", "choose")]
        assert {one.status_code for one in (*answers, visitor.get(f"/submissions/{name}"))} == {status}
    assert held.visitor().post("/api/v1/participants", json={"name": " Team-RED"}).status_code == 409
    assert red.post(f"/api/v1/submissions/{name}/cancel").ok
    held.arena.failure(name, "Cancelled", "Cancelled")


@on_held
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


@on_held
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


@on_held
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


@on_held
def test_a_retried_request_makes_one_submission(held):
    token = held.enrol("team-again").token

    def send(key):
        return held.visitor(token).upload("main", headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(2) as pool:
        answers = [*pool.map(send, "aa"), send("a")]
    assert sorted(one.status_code for one in answers) == [200, 200, 201]
    names = {one.json()["name"] for one in (*answers, send("b"))}
    made = [one for one in held.arena.list(SUBMISSIONS) if one["spec"]["participant"] == "team-again"]
    assert len(names) == len(made) == 2


@on_held
def test_downloads_are_for_participants_once_the_phase_has_started(held):
    reader = held.enrol("team-reader")
    kit, sample = (one["url"] for one in reader.read("/phases/main")["downloads"])
    archive = zipfile.ZipFile(io.BytesIO(reader.get(kit).content))
    assert {name: archive.read(name) for name in archive.namelist()} == {"run.sh": b"true", "data/train.csv": b"1,2"}
    assert reader.get(sample).text == "3,4"
    assert (held.visitor().get(kit).status_code, reader.get("/downloads/later/0").status_code) == (401, 404)


@on_held
def test_a_draft_needs_its_secret_link(held):
    stranger, invited = held.visitor(), held.visitor()
    held.arena.edit(COMPETITIONS, "contest", visibility="Draft")
    try:
        until(lambda: stranger.get("/").status_code == 404, "the draft to hide")
        for path in ("/?key=wrong", "/register", "/logo", "/api/v1/competition", "/api/v1/phases/main/leaderboard"):
            assert (answer := stranger.get(path)).status_code == 404 and "Held" not in answer.text
        assert f"?key={draft_secret(held.key)}" in held.arena.podium("site", "contest").stdout
        assert "Held" in invited.get(f"/?key={draft_secret(held.key)}").text
        assert invited.get("/phases").ok
    finally:
        held.arena.edit(COMPETITIONS, "contest", visibility="Public")
        until(lambda: stranger.get("/").ok, "the site to show again")


@on_held
def test_its_role_mounts_and_ingress(held):
    arena = held.arena
    account = f"system:serviceaccount:{arena.namespace}:{held.name}"
    asked = ["create submissions", "get secrets", "get configmaps", "create pods", "patch phases", "list phases -A"]
    answers = {one: arena.kubectl("auth", "can-i", *one.split(), "--as", account, check=False) for one in asked}
    assert [one for one in asked if answers[one].stdout.strip() == "yes"] == asked[:1]
    assert {group for rule in arena.get(resources.ROLES, held.name)["rules"] for group in rule["apiGroups"]} == {
        "podium.dev"
    }
    assert held.shell("cd /volume; ls -d * uploads/*").split() == ["results", "uploads", "uploads/submissions"]
    assert held.shell("touch /volume/results/x || echo refused").strip() == "refused"
    public = held.shell("find -L /public -type f")
    assert "sample.csv" in public and "truth" not in public
    spec = arena.get(INGRESSES, held.name)["spec"]
    assert (spec["ingressClassName"], spec["tls"][0]["secretName"]) == ("edge", "certificate")
    assert spec["rules"][0]["host"] == "contest.example"
    assert spec["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] == "contest-site"


@on_held
def test_a_large_upload_leaves_memory_flat(held):
    large = held.enrol("team-large")
    large.submit("main")
    before = held.peak_memory()
    name = large.submit("main", (b"x" * 2**20 for _ in range(1024)), "large.bin")
    assert held.peak_memory() - before < 32 * 2**20
    stored = f"/volume/uploads/submissions/{held.arena.get(SUBMISSIONS, name)['spec']['source']['upload']}/original"
    assert int(held.shell(f"stat -c %s {stored} && rm {stored}")) == 2**30


@on_held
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


def test_pages_need_no_api_server_and_removing_the_site_takes_it_down(arena):
    arena.phase(leaderboard=board("score"))
    arena.competition(site={"ingress": {"host": "contest.example"}}, maxConcurrentRuns=0)
    site = Site(arena)
    red = site.enrol("team-red")
    name = red.submit("main")
    # Its token dies with the account, even if the operator makes another of that name.
    arena.delete(resources.SERVICE_ACCOUNTS, site.name)
    until(lambda: red.post(f"/api/v1/submissions/{name}/cancel").status_code == 503, "writes to fail", pause=1)
    assert name in red.everything("main", name)

    arena.edit(COMPETITIONS, "contest", site=None)
    kinds = (DEPLOYMENTS, SERVICES, INGRESSES, resources.ROLES, resources.ROLE_BINDINGS, resources.SERVICE_ACCOUNTS)
    until(lambda: not any(arena.get(kind, site.name) for kind in kinds), "the site's objects to go")
    arena.wait("contest", lambda status: "site" not in status, COMPETITIONS)


def test_another_competition_reuses_an_upload(contest, tmp_path):
    async def upload(file):
        async with connect() as api, open_volume(api, contest.namespace, "contest") as volume:
            return await volume.upload(Area.ORGANISER, file, file.name, lambda _: None)

    (tmp_path / "truth").write_text("score: 42")
    contest.readiness("contest", resource=COMPETITIONS)
    source = {"upload": asyncio.run(upload(tmp_path / "truth")).sha256, "filename": "truth"}
    contest.competition("sequel")
    scoring = sh("cp $input/ref/truth $output/scores.txt")
    contest.phase(competition="sequel", scoring=scoring, referenceData=source | {"fromCompetition": "contest"})
    assert contest.scores(contest.submit()) == {"score": 42}
