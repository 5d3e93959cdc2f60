"""Tests the site's pages and API on a loopback port, with the cluster's objects held in memory."""

import pytest

from podium.api.public import draft_secret
from podium.cli.submissions.queue import queue_rows
from podium.kube.resources import PHASES, SUBMISSIONS
from podium.rules import lifecycle
from tests.unit import builders
from tests.unit.site.serving import SIGNING_KEY, Browser


@pytest.mark.parametrize(("first_phase", "listed"), [("main", {"red": 1}), ("deleted", {})])
def test_the_site_and_the_cli_give_the_same_queue_positions(site, first_phase, listed):
    two_runs, queued = builders.revision(*builders.family()), []
    for number, (name, phase) in enumerate({"red": first_phase, "blue": "main", "green": "main"}.items()):
        submission = builders.submission(name, phase=phase, participant=name, submittedAt=builders.after(number))
        queued.append(lifecycle.conclude(lifecycle.begin(submission, two_runs), two_runs, builders.NOW))
        site.add(SUBMISSIONS, queued[-1].json_dict())
    views = site.participant("boss").get("/api/v1/submissions").json()
    assert {view["name"]: view["queuePosition"] for view in views} == listed | {"blue": 3, "green": 5}
    assert {row["submission"]: row["position"] for row in queue_rows(queued)} == {"red": 1, "blue": 3, "green": 5}


def test_choosing_clears_only_that_participants_earlier_choice(site):
    site.scored("red-1", 1, participant="red")
    site.scored("red-2", 2, participant="red", chosen=True)
    site.scored("blue-1", 3, participant="blue", chosen=True)
    assert site.participant("red").post("/api/v1/submissions/red-1/choose").ok
    views = site.participant("boss").get("/api/v1/submissions").json()
    assert {view["name"] for view in views if view["chosen"]} == {"red-1", "blue-1"}


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/", "My submissions"),
        ("/pages/terms", "Be fair"),
        ("/phases", "Tasks"),
        ("/leaderboard", ">You</a>"),
        ("/submit", "Drop a file or an archive here, or choose one"),
        ("/submissions", "red-1"),
        ("/submissions/red-1", "Make this my entry"),
        ("/register", "I accept the"),
        ("/sign-in", "Your token"),
        ("/account", "Your registration is approved"),
        ("/submissions/blue-1", "There is no such submission"),
    ],
)
def test_each_page_renders(site, path, words):
    site.competition(terms="Be fair.", registration="Open")
    site.scored("red-1", 1, participant="red")
    site.scored("blue-1", 2, participant="blue")
    assert words in site.participant("red", acceptedTerms="2027-01-01T00:00:00Z").get(path).text


def test_registering_signs_a_browser_in_until_it_signs_out(site):
    site.competition(registration="Open")
    browser = Browser(site.url)
    assert '<a href="/account">Team Red</a>' in browser.send_form("/register", name="Team Red").text
    assert browser.get("/api/v1/me").json()["name"] == "Team Red"
    assert browser.send_form("/sign-out").ok
    assert browser.get("/api/v1/me").status_code == 401


def test_a_change_by_cookie_needs_the_csrf_token_and_one_by_bearer_token_does_not(site):
    program, browser = site.participant("red"), Browser(site.url)
    assert browser.send_form("/sign-in", token=" red ").ok
    path = "/api/v1/me/accept-terms"
    assert browser.post(path).json()["reason"] == "StaleForm"
    assert browser.post(path, headers={"X-CSRF-Token": browser.csrf_token()}).ok
    assert program.post(path).ok


def test_a_ban_refuses_the_token_and_signs_the_browser_out(site):
    site.participant("red")
    browser = Browser(site.url)
    assert browser.send_form("/sign-in", token="red").ok
    assert site.participant("red", banned=True).get("/api/v1/me").json()["reason"] == "Banned"
    assert browser.get("/api/v1/me").json()["reason"] == "Banned"
    assert "/account" not in browser.get("/").text
    assert [browser.send_form("/sign-in", token=token).status_code for token in ("red", "wrong", "")] == [403, 401, 401]


@pytest.mark.parametrize(
    ("name", "approved", "reason"),
    [("red", False, "NotApproved"), ("red", True, "TermsNotAccepted"), ("boss", False, None)],
)
def test_only_an_admin_may_submit_without_approval_and_the_terms(site, name, approved, reason):
    site.competition(terms="Be fair.")
    refusal = site.participant(name, approved=approved).get("/api/v1/phases/main").json()["refusal"]
    assert (refusal and refusal["reason"]) == reason


def test_a_draft_shows_only_to_participants_and_to_those_with_its_link(site):
    site.competition(visibility="Draft", title="Unannounced")
    browser = Browser(site.url)
    refused = browser.get("/", params={"key": "wrong"})
    assert (refused.status_code, "Unannounced" in refused.text) == (404, False)
    assert browser.get("/", params={"key": draft_secret(SIGNING_KEY)}).ok
    assert browser.get("/phases").ok
    assert site.participant("red").get("/").ok


def test_a_board_whose_results_are_not_all_restored_ranks_nobody(site):
    site.scored("red-1", 1, participant="red")
    restored = builders.phase("main").json_dict()
    restored["metadata"]["labels"] = {"velero.io/restore-name": "weekly"}
    site.add(PHASES, restored)
    board = site.participant("red").get("/api/v1/phases/main/leaderboard").json()
    assert board["rows"] == []
    assert "restored the results" in board["warning"]
