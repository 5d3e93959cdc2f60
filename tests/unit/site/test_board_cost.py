"""Tests that boards are shared, and computed only when they must be. It counts work, and times nothing."""

import asyncio
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from podium.kube.resources import PHASES
from podium.site import board_store, shared_board
from podium.site.turns import Turns
from tests.unit import builders
from tests.unit.site.statuses import add, run, scored


@pytest.fixture
def computed(site, monkeypatch):
    """The Phases whose boards have been computed."""
    phases, compute = [], shared_board.compute

    def counting(inputs):
        phases.append(inputs.rules.phase)
        return compute(inputs)

    monkeypatch.setattr(shared_board, "compute", counting)
    site.phase("main"), site.phase("other")
    return phases


def rows(client, phase="main"):
    listed = client.get(f"/api/v1/phases/{phase}/leaderboard").json()["rows"]
    return [row["submission"] for row in listed]


def test_all_viewers_of_an_anonymous_board_share_one(site, computed):
    site.competition(site={"anonymous": True})
    scored(site, "red-1", 2), scored(site, "blue-2", 1)
    seen = [rows(site.participant(name)) for name in ("red", "blue", "green")]
    assert (seen, computed) == ([["red-1", ""], ["", "blue-2"], ["", ""]], ["main"])


def test_only_a_result_in_its_own_phase_computes_a_board_again(site, computed):
    red = site.participant("red")
    rows(red), rows(red, "other")
    add(site, "red-1", run(reason="Running", state="Running"))
    site.add(PHASES, builders.phase("main").json_dict() | {"status": {"entries": 7}})
    site.participant("newcomer")
    scored(site, "red-2", 1, phase="other")
    assert (rows(red), rows(red, "other"), computed) == ([], ["red-2"], ["main", "other", "other"])


def test_the_site_answers_while_a_board_is_computed_and_no_later_request_gets_that_one(site, monkeypatch):
    began, go_on, compute = threading.Event(), threading.Event(), shared_board.compute

    def slow(inputs):
        began.set()
        assert go_on.wait(60)
        return compute(inputs)

    monkeypatch.setattr(shared_board, "compute", slow)
    site.phase("main")
    site.participant("red")
    with ThreadPoolExecutor() as pool:
        earlier = pool.submit(rows, site.client("red"))
        assert began.wait(60) and site.client("red").get("/api/v1/me").ok
        scored(site, "red-1", 1)
        later = pool.submit(rows, site.client("red"))
        go_on.set()
        assert (earlier.result(), later.result()) == ([], ["red-1"])


def test_the_least_used_boards_are_dropped(site, computed, monkeypatch):
    monkeypatch.setattr(board_store, "_MAX_CELLS", 50)  # two empty boards
    site.cache.boards = board_store.BoardStore(site.cache.turns)
    site.phase("third")
    red = site.participant("red")
    for phase in ("main", "other", "main", "third", "main", "other"):
        rows(red, phase)
    assert computed == ["main", "other", "third", "other"]


def test_other_work_gets_a_round_between_any_two_watchers():
    async def watch(turns, number):
        await turns.wait()
        steps.append(number)

    async def upload():
        for _ in range(500):
            steps.append("upload")
            await asyncio.sleep(0)

    async def rush():
        turns = Turns()
        await asyncio.gather(upload(), *(watch(turns, number) for number in range(200)))

    steps = []
    asyncio.run(rush())
    assert [step for step in steps if step != "upload"] == list(range(200))
    assert all("upload" in pair for pair in itertools.pairwise(steps))
