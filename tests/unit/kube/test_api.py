"""Checks the requests that Api sends, and what it makes of the answers."""

import asyncio
import json

import pytest
from aiohttp import web

from podium.kube.api import MAX_RETRIES, ApiError
from podium.kube.execute import Exit, execute
from podium.kube.resources import CONFIG_MAPS
from tests.unit.kube.servers import OBJECT, read, refusal, with_api

pytestmark = pytest.mark.usefixtures("kubeconfig")

PATH = "/api/v1/namespaces/contest/configmaps"
WITH_KIND = {"apiVersion": "v1", "kind": "ConfigMap", **OBJECT}
EMPTY_LIST = {"metadata": {"resourceVersion": "1"}, "items": None}


async def collect(iterator):
    return [item async for item in iterator]


def at_version(version):
    return {"metadata": OBJECT["metadata"] | {"resourceVersion": str(version)}}


def stream(*events):
    return web.Response(text="".join(json.dumps({"type": kind, "object": raw}) + "\n" for kind, raw in events))


CALLS = {
    "get": read,
    "create": lambda api: api.create(CONFIG_MAPS, "contest", OBJECT),
    "replace": lambda api: api.replace(CONFIG_MAPS, "contest", OBJECT, "status"),
    "patch": lambda api: api.patch(CONFIG_MAPS, "contest", "a", {"data": None}),
    "apply": lambda api: api.apply(CONFIG_MAPS, "contest", OBJECT, dry_run=True),
    "delete": lambda api: api.delete(CONFIG_MAPS, "contest", "a", "1", 0),
    "list": lambda api: collect(api.list(CONFIG_MAPS, "contest")),
    "events": lambda api: collect(api.events(CONFIG_MAPS, "contest", 1)),
}


@pytest.mark.parametrize(
    ("call", "method", "path", "media_type", "body"),
    [
        ("create", "POST", "", "application/json", WITH_KIND),
        ("replace", "PUT", "/a/status", "application/json", WITH_KIND),
        ("patch", "PATCH", "/a", "application/merge-patch+json", {"data": None}),
        ("apply", "PATCH", "/a", "application/apply-patch+yaml", WITH_KIND),
        (
            "delete",
            "DELETE",
            "/a",
            "application/json",
            {"propagationPolicy": "Background", "preconditions": {"uid": "1"}, "gracePeriodSeconds": 0},
        ),
    ],
)
def test_each_write_sends_its_request(server, call, method, path, media_type, body):
    with_api(CALLS[call])
    [request] = server.requests
    assert (request.method, request.path, json.loads(request.body)) == (method, PATH + path, body)
    headers = [request.headers[name] for name in ("Content-Type", "User-Agent", "Authorization")]
    assert headers == [media_type, "podium", "Bearer secret"]


@pytest.mark.parametrize("write", ["create", "replace", "apply", "patch"])
def test_each_write_sends_text_that_is_not_ascii_as_utf_8(server, write):
    arguments = ["a"] if write == "patch" else []
    with_api(lambda api: getattr(api, write)(CONFIG_MAPS, "contest", *arguments, OBJECT | {"data": {"title": "я🏆"}}))
    [request] = server.requests
    assert "я🏆".encode() in request.body
    assert request.headers["Authorization"] == "Bearer secret"


def test_apply_forces_its_fields_and_can_be_a_dry_run(server):
    with_api(CALLS["apply"])
    assert server.requests[0].query == [("fieldManager", "podium"), ("force", "true"), ("dryRun", "All")]


def test_a_list_follows_its_pages_and_gives_each_item_its_kind(server):
    server.answers = [{"metadata": {"continue": "a+b/c="}, "items": [OBJECT]}, EMPTY_LIST]
    assert with_api(lambda api: collect(api.list(CONFIG_MAPS, None, "a in (b, c)"))) == [WITH_KIND]
    assert server.requests[1].path == "/api/v1/configmaps"
    assert {("continue", "a+b/c="), ("labelSelector", "a in (b, c)")} < set(server.requests[1].query)


def test_a_missing_object_is_an_error_only_for_writes_that_need_it(server):
    server.answers = [refusal(404, "NotFound") for _ in range(3)]
    assert (with_api(read), with_api(CALLS["delete"])) == (None, None)
    with pytest.raises(ApiError, match="Because NotFound"):
        with_api(CALLS["patch"])


async def never_answer(request):
    await asyncio.Event().wait()


async def hang_up(request):
    request.transport.abort()
    return web.Response()


@pytest.mark.parametrize(
    ("answer", "timeout", "expected"),
    [
        (lambda: refusal(409, "Conflict"), 30, (409, "Conflict", False)),
        (lambda: web.Response(status=502, text="<html>"), 30, (502, "", True)),
        (lambda: web.Response(text="<html>"), 30, (0, "Unreachable", True)),
        (lambda: web.Response(body=b'{"a": "\xf0\x9f'), 30, (0, "Unreachable", True)),
        (lambda: hang_up, 30, (0, "Unreachable", True)),
        (lambda: never_answer, 0.05, (0, "Timeout", True)),
    ],
)
def test_a_failure_is_raised_and_reported_once(server, answer, timeout, expected):
    server.answers, reported = [answer()], []

    async def create(api):
        api.on_error = reported.append
        await api.create(CONFIG_MAPS, "contest", OBJECT, timeout=timeout)

    with pytest.raises(ApiError) as raised:
        with_api(create)
    assert (raised.value.status, raised.value.reason, raised.value.transient) == expected
    assert reported == [raised.value]


@pytest.mark.parametrize("call", CALLS)
def test_a_throttled_request_is_repeated_after_the_wait_that_the_server_gives(server, waits, call):
    server.answers = [refusal(429, Retry_After=2), refusal(429, Retry_After=7), EMPTY_LIST | {"type": "BOOKMARK"}]
    reported = []

    async def work(api):
        api.on_error = lambda error: reported.append(error.status)
        await CALLS[call](api)

    with_api(work)
    assert (waits, reported) == ([2, 7], [429, 429])
    assert server.requests == [server.requests[0]] * 3


@pytest.mark.parametrize(
    ("call", "status", "headers", "requests"),
    [
        ("get", 429, {"Retry_After": 31}, 1),  # longer than the timeout
        ("get", 429, {"Retry_After": "soon"}, 1),
        ("get", 429, {}, 1),
        ("get", 429, {"Retry_After": 1}, 1 + MAX_RETRIES),
        ("get", 503, {"Retry_After": 1}, 1 + MAX_RETRIES),
        ("create", 504, {"Retry_After": 1}, 1),  # the object may have been created
    ],
)
def test_retries_have_limits(server, waits, call, status, headers, requests):
    server.answers = [refusal(status, **headers) for _ in range(2 * MAX_RETRIES)]
    with pytest.raises(ApiError) as raised:
        with_api(CALLS[call])
    assert (raised.value.status, len(server.requests)) == (status, requests)


def test_an_event_as_large_as_the_largest_object_arrives_whole(server):
    large = OBJECT | {"data": {"text": "x" * 1_600_000}}
    server.answers = [stream(("ADDED", large), ("DELETED", large))]
    assert [event["object"] for event in with_api(CALLS["events"])] == [large, large]


def test_a_watch_lists_again_after_an_error_and_yields_each_state_once(server, waits):
    server.answers = [
        EMPTY_LIST,
        stream(("ADDED", at_version(2)), ("BOOKMARK", at_version(3)), ("ERROR", {"code": 410, "message": "Too old"})),
        EMPTY_LIST | {"items": [at_version(2)]},
        stream(("MODIFIED", at_version(4)), ("DELETED", at_version(5))),
        refusal(403),
    ]
    states = []

    async def watch(api):
        async for state in api.watch(CONFIG_MAPS, "contest", "a"):
            states.append(state)

    with pytest.raises(ApiError, match="Because Refused"):
        with_api(watch)
    assert states == [None, at_version(2), at_version(4), None]


async def echo_command(request):
    socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
    await socket.prepare(request)
    stdin = await socket.receive_bytes()
    for message in (b"\x01" + stdin[1:], b"\x02oops", b'\x03{"status": "Fail', b'\x03ure", "message": "exit 3"}'):
        await socket.send_bytes(message)
    await socket.close()
    return socket


def test_exec_carries_binary_data_and_the_exit_status(server):
    server.answers, stdout = [echo_command], bytearray()
    command, data = ["agent", '{"name": "a&b=c+d %41 #é"}'], bytes(range(256)) * 1024

    async def stdin():
        yield data

    outcome = with_api(lambda api: execute(api, "contest", "pod", "agent", command, stdout.extend, stdin()))
    assert (outcome, stdout, server.tokens) == (Exit(False, "exit 3", "oops"), data, ["Bearer secret"])
    assert [value for name, value in server.requests[0].query if name == "command"] == command


def test_a_refused_exec_gives_its_status(server):
    server.answers = [refusal(403)]
    with pytest.raises(ApiError) as raised:
        with_api(lambda api: execute(api, "contest", "pod", "agent", ["true"], print))
    assert (raised.value.status, raised.value.reason) == (403, "UpgradeRefused")
