"""Checks that an upload has the time of its last byte, whatever the site or the API server does meanwhile."""

import asyncio
import http.client
import json
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import TypeAdapter

from podium.api.common import stamp
from podium.contract import site_routes
from podium.controller.sites import Sites
from podium.kube.api import ApiError
from podium.site import cache, context, receiving, upload_checks, uploading
from podium.site.routes import for_operator
from podium.store import partial_uploads, uploads
from podium.store.partial_uploads import PartialUpload
from tests.unit.site.serving import serving
from tests.unit.site.test_uploading import CONTENT, begun, send, stored

END = datetime(2027, 1, 1, tzinfo=UTC)
WHOLE = "/api/v1/phases/main/submissions?filename=model.bin"


class Clock:
    """Holds the site's time, in seconds from the deadline."""

    seconds = -7

    def time(self):
        return END + timedelta(seconds=self.seconds)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return clock.time()

    for module in (context, receiving, for_operator):
        monkeypatch.setattr(module, "datetime", Stopped)
    return clock


@pytest.fixture
def red(site, clock):
    site.phase("main", endTime=stamp(END))
    return site.participant("red")


def times(api):
    """Returns each Submission's time, in seconds from the deadline."""
    stamps = [raw["spec"]["submittedAt"] for (kind, _), raw in api.objects.items() if kind == "Submission"]
    return [(datetime.fromisoformat(each) - END).total_seconds() for each in stamps]


def in_parts(client):
    upload = begun(client)
    assert send(client, upload).ok
    return client.post(f"{upload}/submit")


def whole(client):
    return client.post(WHOLE, data=CONTENT)


def taking(seconds, clock, work):
    def slowly(*arguments, **options):
        clock.seconds += seconds
        return work(*arguments, **options)

    return slowly


def opened(site):
    """Returns a connection that has sent half of a file."""
    connection = http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=60)
    connection.request("POST", WHOLE, CONTENT[:5], {"Authorization": "Bearer red", "Content-Length": "10"})
    return closing(connection)


@pytest.fixture
def reading(monkeypatch):
    """An event that is set once the site has read a chunk of a whole file."""
    event, save = threading.Event(), uploads.save

    def noted(chunks):
        for chunk in chunks:
            event.set()
            yield chunk

    monkeypatch.setattr(uploads, "save", lambda chunks, *rest: save(noted(chunks), *rest))
    return event


@pytest.mark.parametrize("upload", [whole, in_parts])
def test_slow_storing_and_a_busy_api_server_make_nothing_late_or_lost(red, api, clock, monkeypatch, upload):
    errors, create = [ApiError(429, "TooManyRequests", ""), ApiError(0, "", "No answer.")], api.create

    async def busy(*arguments):
        if errors:
            raise errors.pop()
        return await create(*arguments)

    async def never(*_, **__):
        await asyncio.Event().wait()

    monkeypatch.setattr(uploads, "publish", taking(50, clock, uploads.publish))
    monkeypatch.setattr(api, "create", taking(30, clock, busy))
    monkeypatch.setattr(api, "get", never)
    monkeypatch.setattr(cache, "CREATE_PAUSES", (0, 0))
    monkeypatch.setattr(upload_checks, "CATCH_UP_SECONDS", 0.01)
    assert (upload(red).status_code, times(api), clock.seconds) == (201, [-7], 133)


def test_the_time_that_the_site_takes_before_it_reads_does_not_count(red, api, clock, monkeypatch):
    upload = begun(red)
    monkeypatch.setattr(context, "authenticate", taking(20, clock, context.authenticate))
    assert send(red, upload).ok and red.post(f"{upload}/submit").ok
    clock.seconds = -3
    assert whole(red).ok
    assert times(api) == [-7, -3]


@pytest.mark.parametrize(("last_byte", "status", "expected"), [(-1, 201, [-1]), (0, 403, [])])
def test_a_file_that_was_begun_in_time_is_judged_by_its_end(
    site, red, api, clock, reading, tmp_path, last_byte, status, expected
):
    with opened(site) as connection:
        assert reading.wait(60)
        clock.seconds = last_byte
        connection.send(CONTENT[5:])
        assert (connection.getresponse().status, times(api)) == (status, expected)
    assert len(list(tmp_path.rglob("original"))) == len(expected)


@pytest.mark.parametrize(
    ("last_part", "asked", "expected"), [(-1, 59, [-1]), (-1, 60, []), (1, 1, []), (-500, -100, [-100])]
)
def test_a_finished_upload_cannot_be_left_lying_over_the_deadline(red, api, clock, last_part, asked, expected):
    clock.seconds = -600
    upload = begun(red)
    assert send(red, upload, 0, CONTENT[:9]).ok
    clock.seconds = last_part
    assert send(red, upload, 9, CONTENT[9:]).ok
    clock.seconds = asked
    assert (red.post(f"{upload}/submit").status_code, times(api)) == (201 if expected else 403, expected)


def test_a_part_that_is_sent_again_changes_neither_the_file_nor_its_time(red, api, clock, tmp_path):
    upload = begun(red)
    assert send(red, upload).ok
    clock.seconds = 5
    assert send(red, upload, 0, CONTENT[::-1]).ok and red.post(f"{upload}/submit").ok
    assert (times(api), stored(api, tmp_path)) == ([-7], [CONTENT])


def test_another_replica_stores_it_later_with_the_same_time(red, other, api, clock, monkeypatch):
    async def down(*_):
        raise ApiError(503, "", "It is down.")

    other.phase("main", endTime=stamp(END))
    upload = begun(red)
    assert send(red, upload).ok
    with monkeypatch.context() as patch:
        patch.setattr(api, "create", down)
        patch.setattr(cache, "CREATE_PAUSES", ())
        assert red.post(f"{upload}/submit").status_code == 503
    clock.seconds = 10 * uploading.GRACE.total_seconds()
    assert (other.client("red").post(f"{upload}/submit").status_code, times(api)) == (201, [-7])


def test_the_quota_is_that_of_the_day_of_the_last_byte(site, red, api, clock, monkeypatch):
    site.phase("main", quota={"perDay": 1})
    monkeypatch.setattr(PartialUpload, "store", taking(50, clock, PartialUpload.store))
    assert [upload(red).status_code for upload in (in_parts, whole, whole)] == [201, 201, 429]
    assert times(api) == [-7, 43]


def test_the_operator_learns_of_an_upload_until_it_is_a_submission_or_too_late_to_be_one(api, tmp_path, clock):
    def arriving():
        answer = TypeAdapter(dict[str, datetime])
        return asyncio.run(Sites(site.url).ask(site.cache.competition, site_routes.ARRIVING, answer))

    with serving(api, tmp_path) as site:
        upload, in_time = begun(red := site.participant("red")), {"main": clock.time()}
        assert send(red, upload, 0, CONTENT[:9]).ok and arriving() == {}
        assert send(red, upload).ok and arriving() == in_time
        clock.seconds = 100
        assert arriving() == {}
        (stored_upload,) = partial_uploads.unfinished(tmp_path)
        stored_upload.claim()
        assert arriving() == in_time
        stored_upload.release()
        assert red.post(f"{upload}/submit").ok and arriving() == {}
    assert arriving() is None


def test_a_site_that_stops_during_an_upload_says_so_in_json(api, tmp_path, reading):
    with serving(api, tmp_path, timeout_graceful_shutdown=0.1) as site:
        site.participant("red")
        with opened(site) as connection:
            assert reading.wait(60)
            site.server.should_exit = True
            response = connection.getresponse()
            assert (response.status, json.load(response)["reason"]) == (503, "Restarting")
    assert stored(api, tmp_path) == []
