"""Tests looking up an image, against a registry on loopback that wants a token or a basic login."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from podium.contract.images import ImageName, ImageRequest
from podium.contract.network import DIRECT, Network
from podium.store import resolve as resolving
from podium.store.pull_secrets import logins_for
from tests import outside

CONFIG_TYPE = "application/vnd.docker.container.image.v1+json"
BASIC = f"Basic {base64.b64encode(b'organiser:pass:word').decode()}"


class Handler(BaseHTTPRequestHandler):
    """Plays a registry with one repository, red/model, and its login server."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        server, url, given = self.server, urlsplit(self.path), self.headers["Authorization"]
        server.paths.append(url.path)
        if status := (server.faults.get(url.path.split("/")[1]) or [None]).pop(0):
            return self.answer(status)
        if url.path == "/token":
            assert parse_qs(url.query) == {"service": ["test"], "scope": ["repository:red/model:pull"]}
            token = "valid" if given == BASIC or server.scheme == "Anyone" else "powerless"
            return self.answer(401 if given not in (None, BASIC) else 200, json.dumps({"token": token}).encode())
        if given != (BASIC if server.scheme == "Basic" else "Bearer valid"):
            bearer = f'Bearer realm="{server.url}/token",service="test",scope="repository:red/model:pull"'
            return self.answer(401, challenge='Basic realm="test"' if server.scheme == "Basic" else bearer)
        document = server.documents.get(url.path.removeprefix("/v2/red/model/").partition("/")[2])
        return self.answer(200 if document else 404, document or b"")

    def answer(self, status, body=b"", challenge=""):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("WWW-Authenticate", challenge)
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serving(ca=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if ca:
            server.socket = ca.context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if ca else 'http'}://{server.host}"
        server.scheme, server.documents, server.faults, server.paths = "Bearer", {}, {}, []
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def registry():
    with serving() as server:
        yield server


def add(server, document, tag=None):
    data = json.dumps(document).encode()
    digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
    server.documents |= dict.fromkeys([digest, tag], data)
    return digest


def add_image(server, tag="1", architecture="amd64", layers=({"size": 700}, {"size": 300}), **config):
    config = {"Entrypoint": ["python"], "Cmd": ["run.py"]} | config
    digest = add(server, {"os": "linux", "architecture": architecture, "config": config})
    return add(server, {"config": {"mediaType": CONFIG_TYPE, "digest": digest}, "layers": layers}, tag)


def add_index(server, digests):
    def platform(name):
        return dict(zip(("os", "architecture", "variant"), name.split("/"), strict=False))

    return add(server, {"manifests": [{"digest": d, "platform": platform(name)} for name, d in digests.items()]}, "1")


def write_secret(folder, name, content, key=".dockerconfigjson"):
    (folder / name).mkdir(exist_ok=True)
    (folder / name / key).write_text(json.dumps(content))


@pytest.fixture
def look_up(tmp_path, monkeypatch):
    monkeypatch.setattr(resolving.time, "sleep", lambda _: None)

    def run(server, password="pass:word", host=None, network=DIRECT, **fields):
        host = host or server.host
        write_secret(tmp_path, "a", {"auths": {f"{host}/red": {"username": "expired", "password": "x"}}})
        write_secret(tmp_path, "b", {"auths": {host: {"username": "organiser", "password": password}}})
        fields = {"max_bytes": 1000, "architecture": "amd64", "plain_http": "https" not in server.url} | fields
        return resolving.resolve(ImageRequest(f"{host}/red/model:1", **fields), tmp_path, network)

    return run


@pytest.mark.parametrize(("scheme", "password"), [("Bearer", "pass:word"), ("Basic", "pass:word"), ("Anyone", "wrong")])
def test_each_login_is_tried_and_then_none(registry, look_up, scheme, password):
    registry.scheme = scheme
    digest = add_image(registry, User="user", Env=["PATH=/bin", "a.b=1", "IFS=x"])
    result = look_up(registry, password)
    assert (result.reason, result.reference, result.size) == (None, f"{registry.host}/red/model@{digest}", 1000)
    assert vars(result.start) == {"command": ["python", "run.py"], "user": "user", "env": ["a.b=1", "IFS=x"]}


@pytest.mark.parametrize("scheme", ["Bearer", "Basic"])
def test_a_missing_image_is_told_from_one_that_may_be_private(registry, look_up, scheme):
    registry.scheme = scheme
    assert "is not in its registry" in look_up(registry).message
    add_image(registry)
    assert "is private" in look_up(registry, "wrong").message


def test_an_index_gives_the_plainest_manifest_of_the_clusters_platform(registry, look_up):
    digests = {"unknown/unknown": add(registry, {}), "linux/arm64": add_image(registry, None, "arm64")}
    digests |= {"linux/amd64/v3": add_image(registry, None, Cmd=["v3"]), "linux/amd64": add_image(registry, None)}
    index = add_index(registry, digests)
    for architecture in ("amd64", "arm64"):
        result = look_up(registry, architecture=architecture)
        assert (result.reference.partition("@")[2], result.index_digest) == (digests[f"linux/{architecture}"], index)
    assert "is for linux/arm64 and linux/amd64, and the cluster" in look_up(registry, architecture="s390x").message


@pytest.mark.parametrize(
    ("image", "reason", "words"),
    [
        ({"architecture": "arm64"}, "InvalidImage", "Build it with --platform linux/amd64"),
        ({"layers": [{"size": 1001}]}, "TooLarge", "1001 bytes in its registry, over this Phase's 1000 bytes"),
        ({"layers": [{"size": 5000}, {"size": -4500}]}, "InvalidImage", "cannot be read"),
        ({"layers": [{"size": 1, "urls": ["http://127.0.0.1:9"]}]}, "InvalidImage", "outside its registry"),
        ({"Entrypoint": None, "Cmd": None}, "InvalidImage", "no ENTRYPOINT or CMD"),
        ({"Cmd": "python run.py"}, "InvalidImage", "cannot be read"),
        ({"Cmd": ["a\0b"]}, "InvalidImage", "cannot be read"),
        ({"Cmd": ["x" * 4000]}, "InvalidImage", "Put them in a script"),
        ({"Labels": {"a": "x" * (4 << 20)}}, "InvalidImage", "cannot be read"),
        ({"Volumes": {"//tmp/../podium/control/": {}}}, "InvalidImage", "VOLUME inside"),
        ({"Volumes": {"/output/masks": {}}}, "InvalidImage", "VOLUME inside"),
        ({"Volumes": {"/input": {}, "/output/": {}, "/podiums": {}}}, None, ""),
    ],
)
def test_an_image_that_could_not_run_is_refused_with_the_cause(registry, look_up, image, reason, words):
    add_image(registry, **image)
    result = look_up(registry)
    assert (result.reason, words in result.message) == (reason, True)


def test_a_manifest_cannot_lead_to_another_repository_or_pass_for_another(registry, look_up):
    add_index(registry, {"linux/amd64": "../../../blue/model/manifests/1"})
    assert look_up(registry).reason == "InvalidImage"
    assert not [path for path in registry.paths if "blue" in path]
    add_index(registry, {"linux/amd64": (digest := add_image(registry, None))})
    registry.documents[digest] += b" "
    assert look_up(registry).reason == "InvalidImage"


@pytest.mark.parametrize(("part", "status"), [("v2", 503), ("v2", 429), ("token", 500)])
def test_an_outage_of_the_registry_or_of_its_login_server_is_tried_again(registry, look_up, part, status):
    add_image(registry)
    registry.faults[part] = [status] * 3
    result = look_up(registry)
    assert (result.reason, result.message.endswith(f"HTTP {status}")) == ("RegistryUnavailable", True)
    assert look_up(registry, patience=60).reason is None


def test_a_private_ca_and_a_proxy_are_used_and_named_when_they_are_lacking(registry, look_up, tmp_path_factory):
    assert "submissionImages.plainHttp" in look_up(registry, plain_http=False).message
    ca = outside.PrivateCa(tmp_path_factory.mktemp("ca"), "127.0.0.1")
    with serving(ca) as secure, outside.proxy_server("127.0.0.1") as proxy:
        add_image(secure)
        assert "staging.caBundle" in look_up(secure).message
        hidden = secure.host.replace("127.0.0.1", outside.HIDDEN_HOST)
        assert "staging.proxy" in look_up(secure, host=hidden, network=Network(proxy.url, ca_bundle=ca.pem)).message
        network = Network(proxy.url, ca_bundle=ca.pem, login=tuple(outside.LOGIN.values()))
        assert look_up(secure, host=hidden, network=network).reason is None


@pytest.mark.parametrize(
    ("address", "image", "covers"),
    [
        ("https://index.docker.io/v1/", "red/model", True),
        ("https://r.example.org", "r.example.org/red/model", True),
        ("*.example.org", "r.example.org/red/model", True),
        ("*.example.org", "a.r.example.org/red/model", False),
        ("r.example.org", "r.example.org:5000/red/model", False),
        ("r.example.org/red/", "r.example.org/red/model", True),
        ("r.example.org/blue", "r.example.org/red/model", False),
    ],
)
def test_a_login_goes_only_to_the_address_that_it_is_for(tmp_path, address, image, covers):
    write_secret(tmp_path, "old", {address: {"auth": BASIC.removeprefix("Basic ")}}, ".dockercfg")
    assert logins_for(ImageName.parse(image), tmp_path) == [("organiser", "pass:word")] * covers
