"""Reads and writes Kubernetes objects as plain dicts, through the official client.

It uses the client's generic calls. The typed API classes and their pydantic models cost too much memory and time.
"""

import asyncio
import json
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
from kubernetes.aio.utils import retry_after_seconds

from podium.contract.objects import Json
from podium.kube.login import Login, LoginError, log_in
from podium.kube.proxy import MAX_CONNECTIONS, connection_problem
from podium.kube.resources import Resource

TIMEOUT = 30.0
PAGE_SIZE = 500
WATCH_SECONDS = 60
WATCH_OUTAGE_SECONDS = 300
MAX_RETRIES = 10  # as in kubectl

_JSON = "application/json"
_MERGE_PATCH = "application/merge-patch+json"
_APPLY_PATCH = "application/apply-patch+yaml"
_NO_LIMITS = aiohttp.ClientTimeout()


class ApiError(Exception):
    """A request to the API failed. `status` is the HTTP status, or 0 when the server gave no answer."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.message = message

    @property
    def transient(self) -> bool:
        """Tells whether trying again later may succeed."""
        return self.status in (0, 410, 429) or self.status >= 500


class Api:
    """Makes requests to one cluster. Every failure is an ApiError, and is also passed to `on_error`."""

    def __init__(self, login: Login) -> None:
        self._login = login
        self.host: str = login.client.configuration.host
        self.default_namespace = login.namespace
        self.on_error: Callable[[ApiError], None] = lambda error: None

    async def get(self, resource: Resource, ns: str | None, name: str, *, timeout: float = TIMEOUT) -> Json | None:
        """Returns the object, or None if it does not exist."""
        return await self._call("GET", resource.path(ns, name), timeout, missing_ok=True) or None

    async def list_pages(
        self,
        resource: Resource,
        ns: str | None,
        labels: str | None = None,
        fields: str | None = None,
        *,
        timeout: float = TIMEOUT,
    ) -> AsyncIterator[Json]:
        """Yields each page of a list, with its `items` and `metadata`. With no `ns`, lists every namespace."""
        query = {"limit": str(PAGE_SIZE), "labelSelector": labels or "", "fieldSelector": fields or ""}
        while True:
            page = await self._call("GET", resource.path(ns), timeout, query=query)
            page["items"] = page.get("items") or []
            for item in page["items"]:  # lists of built-in kinds leave these out
                item.update(apiVersion=resource.api_version, kind=resource.kind)
            yield page
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return

    async def list(
        self,
        resource: Resource,
        ns: str | None,
        labels: str | None = None,
        fields: str | None = None,
        *,
        timeout: float = TIMEOUT,
    ) -> AsyncIterator[Json]:
        async for page in self.list_pages(resource, ns, labels, fields, timeout=timeout):
            for item in page["items"]:
                yield item

    async def select(
        self, resource: Resource, ns: str, field: str, value: str, since: int = 0, *, timeout: float = TIMEOUT
    ) -> Sequence[Json]:
        """Returns the few objects whose field has this value, as of the version `since` or later.

        The API server answers from its cache. With an older etcd, an ordinary list would decode every object.
        """
        selector = field + "=" + re.sub(r"[\\,=]", r"\\\g<0>", value)
        query = {"fieldSelector": selector, "resourceVersion": str(since), "resourceVersionMatch": "NotOlderThan"}
        page = await self._call("GET", resource.path(ns), timeout, query=query)
        return [_with_kind(resource, item) for item in page.get("items") or []]

    async def create(self, resource: Resource, ns: str, body: Json, *, timeout: float = TIMEOUT) -> Json:
        return await self._call("POST", resource.path(ns), timeout, _with_kind(resource, body))

    async def replace(
        self, resource: Resource, ns: str, body: Json, subresource: str | None = None, *, timeout: float = TIMEOUT
    ) -> Json:
        path = resource.path(ns, body["metadata"]["name"], subresource)
        return await self._call("PUT", path, timeout, _with_kind(resource, body))

    async def patch(
        self,
        resource: Resource,
        ns: str,
        name: str,
        patch: Json,
        subresource: str | None = None,
        *,
        timeout: float = TIMEOUT,
    ) -> Json:
        """Applies a JSON merge patch."""
        path = resource.path(ns, name, subresource)
        return await self._call("PATCH", path, timeout, patch, media_type=_MERGE_PATCH)

    async def apply(
        self,
        resource: Resource,
        ns: str,
        body: Json,
        manager: str = "podium",
        *,
        dry_run: bool = False,
        timeout: float = TIMEOUT,
    ) -> Json:
        """Creates or updates the object by server-side apply, and takes over fields that other managers own."""
        return await self._call(
            "PATCH",
            resource.path(ns, body["metadata"]["name"]),
            timeout,
            _with_kind(resource, body),
            query={"fieldManager": manager, "force": "true"} | ({"dryRun": "All"} if dry_run else {}),
            media_type=_APPLY_PATCH,
        )

    async def delete(
        self,
        resource: Resource,
        ns: str,
        name: str,
        uid: str | None = None,
        grace_seconds: int | None = None,
        *,
        timeout: float = TIMEOUT,
    ) -> None:
        """Deletes the object if it exists. With a `uid`, a newer object of that name stays, and the error is 409."""
        options: Json = {"propagationPolicy": "Background"}
        if uid:
            options["preconditions"] = {"uid": uid}
        if grace_seconds is not None:
            options["gracePeriodSeconds"] = grace_seconds
        await self._call("DELETE", resource.path(ns, name), timeout, options, missing_ok=True)

    async def watch(
        self, resource: Resource, ns: str, name: str, *, timeout: float = TIMEOUT
    ) -> AsyncGenerator[Json | None, None]:
        """Yields the object as it is now, then each new state, and None while it does not exist.

        It reconnects after transient errors, until the server has not answered for WATCH_OUTAGE_SECONDS.
        """
        last_version: str | None = ""
        answered_at = time.monotonic()
        while True:
            try:
                async for state in self._watch_once(resource, ns, name, timeout):
                    answered_at = time.monotonic()
                    version = state["metadata"]["resourceVersion"] if state else None
                    if version != last_version:
                        last_version = version
                        yield state
            except ApiError as error:
                if not error.transient or time.monotonic() - answered_at > WATCH_OUTAGE_SECONDS:
                    raise
            await asyncio.sleep(0.5)

    async def events(
        self, resource: Resource, ns: str, version: int | str, fields: str = "", *, timeout: float = TIMEOUT
    ) -> AsyncIterator[Json]:
        """Yields the watch events that follow `version`, for about a minute."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "fieldSelector": fields,
            "resourceVersion": str(version),
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        limits = aiohttp.ClientTimeout(connect=timeout, sock_read=WATCH_SECONDS + timeout)
        # The client's Watch sets up a TLS context for each stream, and passes on a cut-off event as a string.
        async with self._attempt(), await self._send("GET", resource.path(ns), timeout, query, limits=limits) as stream:
            if not stream.ok:
                raise _error_from(stream.status, await stream.read())
            async for line in stream.content:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise _error_from(event["object"].get("code", 500), json.dumps(event["object"]).encode())
                yield event

    @asynccontextmanager
    async def websocket(
        self, path: str, query: Sequence[tuple[str, str]], protocol: str, *, timeout: float = TIMEOUT
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """Opens a WebSocket. The client's WsApiClient would ignore the kubeconfig's `tls-server-name`."""
        async with self._attempt(), asyncio.timeout(timeout):
            url, headers = await self._prepare("GET", path, query, _JSON)
            socket = await self._login.session.ws_connect(
                url,
                headers=headers,
                protocols=[protocol],
                timeout=aiohttp.ClientWSTimeout(ws_close=2),
                server_hostname=self._login.client.configuration.tls_server_name,
            )
        try:
            yield socket
        finally:
            await socket.close()

    async def _watch_once(self, resource: Resource, ns: str, name: str, timeout: float) -> AsyncIterator[Json | None]:
        fields = f"metadata.name={name}"
        page = await self._call("GET", resource.path(ns), timeout, query={"fieldSelector": fields})
        yield next((_with_kind(resource, item) for item in page.get("items") or []), None)
        async for event in self.events(resource, ns, page["metadata"]["resourceVersion"], fields, timeout=timeout):
            if event["type"] != "BOOKMARK":
                yield None if event["type"] == "DELETED" else event["object"]

    async def _call(
        self,
        method: str,
        path: str,
        timeout: float,
        body: Json | None = None,
        *,
        query: dict[str, str] | None = None,
        media_type: str = _JSON,
        missing_ok: bool = False,
    ) -> Json:
        async with self._attempt(), asyncio.timeout(timeout):
            response = await self._send(method, path, timeout, query, body, media_type)
            content = await response.read()
            if response.status == 404 and missing_ok:
                return {}
            if not response.ok:
                raise _error_from(response.status, content)
            answer: Json = json.loads(content)
            return answer

    async def _send(
        self,
        method: str,
        path: str,
        timeout: float,
        query: dict[str, str] | None,
        body: Json | None = None,
        media_type: str = _JSON,
        limits: aiohttp.ClientTimeout = _NO_LIMITS,
    ) -> aiohttp.ClientResponse:
        """Sends a request, and repeats it when the server gives a Retry-After that fits in `timeout`.

        A write is repeated only after a 429, since a 5xx may mean that it was done. The client's own retries cover
        only reads, and have no deadline.
        """
        deadline, retries = time.monotonic() + timeout, 0
        while True:
            url, headers = await self._prepare(method, path, query, media_type)
            response = await self._send_once(method, url, headers, body, limits)
            repeatable = response.status == 429 or (response.status >= 500 and method == "GET")
            # It is declared for the client's exceptions, and reads only their `headers`.
            wait = retry_after_seconds(response) if repeatable else None  # type: ignore[arg-type]
            if wait is None or retries == MAX_RETRIES or time.monotonic() + wait >= deadline:
                return response
            self.on_error(_error_from(response.status, await response.read()))
            retries += 1
            await asyncio.sleep(wait)

    async def _send_once(
        self, method: str, url: str, headers: dict[str, str], body: Json | None, limits: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        """Sends a request through the client or, if its body is not ASCII, as UTF-8 through the client's session.

        The client would escape such text. That can triple its size, past the server's limit on a request, and it turns
        an emoji into a surrogate pair, which server-side apply refuses.
        """
        client, text = self._login.client, json.dumps(body, ensure_ascii=False)
        if text.isascii():
            sent = await client.call_api(method, url, headers, body, _request_timeout=limits)
            response: aiohttp.ClientResponse = sent.response
            return response
        return await self._login.session.request(
            method,
            url,
            headers=headers,
            data=text.encode(errors="replace"),
            timeout=limits,
            server_hostname=client.configuration.tls_server_name,
        )

    async def _prepare(
        self, method: str, path: str, query: Sequence[tuple[str, str]] | dict[str, str] | None, media_type: str
    ) -> tuple[str, dict[str, str]]:
        """Returns a request's URL and headers. The body is left out, because the client would copy it deeply."""
        _, url, headers, _, _ = await self._login.client.param_serialize(
            method, path, query_params=query, auth_settings=["BearerToken"]
        )
        return url, headers | {"User-Agent": "podium", "Accept": "application/json, */*", "Content-Type": media_type}

    @asynccontextmanager
    async def _attempt(self) -> AsyncIterator[None]:
        """Refreshes the credentials before a request, and turns the request's failure into an ApiError."""
        try:
            try:
                await self._login.refresh()
                yield
            except LoginError as error:
                raise ApiError(401, "Unauthorized", str(error)) from error
            except aiohttp.WSServerHandshakeError as error:
                message = f"The cluster refused {error.request_info.url.path} (HTTP {error.status})."
                raise ApiError(error.status, "UpgradeRefused", message) from error
            except TimeoutError as error:
                raise ApiError(0, "Timeout", f"The cluster at {self.host} did not answer in time.") from error
            except (aiohttp.ClientError, OSError, json.JSONDecodeError, UnicodeDecodeError) as error:
                message = f"Cannot reach the cluster at {self.host}: {connection_problem(error)}"
                raise ApiError(0, "Unreachable", message) from error
        except ApiError as error:
            if error.status == 401:
                self._login.forget_credential()
            self.on_error(error)
            raise


@asynccontextmanager
async def connect(context: str | None = None, max_connections: int = MAX_CONNECTIONS) -> AsyncIterator[Api]:
    """Gives an Api for a kubeconfig's context or, in a pod with no kubeconfig, for the service account."""
    async with AsyncExitStack() as stack:
        try:
            login = await stack.enter_async_context(log_in(context, max_connections))
        except LoginError as error:
            raise ApiError(0, "NoConfiguration", str(error)) from error
        yield Api(login)


def _with_kind(resource: Resource, body: Json) -> Json:
    return {"apiVersion": resource.api_version, "kind": resource.kind, **body}


def _error_from(status: int, content: bytes) -> ApiError:
    try:
        details = json.loads(content)
        return ApiError(status, details.get("reason", ""), details["message"])
    except (ValueError, KeyError, AttributeError):  # not a Status: a proxy's page, or a path that nothing serves
        return ApiError(status, "", f"HTTP {status}: {content[:200].decode(errors='replace').strip()}")
