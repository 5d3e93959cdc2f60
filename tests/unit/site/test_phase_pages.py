"""Tests what the front, Phases and Submit pages say of a Phase, in Chromium and through the API."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from podium.api.common import stamp
from podium.site import context
from tests.unit.builders import PROGRAM
from tests.unit.site.serving import Browser

PAST, FUTURE = "2020-01-01T00:00:00Z", "2090-01-01T00:00:00Z"
FILE = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"1"}
BLIND = {"feedback": {"scores": "AfterEnd"}}
TASKS = {"children": [{"phase": "a"}, {"phase": "b"}]}
PRIVATE = {"leaderboard": {"columns": [{"name": "acc"}, {"name": "private_acc"}]}}


def in_hours(hours):
    return stamp(datetime.now(UTC) + timedelta(hours=hours))


def facts(scope):
    return dict(zip(scope.locator("dt").all_inner_texts(), scope.locator("dd").all_inner_texts(), strict=True))


def test_a_visitor_sees_the_limits_and_the_tasks_under_their_phase(site, open_page):
    limits = {"quota": {"perDay": 3, "total": 1200}, "maxSubmissionSize": "10Mi", "maxUnpackedSize": "1Gi"}
    site.phase("main", title="Finals", endTime=FUTURE, **TASKS, **BLIND, **limits)
    site.phase("a", title="Cats", acceptsSubmissions=False, ingestion=PROGRAM | {"timeLimitSeconds": 5400})
    site.phase("b", title="Dogs", ingestion=PROGRAM | {"timeLimitSeconds": 60})
    page = open_page()
    page.goto("/phases")
    expect(page.locator("section.phase")).to_have_count(1)
    assert facts(page.locator("#main > section > .limits")) == {
        "Submissions a day": "3",
        "Submissions in all": "1,200",
        "Time for your code, each task": "up to 1 h 30 min",
        "Time for scoring, each task": "10 min",
        "Largest file": "10 MiB",
        "Largest when unpacked": "1 GiB",
    }
    expect(page.locator(".tasks > li")).to_contain_text(["1 h 30 min for your code", "Submit to this task alone"])
    expect(page.locator("section > .notice")).to_contain_text("Scores are withheld until")
    page.goto("/")
    expect(page.locator(".tile")).to_contain_text("3 submissions a day, 1,200 in all")
    expect(page.locator(".tile")).to_contain_text("Scores are withheld until")


@pytest.mark.parametrize(
    ("spec", "task", "withheld"),
    [
        ({}, {}, []),
        (BLIND | {"endTime": PAST}, {}, []),
        (BLIND | PRIVATE | {"endTime": FUTURE}, {}, [("Scores", [], FUTURE, False)]),
        (BLIND, {}, [("Scores", [], None, False)]),
        ({"feedback": {"scores": "Never"}, "endTime": PAST}, {}, [("Scores", [], None, True)]),
        ({"feedback": {"leaderboard": "Never"}}, {}, [("Leaderboard", [], None, True)]),
        (PRIVATE | {"endTime": FUTURE}, {}, [("PrivateScores", [], FUTURE, False)]),
        ({"endTime": FUTURE}, BLIND, [("Scores", ["a"], FUTURE, False)]),
    ],
)
def test_the_api_says_what_is_withheld_and_until_when(site, spec, task, withheld):
    site.phase("main", **TASKS, **spec)
    site.phase("a", acceptsSubmissions=False, **task)
    for client in (Browser(site.url), site.participant("boss")):
        assert [tuple(each.values()) for each in client.get("/api/v1/phases/main").json()["withheld"]] == withheld
        assert ("withheld" in client.get("/phases").text) == bool(withheld)


@pytest.mark.parametrize(
    ("spec", "words", "needs_metadata"),
    [
        ({}, "no code of yours runs", False),
        ({"ingestion": PROGRAM}, "Upload your <strong>code", False),
        ({"submissionProgram": {}}, "says what to run", True),
        ({"ingestion": PROGRAM, "accepts": "Either"}, "without it, your files are scored as results", True),
    ],
)
def test_the_form_says_what_to_upload(site, spec, words, needs_metadata):
    site.phase("main", description="Send **answers**.", **TASKS)
    for name in "ab":
        site.phase(name, acceptsSubmissions=False, **spec)
    text = site.participant("red").get("/submit").text
    assert all(each in text for each in (words, "<strong>answers</strong>", ".tar.gz", ".rar"))
    assert ("<code>metadata</code>" in text) == needs_metadata


@pytest.mark.parametrize(
    ("spec", "sent", "left", "resets", "refusal"),
    [
        ({"quota": {"perDay": 1000, "total": 51}}, 3, {"Left in all": "48"}, False, None),
        ({"quota": {"perDay": 3, "total": 50}}, 0, {"Left today": "3", "Left in all": "50"}, False, None),
        ({"quota": {"perDay": 3, "total": 50}}, 1, {"Left today": "2", "Left in all": "49"}, True, None),
        (
            {"quota": {"perDay": 1, "total": 5, "extra": {"red": 3}}},
            2,
            {"Left today": "2", "Left in all": "6"},
            True,
            None,
        ),
        ({"quota": {"perDay": 1}}, 1, {"Left today": "0"}, False, "the day's 1 submission for “Finals”. Submit again"),
        ({"quota": {"perDay": 5, "total": 2}}, 2, {"Left in all": "0"}, False, "no more before it closes"),
        ({"quota": {"total": 1}}, 1, {"Left in all": "0"}, False, "your 1 submission for “Finals”."),
        ({"quota": {"perDay": 3}, "endTime": PAST}, 0, {}, False, "“Finals” closed at"),
        ({"quota": {"perDay": 3}, "startTime": FUTURE}, 0, {}, False, "“Finals” is not open yet"),
    ],
)
def test_submit_shows_what_can_really_be_sent(site, open_page, spec, sent, left, resets, refusal):
    site.phase("main", title="Finals", **spec)
    red = site.participant("red")
    for number in range(sent):
        site.scored(f"red-{number}", 1, participant="red", submittedAt=in_hours(0))
    page = open_page("red")
    page.goto("/submit?phase=main")
    assert (facts(page.locator("#left")), "resets at" in page.content()) == (left, resets)
    expect(page.get_by_role("alert")).to_contain_text([refusal] if refusal else [])
    expect(page.locator("#upload")).to_have_count(int(not refusal))
    sendable = red.get("/api/v1/phases/main").json()["quota"]["sendableToday"]
    assert sendable == int(next(iter(left.values()), 0))


def test_the_clock_alone_closes_a_phase_and_shows_what_it_withheld(site, monkeypatch):
    site.phase("main", endTime=FUTURE, **BLIND)
    before = Browser(site.url).get("/api/v1/phases/main").json()
    monkeypatch.setattr(context, "datetime", SimpleNamespace(now=lambda _: datetime.fromisoformat(FUTURE)))
    after = Browser(site.url).get("/api/v1/phases/main").json()
    assert [(view["window"], view["changesAt"], view["hasLeaderboard"]) for view in (before, after)] == [
        ("Open", FUTURE, False),
        ("Closed", None, True),
    ]


def test_a_refusal_by_the_api_has_the_title_and_a_readable_time(site):
    site.phase("main", title="Finals", endTime=PAST)
    refused = site.participant("red").post("/api/v1/phases/main/submissions?filename=a", data="1").json()
    assert refused["message"] == "“Finals” closed at 01 Jan 2020, 00:00 UTC, and takes no more submissions."


@pytest.mark.parametrize("path", ["/", "/phases", "/submit"])
def test_an_open_page_follows_a_start_and_an_end_by_the_servers_clock(site, open_page, path):
    site.participant("red")
    site.phase("main", startTime=in_hours(2.5))
    page = open_page("red")
    page.clock.install(time=datetime(2001, 1, 1, tzinfo=UTC))
    page.goto(path)
    expect(page.locator(".countdown")).to_contain_text("Opens in 2 h")
    # The end differs from the start, since a page that finds the same time ahead of it sees no change.
    for dates, badge in (({"endTime": in_hours(2.75)}, "Open"), ({"endTime": PAST}, "Closed")):
        site.phase("main", **dates)
        with page.expect_event("load"):
            page.clock.fast_forward("03:00:00")
        expect(page.locator(".phase .badge")).to_have_text(badge)
        expect(page.locator("#upload")).to_have_count(int(path == "/submit" and badge == "Open"))


def test_the_form_outlasts_the_close_while_it_uploads_and_its_refusal_is_kept(site, open_page):
    site.participant("red")
    site.phase("main", endTime=in_hours(1))
    site.phase("next", order=1)
    page, held, loads = open_page("red"), [], []
    page.clock.install()
    page.goto("/submit")
    page.route("**/uploads?*", lambda route: held.append(route))
    page.on("request", lambda request: loads.extend([request] * ("/submit?phase" in request.url)))
    page.locator("input[type=file]").set_input_files(FILE)
    with page.expect_request("**/uploads?*"):
        page.get_by_role("button", name="Submit").click()
    site.phase("main", endTime=PAST)
    page.clock.fast_forward("02:00:00")
    page.clock.run_for(10_000)
    expect(page.locator(".countdown")).to_have_text("The deadline has passed")
    assert loads == []
    held[0].continue_()
    expect(page.locator("#last-upload")).to_contain_text("Your last upload did not go through. “main” closed at")
    expect(page.locator("#upload")).to_have_count(0)
