"""Chooses a proxy by kubectl's rules, and opens an HTTP session that goes through it.

aiohttp's `trust_env`, which the official client switches on, sends loopback addresses through the proxy, ignores
CIDRs in NO_PROXY, and lets a `default` entry in ~/.netrc clash with the request's own credentials.
"""

import asyncio
import os
import ssl
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

MAX_CONNECTIONS = 100
NO_LIMIT = 0
SOCKS_PORT = 1080


def proxy_from_environment(url: str) -> str | None:
    """Returns the value of HTTPS_PROXY or HTTP_PROXY, if it applies to `url`."""
    return None if bypasses_proxy(url) else _variable(f"{URL(url).scheme}_proxy") or None


def bypasses_proxy(url: str) -> bool:
    """Tells whether `url` has a loopback address, or matches an entry of NO_PROXY."""
    target = URL(url)
    entries = ["127.0.0.0/8", "::1", *_variable("no_proxy").lower().split(",")]
    return target.host == "localhost" or any(_matches(entry.strip(), target) for entry in entries)


def open_session(
    proxy: str | None, tls: ssl.SSLContext | bool = True, limit: int = MAX_CONNECTIONS, **options: Any
) -> aiohttp.ClientSession:
    """Opens a session through an HTTP, HTTPS or SOCKS5 proxy, or a direct one, of at most `limit` connections.

    Give credentials with each request, never in `options`: aiohttp sends a session's own headers to the proxy too.
    """
    address = URL(proxy if "://" in proxy else f"http://{proxy}") if proxy else None
    if address and address.scheme in ("socks5", "socks5h"):
        return aiohttp.ClientSession(connector=_SocksConnector(address, tls, limit), **options)
    if address and address.scheme not in ("http", "https"):
        raise ValueError(f"A proxy's address must start with http://, https:// or socks5://, not {address.scheme}://.")
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls, limit=limit), proxy=address, **options)


def connection_problem(error: Exception) -> str:
    """Says why a connection failed. aiohttp's own text for a proxy's refusal would show the proxy's password."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"The proxy answered HTTP {error.status}."
    return str(getattr(error, "os_error", error)) or type(error).__name__


class _SocksConnector(aiohttp.TCPConnector):
    """Connects through a SOCKS5 proxy. The ready-made connector in aiohttp-socks ignores `tls-server-name`."""

    def __init__(self, address: URL, tls: ssl.SSLContext | bool, limit: int) -> None:
        super().__init__(ssl=tls, limit=limit)
        self._address = address

    async def _create_connection(self, req: aiohttp.ClientRequest, traces: object, timeout: object) -> ResponseHandler:
        # Few users have a SOCKS proxy, so only they load the package.
        from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError, ProxyType
        from python_socks.async_.asyncio import Proxy

        host, port = self._address.host or "", self._address.port or SOCKS_PORT
        proxy = Proxy(ProxyType.SOCKS5, host, port, self._address.user, self._address.password, rdns=True)
        try:
            tunnel = await proxy.connect(req.host, req.port or 0)
        except (ProxyConnectionError, ProxyError, ProxyTimeoutError) as error:
            raise aiohttp.ClientConnectionError(f"The SOCKS proxy failed: {error}") from error
        tls = self._get_ssl_context(req)
        _, protocol = await asyncio.get_running_loop().create_connection(
            self._factory, sock=tunnel, ssl=tls, server_hostname=(req.server_hostname or req.host) if tls else None
        )
        return protocol


def _variable(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name, "")


def _matches(entry: str, target: URL) -> bool:
    """An entry is `*`, a CIDR, or an address or domain with an optional port. A malformed one matches nothing."""
    host = target.host or ""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    with suppress(ValueError):
        pattern = urlsplit(f"//{entry}")
        if pattern.hostname and pattern.port in (None, target.port) and not pattern.path:
            # `example.org` also matches its subdomains. `.example.org` and `*.example.org` match only those.
            subdomains = "." + pattern.hostname.removeprefix("*").removeprefix(".")
            return entry == "*" or host == pattern.hostname or host.endswith(subdomains)
    return False
