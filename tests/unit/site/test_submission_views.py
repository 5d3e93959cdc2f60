"""Tests what a Submission says of itself, in the list, on its page and in the API."""

import ast
import html
import re
from pathlib import Path

import pytest

import podium
from podium.api.submission import State
from podium.contract.reasons import PARTICIPANTS_OWN, REFUSED_CONTENT, Reason
from podium.site import outcomes
from podium.site.wording import moment
from tests.unit.site.serving import Browser
from tests.unit.site.statuses import NOW, TOMORROW, YESTERDAY, add, rescored, run, scored

TASKS = [f"task{number}" for number in range(1, 6)]


def board(entry="Best", *columns, **fields):
    return {"entry": entry, "columns": list(columns) or [{"name": "acc"}], **fields}


def text_of(client, path):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", client.get(path).text)).split())


def view(client, name):
    """Returns the API's view, after checking that the list and the page say the same."""
    found = client.get(f"/api/v1/submissions/{name}").json()
    assert found in client.get("/api/v1/submissions").json()
    listed, page = text_of(client, "/submissions"), text_of(client, f"/submissions/{name}")
    assert [note for note in found["notes"] if note["message"] not in page or (note["label"] or "") not in listed] == []
    return found


def notes(client, name):
    return {note["kind"]: note["message"] for note in view(client, name)["notes"]}


@pytest.fixture
def red(site):
    site.phase("main", leaderboard=board())
    return site.participant("red")


@pytest.fixture
def five_tasks(site):
    for task in TASKS:
        site.phase(task, title=task.replace("task", "Dataset "), acceptsSubmissions=False)
    columns = [{"name": task, "label": "AUC", "phase": task, "score": "auc", "precision": 2} for task in TASKS]
    mean = {"name": "mean", "computed": {"function": "Mean", "of": TASKS[:2]}, "precision": 3}
    rank = {"name": "rank", "computed": {"function": "MeanRank", "of": TASKS}, "precision": 1}
    children = [{"phase": task} for task in TASKS]
    site.phase("main", scoring=None, children=children, leaderboard=board("Best", *columns, mean, rank, sortBy="rank"))
    return site.participant("red")


@pytest.mark.parametrize(
    ("entry", "chosen", "standing", "why"),
    [
        ("Best", None, {"red-2"}, "your best submission"),
        ("Last", None, {"red-3"}, "your latest scored submission"),
        ("All", None, {"red-1", "red-2", "red-3"}, "every scored submission"),
        ("Chosen", 1, {"red-1"}, "the submission that you chose"),
        ("Chosen", None, {"red-3"}, "your latest scored submission, since you chose none"),
    ],
)
def test_each_says_whether_it_stands_and_why(site, red, entry, chosen, standing, why):
    site.phase("main", leaderboard=board(entry))
    for number, score in enumerate((0.1, 0.9, 0.5), 1):
        scored(site, f"red-{number}", score, chosen=number == chosen)
    scored(site, "blue-4", 1)
    ranks = {row["submission"]: row["rank"] for row in red.get("/api/v1/phases/main/leaderboard").json()["rows"]}
    for name in ("red-1", "red-2", "red-3"):
        found = view(red, name)
        assert (found["onBoard"], found["rank"]) == (name in standing, ranks.get(name))
        assert found["notes"][0]["message"].endswith(f"which takes {why}.")


def test_the_list_states_the_rule_of_choosing_and_a_choice_can_be_cleared(site, red):
    site.phase("main", leaderboard=board("Chosen"))
    scored(site, "red-1", 1), scored(site, "red-2", 2)
    browser = Browser(site.url)
    assert "You have chosen no submission, so your latest" in browser.send_form("/sign-in", token="red").text
    assert "Your chosen submission counts" in browser.send_form("/submissions/red-1/choose?from_list=true").text
    assert "You have chosen no" in browser.send_form("/submissions/red-1/unchoose?from_list=true").text
    assert view(red, "red-2")["onBoard"]


def test_what_the_organiser_did_is_marked(site, red):
    site.phase("first", title="Warm-up")
    site.phase("main", leaderboard=board("Chosen"))
    scored(site, "red-1", 1, chosen=True, excluded={"reason": "Used <test> labels"})
    scored(site, "red-2", 2, rescored("True"))
    scored(site, "red-3", 3, rescored("False"))
    scored(site, "red-4", 4, phase="first")
    scored(site, "red-5", 4, migratedFrom="red-4")
    scored(site, "red-6", 6, test=True)
    scored(site, "red-0", 0, rescore=1)
    assert notes(red, "red-1") == {"Excluded": "The organiser took it off the leaderboard: Used <test> labels"}
    assert "Chosen" not in text_of(red, "/submissions")
    assert moment(NOW) in notes(red, "red-2")["Rescored"]
    assert notes(red, "red-3")["RescoreFailed"].endswith("Its earlier scores count.")
    assert "Warm-up" in notes(red, "red-5")["Migrated"]
    assert "Rescoring" in notes(red, "red-0") and view(red, "red-0")["busy"]
    assert list(notes(site.participant("boss"), "red-6")) == ["Trial"]
    assert "Carried over" in red.get("/leaderboard/main").text


@pytest.mark.parametrize(
    ("last", "count_failed", "costs"),
    [
        (run(scores={"acc": 1}), False, True),
        (run(reason="IngestionFailed"), False, False),
        (run(reason="IngestionFailed"), True, True),
        (run(reason="Disrupted"), True, False),
    ],
)
def test_it_says_whether_it_cost_quota(site, red, last, count_failed, costs):
    site.phase("main", quota={"total": 5, "countFailed": count_failed})
    add(site, "red-1", last)
    assert (view(red, "red-1")["costsQuota"], "CostsQuota" in notes(red, "red-1")) == (costs, costs)
    assert red.get("/api/v1/phases/main").json()["quota"]["total"] == 5 - costs


@pytest.mark.parametrize(
    ("when", "end", "words"),
    [
        ("AfterEnd", TOMORROW, f"until {moment(TOMORROW)}"),
        ("AfterEnd", None, "for good"),
        ("Never", TOMORROW, "for good"),
    ],
)
def test_withheld_scores_say_when_they_come(site, red, when, end, words):
    site.phase("main", leaderboard=board(), feedback={"scores": when}, endTime=end)
    scored(site, "red-1", 0.7319)
    found, boss = view(red, "red-1"), site.participant("boss")
    assert (found["results"], found["onBoard"], bool(found["scoresWithheldUntil"])) == ([], None, "until" in words)
    assert f"Scores are withheld {words}." in text_of(red, "/submissions")
    assert f"This leaderboard is withheld {words}." in text_of(red, "/leaderboard/main")
    assert f"withheld from participants {words}. You see them as an admin." in notes(boss, "red-1")["ScoresWithheld"]
    assert f"withheld from participants {words}" in text_of(boss, "/leaderboard/main")


def test_nothing_is_withheld_after_the_end(site, red):
    site.phase("main", leaderboard=board(), feedback={"scores": "AfterEnd"}, endTime=YESTERDAY)
    scored(site, "red-1", 0.5)
    assert list(notes(red, "red-1")) == ["OnBoard"]


def test_the_list_leads_with_the_boards_columns(site, red):
    site.phase(
        "main", leaderboard=board("Best", {"name": "b"}, {"name": "z", "label": "Z", "precision": 1}, sortBy="z")
    )
    add(site, "red-1", run(scores={"a": 1234567.5, "b": 2, "c": 3, "z": 1234567.54}))
    assert "Z 1234567.5 b 2.0000 a 1234567.5" in text_of(red, "/submissions")


def test_a_parent_with_no_scorer_shows_its_computed_columns(site, five_tasks):
    for name, auc in (("red-1", 0.5), ("blue-2", 0.75)):
        add(site, name, *(run(task, scores={"auc": auc}) for task in TASKS), status={"scores": None})
    assert "rank 2.0 Dataset 1: AUC 0.50 Dataset 2: AUC 0.50" in text_of(five_tasks, "/submissions")
    assert {each["column"]: each["value"] for each in view(five_tasks, "red-1")["results"]}["mean"] == 0.5


def test_failed_tasks_are_counted_and_named(site, five_tasks):
    crashed = [run(task, "IngestionFailed", "It crashed.") for task in TASKS[:2]]
    add(site, "red-1", *crashed, *(run(task, scores={"auc": 1}) for task in TASKS[2:]), status={"scores": None})
    bad_zip = [run(task, "BadArchive", "The archive is damaged.") for task in TASKS]
    add(site, "red-2", *bad_zip, status={"reason": "ChildFailed"})
    running = [run(task, "Running", state="Running") for task in TASKS[1:]]
    add(site, "red-3", run(TASKS[0], scores={"auc": 1}), *running, status={"progress": "1/6"})
    listed = text_of(five_tasks, "/submissions")
    for words in ("Partly scored", "2 of 5 tasks failed: code crashed", "Bad archive", "1 of 5 tasks done"):
        assert words in listed
    assert not re.search("Succeeded|ChildFailed|1/6", listed)
    assert view(five_tasks, "red-1")["message"].startswith("Scored without Dataset 1 (code crashed), Dataset 2 (code")
    assert view(five_tasks, "red-2")["message"] == "It failed on every task. The archive is damaged."


def test_a_cancelled_submission_shows_no_score(site, five_tasks):
    cancelled = [run(task, "Cancelled", state="Cancelled") for task in TASKS[1:]]
    add(site, "red-1", run(TASKS[0], scores={"auc": 0.7319}), *cancelled)
    assert "0.73" not in five_tasks.get("/api/v1/submissions").text + five_tasks.get("/submissions/red-1").text


@pytest.mark.parametrize(
    ("reason", "message", "shown"),
    [
        (
            "TimeLimitExceeded",
            "Ingestion ran over 5 s. Make it faster, or ask the organiser to raise timeLimitSeconds.",
            "Ingestion ran over 5 s. Make it faster.",
        ),
        ("OutOfDisk", "Write less, or ask the organiser to raise pod.scratchSize. More.", "Write less. More."),
        ("TooLarge", "It is over this Phase's limit.\nmy Phase", "It is over this phase's limit.\nmy Phase"),
        ("Unschedulable", "The organiser should raise pod.startTimeoutSeconds.", outcomes._NOT_YOURS),
        ("InvalidSubmission", "It has no Submission column.", "It has no Submission column."),
    ],
)
def test_a_participant_reads_their_own_remedy_and_an_admin_the_organisers(site, red, reason, message, shown):
    add(site, "red-1", run(reason=reason, message=message))
    assert view(red, "red-1")["message"] == shown
    assert view(site.participant("boss"), "red-1")["message"] == message


def test_a_late_submission_reads_the_phases_title_and_a_time(site, red):
    site.phase("main", title="Final round", endTime=YESTERDAY)
    add(site, "red-1", status={"state": "Rejected", "reason": "PhaseClosed", "message": "Phase main closed."})
    assert f"\u201cFinal round\u201d closed at {moment(YESTERDAY)}" in view(red, "red-1")["message"]


def test_each_of_a_participants_own_failures_has_a_label():
    assert (PARTICIPANTS_OWN | REFUSED_CONTENT) - outcomes.LABELS.keys() == set()


def test_no_advice_to_ask_the_organiser_reaches_a_participant_with_a_fields_name():
    sources = (ast.parse(path.read_text("utf-8")) for path in Path(podium.__file__).parent.rglob("*.py"))
    texts = [node.value for tree in sources for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    advice = [
        text for text in texts if isinstance(text, str) and ", or ask the organiser to " in text.partition("\n")[0]
    ]
    shown = [outcomes.reworded(State.FAILED, Reason.OUT_OF_DISK, text) for text in advice]
    assert len(advice) > 3
    assert [text for text in shown if re.search(r"\b[a-z]+[A-Z]|\bspec\.", text)] == []


def test_a_parents_hidden_score_is_hidden_in_a_submission_to_its_child_too(site, red):
    columns = [{"name": "acc", "phase": "a"}, {"name": "secret", "phase": "a", "hidden": True}]
    site.phase("main", children=[{"phase": "a"}], leaderboard=board("Best", *columns))
    site.phase("a")
    add(site, "red-1", run("a", scores={"acc": 1, "secret": 2}), phase="a")
    assert view(red, "red-1")["scores"] == {"acc": 1}
