"""Checks the metrics and dashboards with a real Prometheus, which scrapes both replicas while a competition runs."""

import json
import socket
import subprocess
from collections import Counter
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
import requests
import yaml

from podium.kube.resources import COMPETITIONS, PODS, SUBMISSIONS
from tests.cluster import kube, release
from tests.cluster.kube import until
from tests.cluster.scenario import RUN_SUBMISSION
from tests.monitoring import dashboards

SCRIPT_THAT_SCORES = "echo score: 0.987654 >$PODIUM_OUTPUT/answer"


@pytest.fixture
def query(tmp_path):
    """Starts Prometheus, and gives a function that returns the series of a PromQL expression."""
    host, session = kube.connection()
    tls = {"ca_file": session.verify} | dict(zip(("cert_file", "key_file"), session.cert or (), strict=False))
    scheme, _, token = session.headers.get("Authorization", "").partition(" ")
    targets = [
        {
            "targets": [urlsplit(host).netloc],
            "labels": {
                "instance": name,
                "__metrics_path__": f"{PODS.path(release.NAMESPACE)}/{name}:8080/proxy/metrics",
            },
        }
        for name in (pod["metadata"]["name"] for pod in release.pods())
    ]
    job = {"job_name": "podium", "scheme": "https", "tls_config": tls, "static_configs": targets}
    job |= {"authorization": {"type": scheme, "credentials": token}} if token else {}
    (tmp_path / "config.yaml").write_text(
        yaml.safe_dump({"global": {"scrape_interval": "3s"}, "scrape_configs": [job]})
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def ask(expression):
        with suppress(requests.ConnectionError):
            response = requests.get(f"http://{address}/api/v1/query", {"query": expression}, timeout=60)
            assert response.status_code in (200, 503), response.text
            if response.ok:
                return [series for series in response.json()["data"]["result"] if series["value"][1] != "NaN"]
        return []

    command = ["prometheus", "--config.file=config.yaml", f"--web.listen-address={address}", "--log.level=warn"]
    with subprocess.Popen(command, cwd=tmp_path) as server:
        try:
            yield ask
        finally:
            server.kill()


def test_the_dashboards_have_data_and_the_counts_are_right(scenario, web, query):
    (web.folder / "data.txt").write_text("1")
    scenario.competition(maxConcurrentRuns=0)
    scenario.phase(ingestion=RUN_SUBMISSION, inputData={"url": f"{web.url}/data.txt"})
    names = [
        scenario.submit(script=script, participant="team-violet")
        for script in (SCRIPT_THAT_SCORES, SCRIPT_THAT_SCORES, "exit 1")
    ]
    selector = f'namespace="{scenario.namespace}"'

    def value(expression):
        return sum(float(series["value"][1]) for series in query(expression))

    until(lambda: value(f"podium_runs_waiting{{{selector}}}") == 3, "three runs to be seen waiting")
    until(
        lambda: sorted(series["value"][1] for series in query("podium_leader")) == ["0", "1"], "a leader and a standby"
    )
    scenario.edit(COMPETITIONS, "contest", maxConcurrentRuns=1)
    states = Counter(scenario.finished(name)["state"] for name in names)
    assert states == Counter(submission["status"]["state"] for submission in scenario.list(SUBMISSIONS))

    def counted():
        results = query(f"sum by (state) (podium_submissions{{{selector}}}) > 0")
        return {series["metric"]["state"]: int(series["value"][1]) for series in results}

    until(lambda: counted() == states == {"Succeeded": 2, "Failed": 1}, counted)
    until(lambda: value(f'podium_runs_total{{{selector},reason="IngestionFailed"}}') == 1, "the failure to be counted")
    for panel in (panel for dashboard in dashboards() for panel in dashboard["panels"]):
        expression = panel["targets"][0]["expr"].replace("$__rate_interval", "10m")
        expression = expression.replace("$namespace", scenario.namespace).replace("$competition", ".*")
        until(lambda expression=expression: query(expression), f"data for {expression}")

    labels = json.dumps([series["metric"] for series in query(f"{{{selector}}}")])
    assert not any(word in labels for word in ("team-violet", "0.987654", *names))
    log = kube.run("kubectl", "logs", "-n", release.NAMESPACE, release.leader()).stdout
    lines = [json.loads(line) for line in log.splitlines()]
    assert set(names) <= {line.get("submission") for line in lines if line.get("namespace") == scenario.namespace}


@pytest.mark.serial
def test_the_counts_are_right_after_the_leader_is_replaced(contest):
    contest.phase()
    contest.scores(contest.submit())
    old = release.leader()
    kube.run("kubectl", "delete", "pod", "-n", release.NAMESPACE, old)
    until(lambda: release.metric("podium_leader"), "a new leader")
    assert release.leader() != old
    assert release.metric("podium_submissions", namespace=contest.namespace) == 1
    assert release.metric("podium_submissions", namespace=contest.namespace, state="Succeeded") == 1
    kube.run("kubectl", "rollout", "status", "-n", release.NAMESPACE, "deployment/podium")
