"""Downloads over http(s)."""

import base64
import http.client
import re
import socket
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TypeVar
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from podium.contract.reasons import Failure, Reason
from podium.store.addresses import may_connect
from podium.store.disk import CHUNK
from podium.store.uploads import check_size

T = TypeVar("T")

PORTS = {"http": 80, "https": 443}
CONNECT_SECONDS = 15.0
STALL_SECONDS = 60.0
RETRY_PAUSES = (1.0, 3.0)
MAX_REDIRECTS = 10


class _TransientError(Exception):
    """Reports a failure that is worth another attempt."""


def redacted(url: str) -> str:
    """Returns the URL without its login and its query, which can be credentials."""
    return re.split(r"[?#]", re.sub(r"//[^/]*@", "//", url, count=1))[0][:300]


def download(
    url: str,
    consume: Callable[[Iterator[bytes]], T],
    max_bytes: int,
    authorization: str | None = None,
    allowed_hosts: Sequence[str] | None = None,
) -> T:
    """Passes the body's chunks to `consume`, which is called afresh at each attempt, and returns its result.

    If `allowed_hosts` is given, even empty, all other hosts must be public.
    """
    pauses = list(RETRY_PAUSES)
    while True:
        try:
            with _response(url, authorization, allowed_hosts) as response:
                check_size(response.length or 0, max_bytes)
                return consume(_body(response))
        except _TransientError as error:
            if not pauses:
                raise _failed(url, f"{error}. Check the URL, and that the cluster can reach it") from error
            time.sleep(pauses.pop(0))


@contextmanager
def _response(
    url: str, authorization: str | None, allowed_hosts: Sequence[str] | None
) -> Iterator[http.client.HTTPResponse]:
    first = current = _parse(url)
    if not authorization and first.username:
        login = f"{unquote(first.username)}:{unquote(first.password or '')}"
        authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
    if authorization and not (authorization.isascii() and authorization.isprintable()):
        raise _failed(url, "the Secret's Authorization must be one line of ASCII")
    for _ in range(MAX_REDIRECTS + 1):
        headers = {"User-Agent": "podium", "Accept": "*/*"}
        if authorization and _same_server(first, current):
            headers["Authorization"] = authorization
        target = (current.path or "/") + (f"?{current.query}" if current.query else "")
        with _reporting_network(url):
            connection = _connect(current, allowed_hosts)
        with closing(connection):
            with _reporting_network(url):
                connection.request("GET", quote(target, safe="%/:?=&;,+@!$'()*[]~"), headers=headers)
                response = connection.getresponse()
            with response:
                if response.status == 200:
                    yield response
                    return
                if response.status in (408, 429, 500, 502, 503, 504):
                    raise _TransientError(f"the server answered HTTP {response.status}")
                location = response.getheader("Location")
                if response.status not in (301, 302, 303, 307, 308) or not location:
                    advice = "that it needs no login" if response.status in (401, 403) else "that the file is there"
                    raise _failed(url, f"the server answered HTTP {response.status}. Check the URL, and {advice}")
                current = _parse(quote(location, safe="%/:?#=&;,+@!$'()*[]~", encoding="latin-1"), current.geturl())
    raise _failed(url, f"it redirects more than {MAX_REDIRECTS} times. Give the file's own URL")


def _parse(url: str, base: str = "") -> SplitResult:
    try:
        parts = urlsplit(urljoin(base, url.strip()))
        if parts.scheme not in PORTS:
            raise Failure(Reason.URL_NOT_ALLOWED, f"Only http and https URLs are allowed here, not {redacted(url)}.")
        if not parts.hostname or parts.port == 0 or not re.fullmatch(rb"[!-~]+", parts.hostname.encode("idna")):
            raise ValueError
    except ValueError:
        raise _failed(url, "its host or port is not valid. Check the URL") from None
    return parts


def _same_server(first: SplitResult, second: SplitResult) -> bool:
    """Returns whether a redirect stays on one server, so that the login may follow. http may become https."""
    before, after = ((url.scheme, url.port or PORTS[url.scheme]) for url in (first, second))
    return first.hostname == second.hostname and (before == after or (before, after) == (("http", 80), ("https", 443)))


def _connect(url: SplitResult, allowed_hosts: Sequence[str] | None) -> http.client.HTTPConnection:
    """Connects to the URL's host. It resolves the name once, so that the address checked is the address used."""
    host, port = url.hostname or "", url.port or PORTS[url.scheme]
    addresses = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if allowed_hosts is not None and not may_connect(host, addresses, allowed_hosts):
        message = f"The URL leads to {host}, which is not a public address. Host the file publicly, or upload it."
        raise Failure(Reason.URL_NOT_ALLOWED, message)
    stream = _open_socket(addresses, port)
    stream.settimeout(STALL_SECONDS)
    if url.scheme == "http":
        connection = http.client.HTTPConnection(host, port)
    else:
        tls = ssl.create_default_context()
        stream = tls.wrap_socket(stream, server_hostname=host)
        connection = http.client.HTTPSConnection(host, port, context=tls)
    connection.sock = stream
    return connection


def _open_socket(addresses: list[str], port: int) -> socket.socket:
    # An IPv4 address is tried first, since few pods have a route for IPv6.
    errors = []
    for address in sorted(addresses, key=lambda address: ":" in address)[:3]:
        try:
            return socket.create_connection((address, port), CONNECT_SECONDS)
        except OSError as error:
            errors.append(error)
    raise errors[0]


def _body(response: http.client.HTTPResponse) -> Iterator[bytes]:
    try:
        while chunk := response.read(CHUNK):
            yield chunk
    except TimeoutError as error:
        raise _TransientError(f"the server sent nothing for {STALL_SECONDS:g} seconds") from error
    except (OSError, http.client.HTTPException) as error:
        raise _TransientError("the download was cut short") from error
    if response.length:
        raise _TransientError("the download was cut short")


@contextmanager
def _reporting_network(url: str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise _failed(url, f"its certificate is not trusted ({error.verify_message}). Use another host") from error
    except TimeoutError as error:
        raise _TransientError("the server did not answer in time") from error
    except OSError as error:
        raise _TransientError(error.strerror or "the server closed the connection") from error
    except http.client.HTTPException as error:
        raise _TransientError("the server's answer is not HTTP") from error


def _failed(url: str, cause: str) -> Failure:
    return Failure(Reason.DOWNLOAD_FAILED, f"Cannot download {redacted(url)}: {cause}.")
