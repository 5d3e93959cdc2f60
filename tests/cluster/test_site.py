"""Checks what the site shows and what it withholds while runs go on, partly in a real browser."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from podium.api.common import stamp
from podium.kube.resources import PHASES, SUBMISSIONS
from tests.browser import chromium
from tests.cluster import kube
from tests.cluster.kube import until
from tests.cluster.scenario import Scenario, board, sh
from tests.cluster.site import Site

pytestmark = pytest.mark.xdist_group("live-site")

VISIBLE_SCORE, HIDDEN_SCORE = "0.7319", "0.4862"
PAGE_WITH_SCRIPT = """<p id="outcome">inert</p><script>
const tries = [() => document.cookie, () => localStorage.length, () => fetch("/api/v1/me", {credentials: "include"})];
Promise.allSettled(tries.map(async (one) => one())).then((all) => outcome.textContent = all.map((one) => one.status));
</script>"""
STEPWISE_SCORER = sh(
    'for n in 1 2 3; do echo "<h1>Step $n</h1>" > $output/detailed_results.html; '
    "until [ -e /tmp/go$n ]; do sleep 0.2; done; done; cp $input/res/answer $output/scores.txt"
)
# Programs that write scores and secrets to every log and output file that they can.
LEAKING_PROGRAMS = {
    "ingestion": sh("echo TEST-INPUT; cp $submission_program/answer $output/answer"),
    "scoring": sh(
        "cat $input/res/answer; cat $input/res/answer >&2; if grep -q crash $input/res/answer; then exit 1; fi; "
        "mkdir -p $output/private $output/media; echo ANSWER-KEY > $output/private/key.png; "
        f"cp $input/res/answer $output/scores.txt; echo 'tiebreak: {HIDDEN_SCORE}' | tee -a $output/scores.txt; "
        "for to in notes.txt media/image.svg; do grep score $input/res/answer > $output/$to; done; "
        "cat $output/notes.txt $program/page > $output/detailed_results.html",
        source={"files": {"page": PAGE_WITH_SCRIPT}},
    ),
}


@pytest.fixture(scope="module")
def site():
    scenario = Scenario()
    try:
        scenario.phase("curve", scoring=STEPWISE_SCORER)
        scenario.phase("blind", feedback={"scores": "AfterEnd"}, **LEAKING_PROGRAMS)
        scenario.phase("hidden", leaderboard=board("score", {"name": "tiebreak", "hidden": True}), **LEAKING_PROGRAMS)
        scenario.phase("chosen", leaderboard=board("score", entry="Chosen"))
        scenario.phase("exam", children=[{"phase": "task"}], feedback={"scores": "AfterEnd"})
        scenario.phase("task")
        pages = [{"name": "overview", "format": "HTML", "content": PAGE_WITH_SCRIPT}]
        scenario.competition(
            site={}, registration="Approval", admins=["judges"], pages=pages, leaderboard=board("score")
        )
        yield Site(scenario)
    finally:
        scenario.close()


@pytest.fixture
def page(site):
    with chromium(kube.TIMEOUT) as browser:
        browser_page = browser.new_page(base_url=site.url)
        browser_page.set_default_timeout(kube.TIMEOUT * 1000)
        yield browser_page


def token_of(site, *arguments):
    return re.search(r"podium_[0-9a-f]{48}", site.scenario.podium("participant", *arguments).stdout)[0]


def test_a_participant_registers_submits_and_reaches_the_board_in_a_browser(site, page):
    page.goto("/register")
    page.get_by_label("Your name").fill("team <b>red</b>")
    page.get_by_role("button", name="Register").click()
    red = site.signed_in(page.locator("#token").inner_text().strip())
    assert red.announce("curve", 10) == 403
    site.scenario.podium("participant", "approve", "contest", "team <b>red</b>")
    until(lambda: red.read("/me")["approved"], "the approval")

    page.goto("/submit?phase=curve")
    page.set_input_files("[type=file]", {"name": "answer", "mimeType": "text/plain", "buffer": b"score: 0.875"})
    page.get_by_role("button", name="Submit").click()
    page.wait_for_url("**/submissions/*")
    name = page.url.rpartition("/")[2]
    for step in (1, 2, 3):
        expect(page.frame_locator("iframe").locator("h1")).to_have_text(f"Step {step}")
        pod = site.scenario.running(name)["runs"][0]["pod"]
        # The container may end before the last exec has returned.
        site.scenario.kubectl("exec", pod, "-c", "scoring", "--", "touch", f"/tmp/go{step}", check=step < 3)
    page.get_by_role("link", name="See the leaderboard").click()
    expect(page.locator("tr.mine")).to_contain_text(re.compile(r"team <b>red</b>.*0\.8750", re.DOTALL))


@pytest.fixture(scope="module")
def scored(site):
    blue = site.enrol("team-blue")
    name = blue.submit("hidden", f"score: {VISIBLE_SCORE}\n")
    site.scenario.scores(name)
    return blue, name, blue.sees(name, "Succeeded")["runs"][0]["detailedResults"]


def test_a_script_cannot_act_as_its_viewer(site, scored, page):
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
    # The script can read its page's signed address, so that signature must open only the page's own images.
    paths = ["media/image.svg", "logs/ingestion.stdout", "output/notes.txt", "notes.txt", "private/key.png"]
    folder = details.rpartition("/")[0]
    assert [path for path in paths if site.visitor().get(f"{folder}/{path}").ok] == paths[:1]


def test_hidden_columns_and_private_outputs_are_never_served(site, scored):
    blue, name, _ = scored
    served = blue.everything("hidden", name)
    words = [VISIBLE_SCORE, "TEST-INPUT", HIDDEN_SCORE, "tiebreak", "ANSWER-KEY", "key.png"]
    assert [word for word in words if word in served] == words[:2]
    assert site.scenario.scores(name)["tiebreak"] == float(HIDDEN_SCORE)
    paths = ["output/notes.txt", "output/private/key.png", "output/scores.txt", "logs/scoring.stdout", "report.json"]
    assert [path for path in paths if blue.get(site.link(blue, name, path)).ok] == paths[:1]


def test_a_blind_phase_shows_no_score_until_it_ends(site):
    green, judge = site.enrol("team-green"), site.signed_in(token_of(site, "token", "contest", "judges"))
    good, bad = green.submit("blind", f"score: {VISIBLE_SCORE}\n"), green.submit("blind", f"crash: {VISIBLE_SCORE}\n")
    assert site.scenario.scores(good)["score"] == float(VISIBLE_SCORE)
    assert VISIBLE_SCORE in site.scenario.failure(bad, "ScoringFailed")
    green.sees(good, "Succeeded"), green.sees(bad, "Failed")
    paths = ["logs/scoring.stdout", "logs/ingestion.stdout", "detailed_results.html", "output/scores.txt"]
    links = [site.link(green, good, path) for path in (*paths, "output/media/image.svg", "predictions/answer")]
    # The admin looks first, so that the checks below fail if the site serves an admin's cached board to others.
    assert VISIBLE_SCORE in judge.everything("blind", good)
    for visitor in (green, site.visitor()):
        served = visitor.everything("blind", good, bad)
        assert VISIBLE_SCORE not in served and "TEST-INPUT" not in served
    assert {green.get(link).status_code for link in links} == {404}

    site.scenario.edit(PHASES, "blind", endTime=stamp(datetime.now(UTC)))
    until(lambda: green.read(f"/submissions/{good}")["scores"], "the scores")
    assert VISIBLE_SCORE in site.visitor().get("/api/v1/phases/blind/leaderboard.csv").text
    assert {green.get(link).status_code for link in links} == {200}


def test_a_child_is_as_blind_as_its_parent_and_warns_the_organiser(site):
    teal = site.enrol("team-teal")
    name = teal.submit("task", f"score: {VISIBLE_SCORE}\n")
    teal.sees(name, "Succeeded")
    assert VISIBLE_SCORE not in teal.everything("task", name)
    assert kube.condition(site.scenario.get(PHASES, "task"), "OwnFeedback")["status"] == "False"
    until(lambda: "WithheldByParent" in [event["reason"] for event in site.scenario.events("task")], "the warning")


def test_the_cli_submits_and_a_participant_chooses_an_entry(site, tmp_path):
    gold = site.signed_in(token_of(site, "add", "contest", "team-gold"))
    env = os.environ | {"PODIUM_TOKEN": gold.token, "KUBECONFIG": os.devnull, "no_proxy": site.host}
    (tmp_path / "answer").write_text("score: 0.25")
    submitted = kube.run("podium", "submit", "chosen", tmp_path / "answer", "--site", site.url, "--wait", env=env)
    assert "0.25" in submitted.stdout
    first, second = gold.read("/submissions")[0]["name"], gold.submit("chosen", "score: 0.5")
    gold.sees(second, "Succeeded")
    for name in (second, first):
        assert gold.post(f"/api/v1/submissions/{name}/choose").json()["chosen"]
        assert [row["submission"] for row in gold.read("/phases/chosen/leaderboard")["rows"]] == [name]

    def choose(name):
        return site.visitor(gold.token).post(f"/api/v1/submissions/{name}/choose").status_code

    with ThreadPoolExecutor() as pool:
        for _ in range(5):
            assert set(pool.map(choose, (second, first))) in ({200}, {200, 409})
            assert sum(site.scenario.get(SUBMISSIONS, name)["spec"]["chosen"] for name in (first, second)) == 1
    assert choose(first) == 200
    printed = kube.run("podium", "leaderboard", "chosen", "--site", site.url, env=env).stdout
    assert "team-gold" in printed and "0.25" in printed


def test_a_ban_ends_tokens_cookies_and_links(site):
    grey, browser = site.enrol("team-grey"), site.visitor()
    name = grey.submit("hidden", "score: 0.1\n")
    details = grey.sees(name, "Succeeded")["runs"][0]["detailedResults"]
    browser.post("/sign-in", data={"csrf": browser.csrf(), "token": grey.token})
    assert browser.get("/account").ok and site.visitor().get(details).ok
    site.scenario.podium("participant", "ban", "contest", "team-grey")
    until(lambda: grey.get("/api/v1/me").status_code == 403, "the ban")
    assert grey.announce("hidden", 10) == 403
    assert (browser.get("/account").status_code, site.visitor().get(details).status_code) == (403, 404)
