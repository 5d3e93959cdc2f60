"""Tests the staging of sources, with a web server on loopback."""

import hashlib
import io
import socket
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from podium.contract.reasons import Failure
from podium.contract.staging import StagingRequest, StagingResult
from podium.contract.volume import Area
from podium.store import web
from podium.store.addresses import is_public, may_connect
from podium.store.buckets import store_options
from podium.store.stage import read_credentials, stage, termination_message
from podium.store.uploads import receive


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


BUNDLE = zipped({"bundle/scoring.zip": zipped({"scoring/score.py": "s"}), "bundle/truth.csv": "t"})
DIGEST = hashlib.sha256(BUNDLE).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Records each request, and answers from the server's `script` and then with the bundle."""

    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        status, headers, body = self.server.script.pop(0) if self.server.script else (200, {}, BUNDLE)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """Yields a server on loopback. Set its `script` to a list of (status, headers, body)."""
    monkeypatch.setattr(web, "RETRY_PAUSES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.script, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def content(root, key="k"):
    folder = root / "data" / key / "content"
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


WHOLE = ["bundle/scoring.zip", "bundle/truth.csv"]
LIFTED = ["scoring.zip", "truth.csv"]


@pytest.mark.parametrize(
    ("kind", "name", "options", "files"),
    [
        ("program", "x.zip", {}, LIFTED),
        ("program", "download?id=1", {}, LIFTED),
        ("program", "x.zip", {"path": "."}, WHOLE),
        ("data", "x.zip", {}, WHOLE),
        ("data", "bundle.ZIP", {}, LIFTED),
        ("data", "my%20set é.npz?x=1", {}, ["my set é.npz"]),
        ("data", "x.zip", {"filename": "x.npz"}, ["x.npz"]),
        ("data", "x.zip", {"path": "./bundle/"}, LIFTED),
        ("data", "x.zip", {"path": "bundle/truth.csv"}, ["truth.csv"]),
        ("program", "x.zip", {"path": "bundle/scoring.zip"}, ["scoring/score.py"]),
        ("program", "x.zip", {"path": "bundle/scoring.zip/scoring"}, ["score.py"]),
        ("data", "bundle.zip", {"unpack_inner_zips": True}, ["scoring.zip", "scoring/scoring/score.py", "truth.csv"]),
    ],
)
def test_a_source_is_staged_once(tmp_path, server, kind, name, options, files):
    request = StagingRequest(kind, "k", f"{server.url}/{name}", **options)
    result = stage(request, tmp_path)
    assert (result.reason, result.sha256, result.size, result.files) == (None, DIGEST, len(BUNDLE), len(files))
    assert content(tmp_path) == files
    assert stage(request, tmp_path) == result
    assert len(server.seen) == 1


def test_sources_in_one_archive_share_the_download(tmp_path, server):
    requests = [StagingRequest("data", key, f"{server.url}/x.zip", sha256=DIGEST, path="bundle") for key in "abcd"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda request: stage(request, tmp_path), requests))
    assert [content(tmp_path, key) for key in "abcd"] == [LIFTED] * 4
    assert len(server.seen) == 1


def test_only_the_organisers_uploads_can_be_staged(tmp_path):
    request = StagingRequest("program", "k", upload=DIGEST)
    receive(tmp_path, Area.SUBMISSIONS, [BUNDLE], "x.zip")
    assert stage(request, tmp_path).reason == "UploadNotFound"
    receive(tmp_path, Area.ORGANISER, [BUNDLE], "x.zip")
    assert (stage(request, tmp_path).reason, content(tmp_path)) == (None, LIFTED)


TRUNCATED_REPLY = (200, {"Content-Length": 999}, b"PK")


@pytest.mark.parametrize(
    ("script", "options", "reason", "words", "requests"),
    [
        ([(503, {}, b""), TRUNCATED_REPLY], {}, None, "", 3),
        ([(404, {}, b"")], {}, "DownloadFailed", "HTTP 404", 1),
        ([(503, {}, b"")] * 3, {}, "DownloadFailed", "HTTP 503", 3),
        ([TRUNCATED_REPLY] * 3, {}, "DownloadFailed", "cut short", 3),
        ([(302, {"Location": "/x"}, b"")] * 11, {}, "DownloadFailed", "redirects", 11),
        ([(302, {"Location": "ftp://127.0.0.1/x?secret"}, b"")], {}, "UrlNotAllowed", "Only http", 1),
        ([(200, {}, b"<html>")], {}, "BadArchive", "web page", 1),
        ([], {"sha256": "0" * 64}, "ChecksumMismatch", DIGEST, 1),
        ([], {"path": "bundle/nothing"}, "DataMissing", "'scoring.zip', 'truth.csv'", 1),
        ([], {"path": "../original"}, "DataMissing", "'bundle'", 1),
    ],
)
def test_a_download_is_retried_or_fails_with_its_cause_and_no_credentials(
    tmp_path, server, script, options, reason, words, requests
):
    server.script = list(script)
    url = f"http://me:secret@127.0.0.1:{server.server_port}/x.zip?token=secret"
    result = stage(StagingRequest("data", "k", url, **options), tmp_path)
    assert (result.reason, len(server.seen)) == (reason, requests)
    assert words in result.message
    assert "secret" not in result.message
    assert (tmp_path / "data/k").exists() == (reason is None)


def test_a_silent_server_times_out(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "RETRY_PAUSES", ())
    monkeypatch.setattr(web, "STALL_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = stage(StagingRequest("data", "k", f"http://127.0.0.1:{silent.getsockname()[1]}/x"), tmp_path)
    assert "did not answer in time" in result.message


def test_authorization_stays_with_its_host(tmp_path, server):
    (tmp_path / "Authorization").write_text("\ufeffBearer t\r\n")
    server.script = [(302, {"Location": to}, b"") for to in ("/same", f"http://localhost:{server.server_port}/other")]
    assert (
        stage(StagingRequest("data", "k", f"{server.url}/x.zip"), tmp_path, read_credentials(tmp_path)).reason is None
    )
    assert server.seen == [("/x.zip", "Bearer t"), ("/same", "Bearer t"), ("/other", None)]


@pytest.mark.parametrize(
    ("options", "redirected", "reason", "requests"),
    [
        ({}, False, "UrlNotAllowed", 0),
        ({"allowed_hosts": ["127.0.0.1"]}, True, "UrlNotAllowed", 1),
        ({"allowed_hosts": ["127.0.0.1"], "max_bytes": 10}, False, "TooLarge", 1),
        ({"allowed_hosts": ["127.0.0.1", "LocalHost"]}, True, None, 2),
    ],
)
def test_a_submissions_url_is_checked_for_its_hosts_and_size(tmp_path, server, options, redirected, reason, requests):
    server.script = [(302, {"Location": f"http://localhost:{server.server_port}/y"}, b"")] * redirected
    result = stage(StagingRequest("submission", url=f"{server.url}/x.zip", **options), tmp_path)
    assert (result.reason, len(server.seen)) == (reason, requests)
    assert (tmp_path / Area.SUBMISSIONS / DIGEST / "content/bundle/truth.csv").exists() == (reason is None)


@pytest.mark.parametrize("url", ["s3://bucket/x", "http://", "http://[x", "http://127.0.0.1:port/", "x.zip"])
def test_a_submissions_malformed_url_is_refused(tmp_path, url):
    assert stage(StagingRequest("submission", url=url), tmp_path).reason in ("UrlNotAllowed", "DownloadFailed")


def test_only_global_unicast_addresses_are_public():
    public = ["8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
    private = [
        "127.0.0.1",
        "0.0.0.0",
        "10.0.0.1",
        "172.16.0.1",
        "192.168.0.1",
        "169.254.0.1",
        "100.64.0.1",
        "224.0.0.1",
    ]
    private += [
        "::",
        "::1",
        "fe80::1",
        "fd00::1",
        "ff02::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "::a00:1",
    ]
    assert [address for address in public + private if is_public(address)] == public
    assert not may_connect("example.org", ["8.8.8.8", "10.0.0.1"], [])


@pytest.mark.parametrize("scheme", ["s3", "gs", "az"])
def test_requests_go_unsigned_without_a_login(scheme):
    assert store_options(scheme, {"OTHER": "x"}) == {"skip_signature": True}


@pytest.mark.parametrize(
    ("secret", "words"),
    [
        ({"AWS_ACCESS_KEY_ID": "x"}, "Add AWS_SECRET_ACCESS_KEY"),
        ({"AWS_ENDPOINT_URL": "127.0.0.1:9000"}, "as a URL"),
        ({"AWS_REGION": '"eu-west-1"'}, "AWS_REGION must be a name"),
    ],
)
def test_mistakes_in_the_secret_are_named(secret, words):
    with pytest.raises(Failure, match=words):
        store_options("s3", secret)


def test_the_termination_message_fits():
    text = termination_message(StagingResult("BadArchive", "Do this.\n" + "語" * 5000))
    assert len(text) < 4096
    assert StagingResult.loads(text).message.startswith("Do this.\n語")
