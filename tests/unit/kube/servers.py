"""Loopback servers for the client's tests: an API server, an HTTP proxy and a SOCKS5 proxy.

They run on an event loop in another thread, so that a test can call `asyncio.run` or start the command.
"""

import asyncio
import ssl
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web
from multidict import CIMultiDictProxy

from podium.kube.api import connect
from podium.kube.resources import CONFIG_MAPS

REMOTE_HOST = "cluster.invalid"  # the proxy rules take it for a remote host, and the tests resolve it to loopback
OBJECT = {"metadata": {"namespace": "contest", "name": "a", "uid": "1", "resourceVersion": "1"}}


def with_api(work):
    """Connects with the current kubeconfig, and returns the result of `work(api)`."""

    async def connected():
        async with connect() as api:
            return await work(api)

    return asyncio.run(connected())


async def read(api, **options):
    return await api.get(CONFIG_MAPS, "contest", "a", **options)


def refusal(code, reason="Refused", **headers):
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return web.json_response({"reason": reason, "message": f"Because {reason}."}, status=code, headers=headers)


@dataclass
class Request:
    """Records what the API server received."""

    method: str
    path: str
    query: list
    headers: CIMultiDictProxy
    body: bytes
    certificate: dict | None


class ApiServer:
    """Gives each request the next of `answers`, or OBJECT when none is left.

    An answer is a dict to send as JSON, a response, or an async function from the request to a response.
    """

    def __init__(self, folder=None):
        self.requests, self.answers, self._tls = [], [], None
        if folder:
            self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.crt")
            self._tls.load_cert_chain(folder / "server.crt", folder / "server.key")
            self._tls.verify_mode = ssl.CERT_OPTIONAL
            self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT

    @property
    def tokens(self):
        return [request.headers.get("Authorization") for request in self.requests]

    async def start(self):
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]

    async def stop(self):
        await self._runner.cleanup()

    async def _handle(self, request):
        certificate = request.transport.get_extra_info("peercert")
        query, body = list(request.query.items()), await request.read()
        self.requests.append(Request(request.method, request.path, query, request.headers, body, certificate))
        answer = self.answers.pop(0) if self.answers else OBJECT
        if isinstance(answer, dict):
            return web.json_response(answer)
        return answer if isinstance(answer, web.StreamResponse) else await answer(request)


class Proxy:
    """Speaks HTTP or SOCKS5, as the client's first byte says, and sends every connection to one loopback port."""

    def __init__(self, target_port):
        self._target_port = target_port
        self.http_requests, self.socks_requests, self.refuses = [], [], False

    async def start(self):
        self._server = await asyncio.start_server(self._handle, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def stop(self):
        self._server.close()

    async def _handle(self, reader, writer):
        first = await reader.readexactly(1)
        forwarded = await (self._socks(reader, writer) if first == b"\x05" else self._http(first, reader, writer))
        if not self.refuses:
            target_reader, target_writer = await asyncio.open_connection("127.0.0.1", self._target_port)
            target_writer.write(forwarded)
            await asyncio.gather(_copy(reader, target_writer), _copy(target_reader, writer))
        writer.close()

    async def _http(self, first, reader, writer):
        head = first + await reader.readuntil(b"\r\n\r\n")
        self.http_requests.append(head.decode())
        if not head.startswith(b"CONNECT"):
            return head
        writer.write(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n" if self.refuses else b"HTTP/1.1 200 OK\r\n\r\n")
        return b""

    async def _socks(self, reader, writer):
        async def field():
            return await reader.readexactly((await reader.readexactly(1))[0])

        login = None
        if b"\x02" in await field():  # the client offers a user name and password
            writer.write(b"\x05\x02")
            await reader.readexactly(1)
            login = (await field()).decode(), (await field()).decode()
            writer.write(b"\x01\x00")
        else:
            writer.write(b"\x05\x00")
        assert await reader.readexactly(4) == b"\x05\x01\x00\x03"  # connect to a host name
        self.socks_requests.append(((await field()).decode(), int.from_bytes(await reader.readexactly(2)), login))
        writer.write(bytes([5, 2 if self.refuses else 0, 0, 1]) + bytes(6))
        return b""


async def _copy(reader, writer):
    with suppress(ConnectionError):
        while data := await reader.read(2**16):
            writer.write(data)
    writer.close()
