"""Gives the pods that fetch something their proxy, their CAs and their ServiceAccount."""

from podium.api.settings import Settings
from podium.api.staging import Staging, staging_of
from podium.contract.network import LOGIN_VARIABLES, Network, entries_of
from podium.contract.objects import Json
from podium.workloads import pods

# AKS gives its workload identity only to pods with this label. Other clusters ignore it.
_AKS_LABEL = {"azure.workload.identity/use": "true"}


def for_submission(settings: Settings, own: Staging | None) -> Staging:
    """Returns what a pod that fetches for a Submission gets: the proxy and the CAs, but never the identity."""
    return staging_of(own, settings.staging).model_copy(update={"service_account_name": None})


def variables(staging: Staging) -> list[Json]:
    network = Network(
        proxy=staging.proxy or "",
        no_proxy=",".join(entries_of(staging.no_proxy or "")),
        ca_bundle=staging.ca_bundle or "",
        has_identity=bool(staging.service_account_name),
    )
    env = pods.literal_variables(network.variables())
    if secret := staging.proxy_secret_ref:
        env += [
            {"name": name, "valueFrom": {"secretKeyRef": {"name": secret.name, "key": key}}}
            for key, name in LOGIN_VARIABLES.items()
        ]
    return env


def with_identity(template: Json, staging: Staging) -> Json:
    """Runs the pod as the ServiceAccount, if there is one. It still gets no token for the Kubernetes API."""
    if not staging.service_account_name:
        return template
    return {
        "metadata": template["metadata"] | {"labels": _AKS_LABEL | template["metadata"]["labels"]},
        "spec": template["spec"] | {"serviceAccountName": staging.service_account_name},
    }
