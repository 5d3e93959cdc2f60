"""Provides a Scenario whose Phases keep standby pods, and whose Submissions must use them."""

from podium.kube.resources import JOBS, PHASES, PODS, SUBMISSIONS
from tests.cluster import release
from tests.cluster.kube import condition, until
from tests.cluster.scenario import Scenario

IDLE = "podium.dev/standby,!podium.dev/submission"


def idle_jobs(scenario):
    return {job["metadata"]["name"] for job in scenario.list(JOBS, IDLE)}


def idle_pods(scenario):
    return [pod for pod in scenario.list(PODS, IDLE) if "deletionTimestamp" not in pod["metadata"]]


def count(scenario, metric, phase="main", **labels):
    return release.metric(f"podium_standby_{metric}", namespace=scenario.namespace, phase=phase, **labels)


def await_ready(scenario, number=1, phase="main"):
    """Waits until this many of the Phase's standby pods are ready, and no other is starting."""

    def is_ready():
        return (count(scenario, "pods", phase, state="Ready"), count(scenario, "pods", phase)) == (number, number)

    until(is_ready, lambda: f"{number} standby pods: {condition(scenario.get(PHASES, phase), 'Standby')}")


class StandbyScenario(Scenario):
    """Runs a test's Submissions in standby pods, wherever its Phase can have them."""

    def phase(self, name="main", competition="contest", **spec):
        return super().phase(name, competition, standby=1, **spec)

    def submit(self, answer="score: 1", phase="main", *arguments, **spec):
        self.wait(phase, lambda status: condition({"status": status}, "Standby"), PHASES)
        if self._keeps_all(phase):
            await_ready(self, 2 if self.get(PHASES, phase)["spec"]["isolation"] == "SeparatePods" else 1, phase)
        return super().submit(answer, phase, *arguments, **spec)

    def finished(self, name):
        status, spec = super().finished(name), self.get(SUBMISSIONS, name)["spec"]
        if self._keeps_all(spec["phase"]) and "image" not in spec["source"]:
            assert all(run.get("standby") for run in status["runs"] if "pod" in run), status
        return status

    def _keeps_all(self, phase):
        return condition(self.get(PHASES, phase), "Standby")["status"] == "True"
