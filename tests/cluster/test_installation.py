"""Follows the installation page: builds both images, pushes them, and installs a chart that pulls them."""

import re

import pytest

from podium.kube.resources import EVENTS
from tests.cluster import kube, release
from tests.cluster.scenario import ROOT

PAGE = ROOT / "docs/admins/installation.md"


def steps(registry, tag):
    """Returns the page's commands, with the reader's own registry and tag in the first line."""
    script = re.search(r"## Build, push and install.*?```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    script, count = re.subn(r"\AREGISTRY=\S+ TAG=\S+", f"REGISTRY={registry} TAG={tag}", script)
    assert count == 1, script
    return script


@pytest.fixture
def pull_secret(scenario):
    """The name of a Secret with the registry's password, in the operator's namespace and the scenario's."""
    name, registry = scenario.namespace, kube.setting("REGISTRY")
    login = (
        f"--docker-username={kube.setting('REGISTRY_USER')}",
        f"--docker-password={kube.setting('REGISTRY_PASSWORD')}",
    )
    for namespace in (release.NAMESPACE, scenario.namespace):
        kube.run(
            "kubectl",
            "-n",
            namespace,
            "create",
            "secret",
            "docker-registry",
            name,
            f"--docker-server={registry}",
            *login,
        )
    yield name
    kube.request("DELETE", kube.SECRETS.path(release.NAMESPACE, name))


def await_pull(namespace, image):
    def pulled():
        events = kube.request("GET", EVENTS.path(namespace), fieldSelector="reason=Pulled")["items"]
        return any(f'Successfully pulled image "{image}"' in event["message"] for event in events)

    kube.until(pulled, f"a node to report that it pulled {image}")


@pytest.mark.serial
def test_the_pages_steps_install_from_a_registry_with_or_without_a_secret(
    pull_secret, values, scenario, elsewhere, docker_shell
):
    tag = scenario.namespace  # new, so that no node has the images under these names
    open_to_nodes, private = (f"{kube.setting('REGISTRY')}/{folder}" for folder in ("contest", "private"))

    docker_shell(steps(open_to_nodes, tag))
    assert scenario.scores("pi-red-1")
    await_pull(release.NAMESPACE, f"{open_to_nodes}/podium-operator:{tag}")
    await_pull(scenario.namespace, f"{open_to_nodes}/podium-runtime:{tag}")

    docker_shell(steps(private, tag).replace(" --wait ", f" --wait --set 'imagePullSecrets[0].name={pull_secret}' "))
    await_pull(release.NAMESPACE, f"{private}/podium-operator:{tag}")
    release.await_rollout()
    # First without the Secret, since any pod may use an image that its node already has.
    elsewhere.competition()
    elsewhere.phase()
    assert private in elsewhere.failure(elsewhere.submit(), "ImageUnavailable")
    scenario.competition()
    scenario.phase()
    assert scenario.scores(scenario.submit()) == {"score": 1}
    await_pull(scenario.namespace, f"{private}/podium-runtime:{tag}")
