"""Starts the loopback servers, and hides the user's own kubeconfig, proxy and ~/.netrc."""

import asyncio
import os
import subprocess
import threading
from socket import AF_INET

import pytest
import yaml

from tests.unit.kube.servers import REMOTE_HOST, ApiServer, Proxy

# Like the CAs of older EKS clusters, these certificates have no key identifiers.
OPENSSL_CONFIG = f"""
[req]
distinguished_name = name
[name]
[ca]
basicConstraints = critical, CA:TRUE
keyUsage = keyCertSign
subjectKeyIdentifier = none
authorityKeyIdentifier = none
[leaf]
subjectAltName = IP:127.0.0.1, DNS:{REMOTE_HOST}, DNS:kubernetes.invalid
subjectKeyIdentifier = none
authorityKeyIdentifier = none
"""


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("KUBERNETES_", "NETRC", "PODIUM_TOKEN")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.setattr("podium.kube.login.SERVICE_ACCOUNT", tmp_path / "serviceaccount")


@pytest.fixture(autouse=True)
def names_resolve_to_loopback(monkeypatch):
    async def resolve(self, host, port, family):
        return [{"hostname": host, "host": "127.0.0.1", "port": port, "family": AF_INET, "proto": 0, "flags": 0}]

    monkeypatch.setattr("aiohttp.DefaultResolver.resolve", resolve)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """Returns a folder with a CA, the certificates that it signed, and a CA that signed none of them."""
    folder = tmp_path_factory.mktemp("certificates")
    (folder / "openssl.cnf").write_text(OPENSSL_CONFIG)
    for name in ("ca", "other-ca", "server", "alice", "bob"):
        command = "openssl req -x509 -config openssl.cnf -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        command += f" -subj /CN={name} -keyout {name}.key -out {name}.crt"
        command += " -extensions ca" if name.endswith("ca") else " -extensions leaf -CA ca.crt -CAkey ca.key"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def start():
    """Returns a function that starts a server, which runs until the test ends."""
    loop, servers, finished = asyncio.new_event_loop(), [], asyncio.Event()

    async def serve():
        await finished.wait()
        for server in servers:
            await server.stop()

    def run():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(serve())

    def start_server(server):
        asyncio.run_coroutine_threadsafe(server.start(), loop).result()
        servers.append(server)
        return server

    thread = threading.Thread(target=run)
    thread.start()
    yield start_server
    loop.call_soon_threadsafe(finished.set)
    thread.join()


@pytest.fixture
def server(start, certificates):
    return start(ApiServer(certificates))


@pytest.fixture
def proxy(start, server):
    return start(Proxy(server.port))


@pytest.fixture
def kubeconfig(server, certificates, tmp_path):
    """Writes a kubeconfig for `server`, and returns a function that rewrites it with other settings."""

    def write(user=None, host="127.0.0.1", **cluster):
        defaults = {"server": f"https://{host}:{server.port}", "certificate-authority": str(certificates / "ca.crt")}
        cluster = defaults | {key.replace("_", "-"): value for key, value in cluster.items()}
        config = {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "contest"}}],
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user or {"token": "secret"}}],
        }
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))

    write()
    return write


@pytest.fixture
def service_account(server, certificates, tmp_path, monkeypatch):
    """Sets up what the kubelet gives to a pod, and returns the folder that holds the token."""
    folder = tmp_path / "serviceaccount"
    folder.mkdir()
    for name, text in {
        "token": "first",
        "namespace": "podium",
        "ca.crt": (certificates / "ca.crt").read_text(),
    }.items():
        (folder / name).write_text(text)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
    return folder


@pytest.fixture
def waits(monkeypatch):
    """Makes `asyncio.sleep` return at once, and returns the list of the delays that were asked for."""
    delays, sleep = [], asyncio.sleep

    async def record(delay):
        if delay:
            delays.append(delay)
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", record)
    return delays
