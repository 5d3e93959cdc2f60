"""Checks that two replicas behave as one site although a watch lags, and which address the rate limits count."""

import asyncio
import http.client
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from fastapi import Request

from podium.api.participant import token_hash
from podium.kube.api import ApiError
from podium.kube.resources import SUBMISSIONS
from podium.site.addresses import client_address
from podium.site.cache import SiteCache
from podium.site.time_budget import TimeBudget
from podium.site.token_lookup import TokenLookup
from tests.unit import builders
from tests.unit.site.serving import Browser, serving


def upload(client, phase="main", key=None):
    return client.post(f"/api/v1/phases/{phase}/submissions?filename=a", data="1", headers={"Idempotency-Key": key})


def test_a_new_token_works_at_once_on_the_other_replica_at_no_penalty(site, other):
    site.competition(registration="Open")
    for number in range(25):  # more than the limit on wrong tokens
        name = f"a,b=c\\ {number}"
        token = Browser(site.url).post("/api/v1/participants", json={"name": name}).json()["token"]
        assert other.client(token).get("/api/v1/me").json()["name"] == name
    assert upload(other.client(token)).status_code == 201
    assert other.client("wrong").get("/api/v1/me").status_code == 401

    browser = Browser(site.url)
    assert browser.send_form("/register", name="Team Red").ok
    browser.url = other.url
    assert browser.get("/account").ok


def test_unknown_tokens_share_lists_that_are_spaced_out(api, waits):
    async def guess():
        lookup = TokenLookup(SiteCache(api, "contest", "digits"), pause=5)
        for wave in ("a", "b", "a"):
            await asyncio.gather(*(lookup.settle(token_hash(f"{wave}{number}")) for number in range(500)))

    asyncio.run(guess())
    assert api.reads == ["Participant"] * 2
    (pause,) = (wait for wait in waits if wait > 1)
    assert pause <= 10


def test_a_rush_of_new_tokens_that_the_watch_brings_causes_no_list(site, api):
    async def rush():
        lookup = TokenLookup(site.cache)
        asking = asyncio.gather(*(lookup.settle(token_hash(f"p{number}")) for number in range(500)))
        await asyncio.sleep(0)
        for number in range(500):
            site.participant(f"p{number}")
        await asking

    asyncio.run(rush())
    assert api.reads == []


@pytest.fixture
def waits(monkeypatch):
    delays, sleep = [], asyncio.sleep

    async def record(delay):
        delays.extend([delay] * (delay > 0))
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", record)
    return delays


def test_without_the_api_server_a_token_is_not_called_wrong(site, other, api, monkeypatch):
    site.participant("red")
    browser = Browser(site.url)
    assert browser.send_form("/sign-in", token="red").ok
    browser.url = other.url

    async def fail():
        raise ApiError(0, "Unreachable", "Down.")

    with monkeypatch.context() as patch:
        patch.setattr(other.cache, "refresh_participants", fail)
        assert (other.client("red").get("/api/v1/me").status_code, browser.get("/").status_code) == (503, 200)
    assert other.client("red").get("/api/v1/me").ok


@pytest.mark.parametrize("path", ["/api/v1/submissions/{}", "/api/v1/submissions/{}/logs", "/submissions/{}"])
def test_a_new_submission_is_found_on_the_other_replica(site, other, path):
    name = upload(site.participant("red")).json()["name"]
    assert other.client("red").get(path.format(name)).ok
    assert other.participant("blue").get(path.format(name)).status_code == 404


def test_pages_cost_no_reads_and_missing_submissions_a_bounded_number(site, api):
    red = site.participant("red")
    name = upload(red).json()["name"]
    api.reads.clear()
    assert all(red.get(path).ok for path in ("/", "/submit", "/submissions", f"/submissions/{name}", "/leaderboard"))
    assert api.reads == []
    site.state.live_reads = type(site.state.live_reads)("reads", 5, 3600)
    assert {red.get(f"/api/v1/submissions/s-{number}").status_code for number in range(20)} == {404}
    assert len(api.reads) <= 5


def test_slow_searches_are_left_out_until_their_budget_is_back(site, api, monkeypatch):
    now, select = [0], api.select

    async def slow(*arguments, **options):
        now[0] += 1
        return await select(*arguments, **options)

    monkeypatch.setattr(api, "select", slow)
    site.state.searches = TimeBudget(share=0.05, burst_seconds=2, clock=lambda: now[0])
    for start in (0, 100):
        now[0] = start
        api.reads.clear()
        assert {upload(site.participant(f"p{number}")).status_code for number in range(10)} == {201}
        assert api.reads.count("Submission") == 3


def test_keys_quotas_and_terms_hold_across_replicas(site, other):
    for replica in (site, other):
        replica.competition(terms="Be fair.")
        replica.phase("once", quota={"total": 1})
    other.participant("red")
    assert site.client("red").post("/api/v1/me/accept-terms").ok
    first = upload(other.client("red"), "once", "a")
    assert upload(site.client("red"), "once", "b").json()["reason"] == "QuotaExceeded"
    repeat = upload(site.client("red"), "once", "a")
    assert (first.status_code, repeat.status_code, repeat.json()["name"]) == (201, 200, first.json()["name"])


def test_one_key_sent_to_both_replicas_at_once_makes_one_submission(site, other, api):
    clients = [site.participant("red"), other.client("red")]
    with ThreadPoolExecutor() as pool:
        statuses = sorted(pool.map(lambda client: upload(client, key="a").status_code, clients))
    assert (statuses, sum(kind == "Submission" for kind, _ in api.objects)) == ([200, 201], 1)


def test_a_choice_clears_one_made_on_the_other_replica_and_shows_on_both(site, other):
    red = site.participant("red")
    for replica in (site, other):
        for number in (1, 2):
            replica.scored(f"red-{number}", number, participant="red")
    for name, writer, reader in (("red-1", site, other), ("red-2", site, other), ("red-1", other, site)):
        red.url = writer.url
        assert red.post(f"/api/v1/submissions/{name}/choose").ok
        red.url = reader.url
        assert [row["submission"] for row in red.get("/api/v1/phases/main/leaderboard").json()["rows"]] == [name]
    assert other.client("red").post("/api/v1/submissions/red-2/choose").ok  # these clients keep no cookies
    assert site.client("red").post("/api/v1/submissions/red-1/choose").ok
    assert [view["name"] for view in site.client("red").get("/api/v1/submissions").json() if view["chosen"]] == [
        "red-1"
    ]


def test_a_link_to_a_new_runs_log_works_on_the_other_replica(site, other, tmp_path):
    red = site.participant("red")
    other.participant("red")
    submission = builders.submission("red-1", participant="red").json_dict()
    other.add(SUBMISSIONS, submission)
    run = {"phase": "main", "state": "Running", "reason": "Running", "results": "results/uid/pod"}
    site.add(SUBMISSIONS, submission | {"status": {"state": "Running", "competition": "digits", "runs": [run]}})
    (tmp_path / "results/uid/pod/logs").mkdir(parents=True)
    (tmp_path / "results/uid/pod/logs/scoring.stdout").write_text("epoch 1")
    assert Browser(other.url).get(red.get("/api/v1/submissions/red-1/logs").json()[0]["url"]).text == "epoch 1"


def test_a_stopping_replica_answers_on_a_kept_connection_and_then_closes_it(api, tmp_path):
    with (
        serving(api, tmp_path, timeout_lame_duck=2) as site,
        closing(http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=60)) as connection,
    ):
        while True:
            connection.request("POST", "/api/v1/me/accept-terms")
            response = connection.getresponse()
            assert response.status == 401 and response.read()
            site.server.should_exit = True
            if response.will_close:
                break


INGRESS = {"ingress": {"host": "digits.example"}}


@pytest.mark.parametrize(
    ("options", "headers", "address"),
    [
        ({}, ["192.0.2.1"], "peer"),
        (INGRESS, ["forged, 192.0.2.1"], "192.0.2.1"),
        (INGRESS, [], "peer"),
        (INGRESS | {"trustedHops": 0}, ["192.0.2.1"], "peer"),
        ({"trustedHops": 1}, ["forged", "192.0.2.1"], "192.0.2.1"),
        ({"trustedHops": 2}, ["forged,192.0.2.1,198.51.100.1"], "192.0.2.1"),
        ({"trustedHops": 2}, ["forged", "192.0.2.1, 198.51.100.1"], "192.0.2.1"),
        ({"trustedHops": 2}, ["forged"], "peer"),
        ({"trustedHops": 2}, [",forged"], "peer"),
        ({"trustedHops": 1}, ["192.0.2.1:50123"], "192.0.2.1"),
        ({"trustedHops": 1}, ["[2001:db8::1]:50123"], "2001:db8::1"),
        ({"trustedHops": 1}, ["2001:db8::1"], "2001:db8::1"),
    ],
)
def test_the_clients_address(options, headers, address):
    scope = {
        "type": "http",
        "client": ("peer", 1),
        "headers": [(b"x-forwarded-for", line.encode()) for line in headers],
    }
    assert client_address(Request(scope), builders.competition(site=options)) == address
