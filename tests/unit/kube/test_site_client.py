"""Checks how the command reaches a site: proxies, ~/.netrc and rate limits."""

import pytest
import typer

from podium.cli.participants.site_client import with_site
from tests.unit.kube.servers import REMOTE_HOST, ApiServer, Proxy, refusal

BOARD = {"columns": [], "rows": [], "warning": "from the site"}


@pytest.fixture
def site(start, monkeypatch):
    monkeypatch.setenv("PODIUM_TOKEN", "secret")
    site = start(ApiServer())
    site.answers = [BOARD]
    return site


@pytest.fixture
def proxy(start, site):
    return start(Proxy(site.port))


def read_warning(site, host="127.0.0.1"):
    return with_site(f"http://{host}:{site.port}", lambda client: client.board("main"))[1]


def test_a_default_entry_in_netrc_does_not_affect_the_token(site, tmp_path):
    (tmp_path / ".netrc").write_text("default login anonymous password guest\n")
    (tmp_path / ".netrc").chmod(0o600)
    assert (read_warning(site), site.tokens) == ("from the site", ["Bearer secret"])


@pytest.mark.parametrize(
    ("scheme", "host", "proxied"),
    [("http", "127.0.0.1", (0, 0)), ("http", REMOTE_HOST, (1, 0)), ("socks5", REMOTE_HOST, (0, 1))],
)
def test_the_proxy_is_used_except_for_loopback(site, proxy, monkeypatch, scheme, host, proxied):
    monkeypatch.setenv("HTTP_PROXY", f"{scheme}://{proxy.address}")
    assert (read_warning(site, host), site.tokens) == ("from the site", ["Bearer secret"])
    assert (len(proxy.http_requests), len(proxy.socks_requests)) == proxied


def test_a_read_is_repeated_after_a_short_rate_limit_or_an_outage(site, waits):
    site.answers = [refusal(429, Retry_After=7), refusal(503), BOARD]
    assert (read_warning(site), waits) == ("from the site", [7, 2])


def test_a_long_rate_limit_is_reported_at_once(site, waits, capsys):
    site.answers = [refusal(429, "RateLimited", Retry_After=600)]
    with pytest.raises(typer.Exit):
        read_warning(site)
    assert (waits, capsys.readouterr().err) == ([], "Error: Because RateLimited.\n")


def test_a_refused_upload_is_not_repeated(site, waits, tmp_path, capsys):
    (tmp_path / "answer").write_text("42")
    rules = {"refusal": None, "maxSubmissionBytes": 100}
    site.answers = [{"name": "alice"}, rules, refusal(429, "QuotaExceeded", Retry_After=1)]
    with pytest.raises(typer.Exit):
        with_site(f"http://127.0.0.1:{site.port}", lambda client: client.submit("main", tmp_path / "answer"))
    assert [request.method for request in site.requests] == ["GET", "GET", "POST"]
    assert "Because QuotaExceeded." in capsys.readouterr().err
