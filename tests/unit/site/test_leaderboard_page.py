"""Tests the leaderboard's page: sorting, search, paging, its tabs and its plot, partly in Chromium."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.unit.site.statuses import TOMORROW, YESTERDAY, add, run, scored

LONG = "The Consortium for Very Large Scale Medical Image Analysis, group "
PHONE = {"viewport": {"width": 390, "height": 800}}
COLUMNS = [{"name": "acc"}, {"name": "time", "order": "Ascending"}, *({"name": f"c{n}"} for n in range(8))]


@pytest.fixture
def red(site):
    """Rank 250 of 300. The better the rank, the worse the time, and rank 1 has none."""
    site.phase("main", leaderboard={"columns": COLUMNS})
    for rank in range(1, 301):
        name = {250: "red", 2: f"{LONG}A", 3: f"{LONG}B", 7: "Équipe Zoé"}.get(rank, f"team {rank}")
        add(
            site, f"s-{rank}", run(scores={"acc": -rank} | ({"time": 300 - rank} if rank > 1 else {})), participant=name
        )
    return site.participant("red")


def ranks(client, **query):
    body = client.get("/leaderboard/main", params=query).text.rpartition("<tbody>")[2]
    return [int(rank) for rank in re.findall(r'<td class="rank">(\d+)', body)]


def test_it_sorts_searches_and_pages_by_keyboard_and_without_scripts(red, open_page):
    page = open_page("red", java_script_enabled=False, **PHONE)
    page.goto("/leaderboard/main")
    first, mine = page.locator("tbody:last-child .rank").first, page.locator("tr.mine .rank")
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("1\N{EN DASH}100 of 300 rows")
    expect(mine).to_have_text("250")
    for expected, direction in (("300", "ascending"), ("2", "descending")):
        page.get_by_role("link", name=re.compile("^time")).press("Enter")
        expect(first).to_have_text(expected)
        expect(page.locator("th[aria-sort]")).to_have_attribute("aria-sort", direction)
    page.get_by_role("link", name="Page 2").press("Enter")
    expect(first).to_have_text("102")
    page.get_by_role("searchbox").fill(" ÉQUIPE  z")
    page.keyboard.press("Enter")
    expect(page.locator("tbody .rank")).to_have_text(["250", "7"])


def test_ranks_names_and_headings_stay_in_view_on_a_phone(red, open_page):
    page = open_page("red", **PHONE)
    page.goto("/leaderboard/main")
    names = page.locator("tbody .name", has_text="Consortium")
    assert names.evaluate_all("all => all.map(name => name.scrollWidth <= name.clientWidth)") == [True, True]
    page.locator("#board").evaluate("board => { board.scrollIntoView(); board.scrollTo(9999, 99999); }")
    for selector in ("thead .name", "thead th:last-child", "tbody:last-child tr:last-child :is(.rank, .name)"):
        for cell in page.locator(selector).all():
            expect(cell).to_be_in_viewport(ratio=0.95)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ({"page": "0"}, 1, 100),
        ({"page": "two"}, 1, 100),
        ({"page": "99"}, 201, 300),
        ({"sort": "score:gone"}, 1, 100),
        ({"sort": "rank", "reverse": "true"}, 300, 201),
        ({"sort": "score:time", "page": "3"}, 100, 1),
        ({"sort": "score:time", "reverse": "true", "page": "3"}, 202, 1),
        ({"sort": "submitted"}, 300, 201),
        ({"q": "group b"}, 3, 3),
    ],
)
def test_any_query_gives_rows(red, query, first, last):
    listed = ranks(red, **query)
    assert (listed[0], listed[-1]) == (first, last)


def test_an_anonymous_board_neither_finds_nor_sorts_by_real_names(site, red):
    site.competition(site={"anonymous": True})
    assert (ranks(red, q="team"), ranks(red, q="red")) == ([], [250])
    text = red.get("/leaderboard/main", params={"sort": "participant"}).text
    aliases = re.findall(r"Participant (\w{6})", text)
    assert (aliases, "Consortium" in text) == (sorted(aliases), False)
    for path in ("leaderboard", "leaderboard.csv"):
        assert re.findall(r'"(red|team \d+|s-\d+)"', red.get(f"/api/v1/phases/main/{path}").text) == ["red", "s-250"]


def test_the_csv_has_times_and_distinct_headings(site):
    site.phase("main", leaderboard={"columns": [{"name": "Rank"}, {"name": "submitted_at"}]})
    add(site, "red-0", run(scores={"Rank": 5, "submitted_at": 6}))
    headings, row = csv.reader(site.participant("red").get("/api/v1/phases/main/leaderboard.csv").text.splitlines())
    assert headings == ["rank", "participant", "submission", "Rank (score)", "submitted_at", "submitted_at (board)"]
    assert row[-1] == YESTERDAY.strftime("%Y-%m-%dT%H:%M:%SZ")


def test_tasks_are_grouped_under_their_phase_and_the_plot_names_its_task(site):
    for task in "ba":
        site.phase(task, title=f"Task {task}", acceptsSubmissions=False)
    columns = [{"name": task, "label": "AUC", "phase": task, "score": "auc"} for task in "ab"]
    site.phase("main", children=[{"phase": "b"}, {"phase": "a"}], leaderboard={"columns": columns, "sortBy": "b"})
    site.phase("final", title="Final")
    add(site, "red-1", *(run(task, scores={"auc": 1}) for task in ("a", "b", "main")))
    red = site.participant("red")
    for name in ("main", "a"):
        menus = re.findall(r'<nav class="pills.*?</nav>', red.get(f"/leaderboard/{name}").text, re.DOTALL)
        labels = [re.findall(">([^<>]+)</a>", menu) for menu in menus[:2]]
        assert labels == [["Final", "main"], ["All tasks", "Task b", "Task a"]]
    assert "Best over time: Task b: AUC" in red.get("/leaderboard/main").text


def test_a_task_of_two_phases_stays_under_the_one_it_was_opened_from(site, open_page):
    site.phase("a", acceptsSubmissions=False, leaderboard={"columns": [{"name": "auc"}]})
    for parent in ("final", "main"):
        site.phase(parent, children=[{"phase": "a"}])
    add(site, "red-1", *(run(task, scores={"auc": 1}) for task in ("a", "main")))
    page = open_page()
    page.goto("/leaderboard/a?of=main&q=red")
    for link in ("Participant", "Show all"):
        with page.expect_navigation():
            page.get_by_role("link", name=link).click()
        expect(page.get_by_role("navigation", name="Tasks of main")).to_be_visible()


def test_a_hidden_order_is_explained_and_not_plotted(site):
    site.phase("main", leaderboard={"columns": [{"name": "secret", "hidden": True}, {"name": "acc"}]})
    scored(site, "red-1", 1)
    text = site.participant("red").get("/leaderboard/main").text
    assert ("the organiser does not show decides the order" in text, "over time" in text) == (True, False)


def test_the_history_keeps_what_stood_before(site):
    def history():
        return [record["score"] for record in red.get("/api/v1/phases/main/leaderboard").json()["progress"]]

    site.phase("main", leaderboard={"entry": "Chosen", "columns": [{"name": "acc"}]})
    red = site.participant("red")
    scored(site, "red-1", 9), scored(site, "blue-2", 5), scored(site, "red-3", 1)
    assert history() == [9, 5]
    assert red.post("/api/v1/submissions/red-1/choose").ok and red.post("/api/v1/submissions/red-3/choose").ok
    assert history() == [9, 5, 9, 5]


@pytest.mark.parametrize(("end", "name", "shown"), [(YESTERDAY, "red", []), (TOMORROW, "boss", [9, 1])])
def test_a_history_reveals_no_score_that_the_board_never_showed(site, end, name, shown):
    board = {"entry": "Last", "columns": [{"name": "acc"}]}
    site.phase("main", leaderboard=board, feedback={"scores": "AfterEnd"}, endTime=end)
    scored(site, "blue-1", 9), scored(site, "blue-2", 1)
    progress = site.participant(name).get("/api/v1/phases/main/leaderboard").json()["progress"]
    assert [record["score"] for record in progress] == shown


@pytest.mark.parametrize(
    ("scores", "labels"),
    [((184532.12, 512000), ["512000.0000", "184532.1200"]), ((0.999951, 0.999962), ["0.99996", "0.99995"])],
)
def test_the_plots_labels_are_whole_and_distinct_on_a_phone(site, open_page, scores, labels):
    site.phase("main", leaderboard={"columns": [{"name": "acc"}]})
    scored(site, "red-1", scores[0]), scored(site, "red-2", scores[1])
    page = open_page(**PHONE)
    page.goto("/leaderboard/main")
    expect(page.locator(".levels span")).to_have_text(labels)
    levels, drawing = (page.locator(f".plot {part}").bounding_box() for part in (".levels", "svg"))
    assert 0 < levels["x"] < levels["x"] + levels["width"] < drawing["x"] < drawing["x"] + drawing["width"] < 390
