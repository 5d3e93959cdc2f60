"""Checks that the client chooses and uses a proxy as kubectl does."""

import base64

import pytest
from aiohttp import web

from podium.kube.api import ApiError
from podium.kube.proxy import proxy_from_environment
from tests.unit.kube.servers import OBJECT, REMOTE_HOST, read, with_api


async def accept_websocket(request):
    socket = web.WebSocketResponse(protocols=["test"])
    await socket.prepare(request)
    await socket.send_str("hello")
    await socket.close()
    return socket


async def read_and_open_websocket(api):
    raw = await read(api)
    async with api.websocket("/exec", [], "test") as socket:
        return raw, await socket.receive_str()


@pytest.mark.parametrize(
    ("host", "no_proxy", "direct"),
    [
        ("localhost", "", True),
        ("127.0.0.2", "", True),
        ("[::1]", "", True),
        ("192.0.2.7", "", False),
        ("192.0.2.7", "a.invalid, 192.0.2.0/24", True),
        ("192.0.2.7", "192.0.2.128/25", False),
        ("192.0.2.7", "192.0.2.7:6443", True),
        ("192.0.2.7", "192.0.2.7:443", False),
        ("[2001:db8::1]", "2001:db8::/32", True),
        ("[2001:db8::1]", "[2001:db8::1]:6443", True),
        ("api.a.invalid", "A.invalid", True),
        ("api.a.invalid", "*.a.invalid", True),
        ("a.invalid", ".a.invalid", False),
        ("data.invalid", "a.invalid", False),
        ("a.invalid", "*", True),
        ("a.invalid", "a.invalid:port,,[,192.0.2.0/99", False),
    ],
)
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_which_hosts_bypass_the_proxy(monkeypatch, case, host, no_proxy, direct):
    monkeypatch.setenv(case("https_proxy"), "proxy.invalid")
    monkeypatch.setenv(case("no_proxy"), no_proxy)
    assert proxy_from_environment(f"https://{host}:6443") == (None if direct else "proxy.invalid")


def test_a_loopback_server_is_reached_directly(kubeconfig, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.address}")
    assert (with_api(read), proxy.http_requests) == (OBJECT, [])


def test_a_server_in_no_proxy_is_reached_directly(kubeconfig, proxy, monkeypatch):
    kubeconfig(host=REMOTE_HOST)
    monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.address}")
    monkeypatch.setenv("NO_PROXY", f"192.0.2.0/24,{REMOTE_HOST}")
    assert (with_api(read), proxy.http_requests) == (OBJECT, [])


@pytest.mark.usefixtures("service_account")
def test_a_pod_ignores_the_environments_proxy(proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.address}")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", REMOTE_HOST)
    assert (with_api(read), proxy.http_requests) == (OBJECT, [])


@pytest.fixture(params=["proxy-url", "HTTPS_PROXY"])
def use_proxy(request, kubeconfig, monkeypatch):
    """Returns a function that names a proxy, in the kubeconfig or in the environment."""

    def use(url):
        # The server's certificate is not valid for this host, so each connection must use `tls-server-name`.
        cluster = {"host": "alias.invalid", "tls_server_name": "kubernetes.invalid"}
        if request.param == "proxy-url":
            kubeconfig(proxy_url=url, **cluster)
            monkeypatch.setenv("NO_PROXY", "*")  # it applies only to the environment's proxy
        else:
            kubeconfig(**cluster)
            monkeypatch.setenv("HTTPS_PROXY", url)

    return use


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_an_http_proxy_gets_its_password_but_not_the_token(server, proxy, use_proxy, scheme):
    use_proxy(f"{scheme}user:p%40ss@{proxy.address}")
    server.answers = [OBJECT, accept_websocket]
    assert with_api(read_and_open_websocket) == (OBJECT, "hello")
    [head] = proxy.http_requests
    assert head.startswith(f"CONNECT alias.invalid:{server.port} ")
    assert (base64.b64encode(b"user:p@ss").decode() in head, "secret" in head) == (True, False)
    assert not any("Proxy-Authorization" in request.headers for request in server.requests)


@pytest.mark.parametrize(("prefix", "login"), [("socks5://", None), ("socks5h://user:p%40ss@", ("user", "p@ss"))])
def test_a_socks_proxy_resolves_the_name_and_carries_the_requests(server, proxy, use_proxy, prefix, login):
    use_proxy(prefix + proxy.address)
    server.answers = [OBJECT, accept_websocket]
    assert with_api(read_and_open_websocket) == (OBJECT, "hello")
    assert (proxy.socks_requests, proxy.http_requests) == ([("alias.invalid", server.port, login)], [])


def test_the_server_behind_a_socks_proxy_is_verified(server, proxy, kubeconfig):
    kubeconfig(host="alias.invalid", proxy_url=f"socks5://{proxy.address}")
    with pytest.raises(ApiError, match="certificate verify failed"):
        with_api(read)
    assert server.requests == []


@pytest.mark.parametrize(
    ("scheme", "message"), [("http", "HTTP 407"), ("socks5", "SOCKS proxy failed"), ("ftp", "must start with")]
)
def test_a_proxys_failure_is_explained_without_its_password(proxy, use_proxy, scheme, message):
    use_proxy(f"{scheme}://user:hunter2@{proxy.address}")
    proxy.refuses = True
    with pytest.raises(ApiError, match=message) as raised:
        with_api(read)
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize("entry", ["default", "machine 127.0.0.1"])
def test_netrc_does_not_affect_the_credentials(server, kubeconfig, tmp_path, entry):
    (tmp_path / ".netrc").write_text(f"{entry} login anonymous password guest\n")
    (tmp_path / ".netrc").chmod(0o600)
    with_api(read)
    assert server.tokens == ["Bearer secret"]
