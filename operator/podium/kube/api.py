"""The Kubernetes API, in plain dicts."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

import aiohttp

from podium.contract.objects import Json
from podium.kube.login import Login, LoginError, log_in
from podium.kube.resources import Resource

TIMEOUT = 30.0
PAGE_SIZE = 500
WATCH_SECONDS = 60
WATCH_OUTAGE_SECONDS = 300


class ApiError(Exception):
    """`status` is 0 when the server gave no answer."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.message = message

    @property
    def transient(self) -> bool:
        return self.status in (0, 410, 429) or self.status >= 500


class Api:
    def __init__(self, session: aiohttp.ClientSession, login: Login) -> None:
        self._session = session
        self._login = login
        self.host: str = login.configuration.host
        self.default_namespace = login.namespace
        self.on_error: Callable[[ApiError], None] = lambda error: None

    async def get(self, resource: Resource, ns: str, name: str, *, timeout: float = TIMEOUT) -> Json | None:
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

    async def create(self, resource: Resource, ns: str, body: Json, *, timeout: float = TIMEOUT) -> Json:
        return await self._call("POST", resource.path(ns), timeout, _typed(resource, body))

    async def replace(
        self, resource: Resource, ns: str, body: Json, subresource: str | None = None, *, timeout: float = TIMEOUT
    ) -> Json:
        path = resource.path(ns, body["metadata"]["name"], subresource)
        return await self._call("PUT", path, timeout, _typed(resource, body))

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
        path = resource.path(ns, name, subresource)
        return await self._call("PATCH", path, timeout, patch, media="application/merge-patch+json")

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
        return await self._call(
            "PATCH",
            resource.path(ns, body["metadata"]["name"]),
            timeout,
            _typed(resource, body),
            query={"fieldManager": manager, "force": "true"} | ({"dryRun": "All"} if dry_run else {}),
            media="application/apply-patch+yaml",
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
        """With a `uid`, a newer object of the same name is left alone, and the error is 409."""
        options: Json = {"propagationPolicy": "Background"}
        if uid:
            options["preconditions"] = {"uid": uid}
        if grace_seconds is not None:
            options["gracePeriodSeconds"] = grace_seconds
        await self._call("DELETE", resource.path(ns, name), timeout, options, missing_ok=True)

    async def watch(
        self, resource: Resource, ns: str, name: str, *, timeout: float = TIMEOUT
    ) -> AsyncGenerator[Json | None, None]:
        """The object as it is now, then each new state; None while it does not exist."""
        seen: str | None = ""
        answered = time.monotonic()
        while True:
            try:
                async for found in self._watch_once(resource, ns, name, timeout):
                    answered = time.monotonic()
                    version = found["metadata"]["resourceVersion"] if found else None
                    if version != seen:
                        seen = version
                        yield found
            except ApiError as error:
                if not error.transient or time.monotonic() - answered > WATCH_OUTAGE_SECONDS:
                    raise
            await asyncio.sleep(0.5)

    @asynccontextmanager
    async def websocket(
        self, path: str, query: Sequence[tuple[str, str]], protocol: str, *, timeout: float = TIMEOUT
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        async with self._reporting(), asyncio.timeout(timeout):
            socket = await self._session.ws_connect(
                self.host + path,
                params=query,
                protocols=[protocol],
                timeout=aiohttp.ClientWSTimeout(ws_close=2),
                **await self._options(),
            )
        try:
            yield socket
        finally:
            await socket.close()

    async def events(
        self, resource: Resource, ns: str, version: int | str, fields: str = "", *, timeout: float = TIMEOUT
    ) -> AsyncIterator[Json]:
        """What happens after `version`, for about a minute."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "fieldSelector": fields,
            "resourceVersion": str(version),
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        limits = aiohttp.ClientTimeout(connect=timeout, sock_read=WATCH_SECONDS + timeout)
        url = self.host + resource.path(ns)
        async with (
            self._reporting(),
            self._session.get(url, params=query, timeout=limits, **await self._options()) as response,
        ):
            if not response.ok:
                raise _refusal(response.status, await response.read())
            async for line in response.content:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise _refusal(event["object"].get("code", 500), json.dumps(event["object"]).encode())
                yield event

    async def _watch_once(self, resource: Resource, ns: str, name: str, timeout: float) -> AsyncIterator[Json | None]:
        fields = f"metadata.name={name}"
        page = await self._call("GET", resource.path(ns), timeout, query={"fieldSelector": fields})
        yield next((_typed(resource, item) for item in page.get("items") or []), None)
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
        media: str = "application/json",
        missing_ok: bool = False,
    ) -> Json:
        # Not escaped: the YAML parser behind server-side apply refuses JSON's surrogate pairs.
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
        async with self._reporting(), asyncio.timeout(timeout):
            options = await self._options()
            options["headers"]["Content-Type"] = media
            async with self._session.request(method, self.host + path, params=query, data=data, **options) as response:
                answer = await response.read()
            if response.status == 404 and missing_ok:
                return {}
            if not response.ok:
                raise _refusal(response.status, answer)
            found: Json = json.loads(answer)
            return found

    async def _options(self) -> dict[str, Any]:
        return {
            "headers": {"Accept": "application/json, */*", "User-Agent": "podium", **await self._login.headers()},
            "server_hostname": self._login.configuration.tls_server_name,
            "proxy": self._login.configuration.proxy,
        }

    @asynccontextmanager
    async def _reporting(self) -> AsyncIterator[None]:
        try:
            try:
                yield
            except aiohttp.WSServerHandshakeError as error:
                message = f"The cluster refused {error.request_info.url.path} (HTTP {error.status})."
                raise ApiError(error.status, "UpgradeRefused", message) from error
            except TimeoutError as error:
                raise ApiError(0, "Timeout", f"The cluster at {self.host} did not answer in time.") from error
            except (aiohttp.ClientError, OSError, json.JSONDecodeError) as error:
                cause = getattr(error, "os_error", error)
                raise ApiError(0, "Unreachable", f"Cannot reach the cluster at {self.host}: {cause}") from error
        except ApiError as error:
            self.on_error(error)
            raise


@asynccontextmanager
async def connect(context: str | None = None) -> AsyncIterator[Api]:
    try:
        login = await log_in(context)
    except LoginError as error:
        raise ApiError(0, "NoConfiguration", str(error)) from error
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=login.tls),
        timeout=aiohttp.ClientTimeout(),  # each request has its own
        trust_env=login.loader is not None,  # a workstation's HTTPS_PROXY
        read_bufsize=2**21,  # a watch event is one line, as long as the largest object
    ) as session:
        yield Api(session, login)


def _typed(resource: Resource, body: Json) -> Json:
    return {"apiVersion": resource.api_version, "kind": resource.kind, **body}


def _refusal(status: int, answer: bytes) -> ApiError:
    try:
        found = json.loads(answer)
        return ApiError(status, found.get("reason", ""), found["message"])
    except (ValueError, KeyError, AttributeError):  # not a Status: a proxy's page, or a path that nothing serves
        return ApiError(status, "", f"HTTP {status}: {answer[:200].decode(errors='replace').strip()}")
