"""The installed operator."""

import json
from contextlib import contextmanager

from prometheus_client.parser import text_string_to_metric_families

from podium.kube.resources import LEASES, PODS
from tests.cluster import kube
from tests.cluster.kube import until
from tests.cluster.scenario import ROOT

NAMESPACE = "podium-system"
CHART = ROOT / "helm" / "podium"


def pods():
    found = kube.request("GET", PODS.path(NAMESPACE), labelSelector="app.kubernetes.io/name=podium")["items"]
    return [pod for pod in found if "deletionTimestamp" not in pod["metadata"]]


def leader():
    def holder():
        name = kube.request("GET", LEASES.path(NAMESPACE, "podium"))["spec"].get("holderIdentity")
        return name if name in [pod["metadata"]["name"] for pod in pods()] else None

    return until(holder, "a leader")


def fetch(pod, path):
    return kube.request("GET", f"{PODS.path(NAMESPACE)}/{pod}:8080/proxy/{path}")


def samples(pod=None):
    families = text_string_to_metric_families(fetch(pod or leader(), "metrics"))
    return [sample for family in families for sample in family.samples]


def metric(name, pod=None, **labels):
    return sum(one.value for one in samples(pod) if one.name == name and labels.items() <= one.labels.items())


def process_id(pod):
    """The operator's process, as the node sees it."""
    status = kube.request("GET", PODS.path(NAMESPACE, pod))["status"]["containerStatuses"][0]
    container = status["containerID"].partition("://")[2]
    tasks = kube.run(ROOT / "hack/cluster", "exec", "ctr", "--namespace", "k8s.io", "tasks", "list").stdout
    return next(line.split()[1] for line in tasks.splitlines() if line.startswith(container))


def send_signal(name, process):
    kube.run(ROOT / "hack/cluster", "exec", "sh", "-c", f"kill -{name} {process}")


def scale(replicas):
    patch = json.dumps({"spec": {"replicas": replicas}})
    kube.run("kubectl", "-n", NAMESPACE, "patch", "deployment/podium", "--field-manager=helm", "-p", patch)
    everyone = "kubectl", "-n", NAMESPACE, "get", "pods", "-o", "name"  # those that are ending too
    until(lambda: len(kube.run(*everyone).stdout.split()) == replicas, "the operator's pods")


@contextmanager
def stopped():
    replicas = len(pods())
    try:
        scale(0)
        yield
    finally:
        scale(replicas)
        kube.run("kubectl", "-n", NAMESPACE, "rollout", "status", "deployment/podium", "--timeout=240s")


def helm(*arguments, **options):
    return kube.run("helm", "-n", NAMESPACE, *arguments, **options)


def values():
    return json.loads(helm("get", "values", "podium", "-o", "json").stdout)


def install(given, chart=CHART):
    helm("upgrade", "--install", "podium", chart, "--wait", "-f", "-", input=json.dumps(given))
    until(lambda: metric("podium_leader"), "the leader to act")
