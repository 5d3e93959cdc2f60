"""Gives the cluster tests their namespaces, the chart's values and a web server."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.cluster import kube, release
from tests.cluster.registry import Registry
from tests.cluster.scenario import ROOT, Scenario


@pytest.fixture
def scenario():
    """A new namespace for this test, under Pod Security `restricted`."""
    scenario = Scenario()
    yield scenario
    scenario.close()


@pytest.fixture
def elsewhere():
    """A second namespace."""
    scenario = Scenario()
    yield scenario
    scenario.close()


@pytest.fixture
def contest(scenario):
    """The `scenario`, with a default Competition named `contest`."""
    scenario.competition()
    return scenario


@pytest.fixture
def registry(scenario):
    """The scenario's own folder in the registry, and its pull Secret."""
    return Registry(scenario)


@pytest.fixture
def docker_shell(scenario, tmp_path):
    """A function that runs commands in the clone, with a stand-in for docker, and the scenario's namespace current."""
    (tmp_path / "docker").symlink_to(ROOT / "hack/docker-stand-in")
    kubeconfig = shutil.copy(os.environ["KUBECONFIG"], tmp_path / "kubeconfig")
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "KUBECONFIG": str(kubeconfig)}
    kube.run("kubectl", "config", "set-context", "--current", "--namespace", scenario.namespace, env=environment)
    return lambda script: kube.run("bash", "-euc", script, cwd=ROOT, env=environment)


@pytest.fixture
def values():
    """The installed chart's values. They are installed again after the test."""
    original = release.values()
    yield original
    release.install(original)


@pytest.fixture
def web(tmp_path):
    """Serves `web.folder` to pods at `web.url`, and lists the paths asked for in `web.requests`."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            server.requests.append(self.path)
            super().do_GET()

    folder = tmp_path / "served"
    folder.mkdir()
    server = ThreadingHTTPServer((os.environ["PODIUM_TEST_HOST"], 0), partial(Handler, directory=folder))
    server.folder, server.requests = folder, []
    server.host = server.server_address[0]
    server.url = f"http://{server.host}:{server.server_address[1]}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
