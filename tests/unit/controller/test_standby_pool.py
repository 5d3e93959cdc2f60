"""Runs the real operator with standby pods against the in-memory API, for faults that a cluster cannot be timed to."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from podium.api.common import find_condition
from podium.api.phase import Phase
from podium.api.settings import Settings
from podium.contract import labels, standby
from podium.contract.report import Report
from podium.contract.standby import Assignment
from podium.kube.api import ApiError
from podium.kube.resources import COMPETITIONS, JOBS, PHASES, SUBMISSIONS
from tests.unit.controller.simulation.api import Server
from tests.unit.controller.simulation.pods import Pods
from tests.unit.controller.simulation.process import OperatorProcess
from tests.unit.controller.simulation.virtual_time import VirtualClock, VirtualLoop

SETTINGS = Settings(image="podium", runtime_image="runtime:1")


class Referee:
    """Answers as a standby pod's referee does, and scores at once."""

    def __init__(self, given):
        self._given, self._lines = given, asyncio.Queue()
        self._lines.put_nowait(standby.READY)

    async def send(self, line):
        if line:
            self._given.append(Assignment.loads(line).plan.entrant.name)
        for answer in (standby.TAKEN, Report("Scored", "Scored.", {"score": 1}).dumps()) if line else [standby.READY]:
            self._lines.put_nowait(answer)

    async def lines(self):
        while True:
            yield await self._lines.get()


class Cluster:
    """A Phase with `standby: 2`."""

    def __init__(self):
        self.loop, self.given = VirtualLoop(), []
        self.clock = VirtualClock(self.loop)
        self.server = Server(self.clock)
        self._pods, self._started = Pods(self.server, {}, {}), set()
        self.server.create(COMPETITIONS, {"metadata": {"name": "digits"}, "spec": {}})
        spec = {"competition": "digits", "scoring": {"command": ["score"]}, "standby": 2}
        self.server.create(PHASES, {"metadata": {"name": "main"}, "spec": spec})

    @asynccontextmanager
    async def connect(self, *_):
        yield Referee(self.given)

    def start_operator(self):
        self.operator = OperatorProcess(self.server, self.loop, self.clock, SETTINGS)

    def work(self, seconds):
        for _ in range(seconds):
            self.operator.catch_up()
            for name in self.idle_jobs() - self._started:
                self._started.add(name)
                self._pods.advance(name)
                self._pods.advance(name)
            self.operator.catch_up()
            self.loop.advance(1)

    def idle_jobs(self):
        jobs = self.server.objects[JOBS].items()
        return {name for name, job in jobs if labels.SUBMISSION not in job["metadata"]["labels"]}

    def submit_until_its_write(self, name):
        """Returns the request that would store the Submission's first status."""
        spec = {"phase": "main", "participant": "red", "source": {"files": {"a": "1"}}}
        self.server.create(SUBMISSIONS, {"metadata": {"name": name}, "spec": spec})
        self.operator.deliver(SUBMISSIONS)
        for _ in range(10):
            for request in self.operator.api.in_flight:
                if request.resource is SUBMISSIONS:
                    return request
                request.serve()
            self.loop.advance()
        raise AssertionError("It wrote no status.")

    def run_of(self, name):
        return self.server.get(SUBMISSIONS, name)["status"]["runs"][0]


@pytest.fixture
def cluster(monkeypatch):
    cluster = Cluster()
    monkeypatch.setattr("podium.controller.context.connect_to_port", cluster.connect)
    cluster.start_operator()
    yield cluster
    cluster.operator.crash()
    for task in asyncio.all_tasks(cluster.loop):
        task.cancel()
    cluster.loop.advance()
    cluster.loop.close()


def test_idle_pods_cost_no_write_until_they_are_an_hour_old(cluster):
    cluster.work(90)
    first, version = cluster.idle_jobs(), cluster.server.version
    cluster.work(3500)
    assert (len(first), cluster.server.version) == (2, version)
    cluster.work(30)
    assert (len(cluster.idle_jobs()), cluster.idle_jobs() & first) == (2, set())


def test_a_pod_is_given_its_submission_only_once_that_is_recorded(cluster):
    cluster.work(5)
    write = cluster.submit_until_its_write("entry")
    assert cluster.given == []
    write.serve()
    cluster.work(5)
    assert (cluster.given, cluster.run_of("entry")["state"], len(cluster.idle_jobs())) == (["entry"], "Succeeded", 2)


@pytest.mark.parametrize("crashes", [False, True])
def test_a_pod_whose_record_may_have_been_stored_goes_to_nobody_and_costs_no_attempt(cluster, crashes):
    cluster.work(5)
    write = cluster.submit_until_its_write("entry")
    write.land()
    named = cluster.run_of("entry")["job"]
    assert named in cluster.idle_jobs()
    if crashes:
        cluster.operator.crash()
        cluster.server.delete(JOBS, named)  # its pod would stop by itself, which is tested with the rules
        cluster.start_operator()
    else:
        write.time_out()
    cluster.work(20)

    run = cluster.run_of("entry")
    assert (cluster.given, run["attempt"], run["restarts"], "standby" in run) == ([], 1, 1, False)
    assert (named in cluster.server.objects[JOBS], run["job"] in cluster.server.objects[JOBS]) == (False, True)


def test_a_job_that_is_refused_is_tried_less_and_less_often_also_beside_a_ready_one(cluster, monkeypatch):
    create, refused = cluster.server.create, []

    def within_quota(resource, body):
        if resource is JOBS and cluster.server.objects[JOBS]:
            refused.append(name := body["metadata"]["name"])
            raise ApiError(403, "Forbidden", f"{name} exceeded quota")
        return create(resource, body)

    def condition():
        return find_condition(Phase.model_validate(cluster.server.get(PHASES, "main")).status.conditions, "Standby")

    with monkeypatch.context() as quota:
        quota.setattr(cluster.server, "create", within_quota)
        cluster.work(100)
    assert (len(refused), condition().status, "exceeded quota" in condition().message) == (6, "False", True)
    cluster.work(60)
    assert (len(cluster.idle_jobs()), condition().status) == (2, "True")
