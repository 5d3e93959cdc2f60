import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.cluster import release
from tests.cluster.scenario import Scenario


@pytest.fixture
def scenario():
    """A namespace of its own, under Pod Security `restricted`."""
    made = Scenario()
    yield made
    made.close()


@pytest.fixture
def elsewhere():
    """A second namespace."""
    made = Scenario()
    yield made
    made.close()


@pytest.fixture
def contest(scenario):
    scenario.competition()
    return scenario


@pytest.fixture
def values():
    """The chart's values, put back afterwards."""
    given = release.values()
    yield given
    release.install(given)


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
