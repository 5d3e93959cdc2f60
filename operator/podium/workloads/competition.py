"""Builds a Competition's long-lived objects: its claim, its NetworkPolicy and the template of the CLI's pod."""

from podium.api.competition import Competition, Volume
from podium.api.settings import Settings
from podium.contract import labels, volume
from podium.contract.objects import Json
from podium.workloads import pods


def claim_name(competition: Competition) -> str:
    return competition.spec.storage.existing_claim or f"podium-{competition.name}"


def metadata(competition: Competition, name: str, owned: bool = True) -> Json:
    return {
        "name": name,
        "labels": labels.MANAGED | {labels.COMPETITION: competition.name},
        "ownerReferences": [competition.reference()] if owned else [],
    }


def binding_of(account: Json, namespace: str) -> Json:
    """Binds a ServiceAccount to the Role of the same name."""
    name = account["metadata"]["name"]
    return account | {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
    }


def claim(settings: Settings, competition: Competition) -> Json:
    storage = competition.spec.storage
    mode = storage.access_mode if "access_mode" in storage.model_fields_set else settings.storage.access_mode
    spec: Json = {"accessModes": [mode], "resources": {"requests": {"storage": str(storage.size)}}}
    if class_name := storage.storage_class_name or settings.storage.class_name:
        spec["storageClassName"] = class_name
    return {"metadata": metadata(competition, claim_name(competition), storage.reclaim == "Delete"), "spec": spec}


def network_policy(competition: Competition) -> Json:
    selector = {"matchLabels": {labels.COMPETITION: competition.name, labels.NETWORK: "None"}}
    return {
        "metadata": metadata(competition, f"{competition.name}-deny-all"),
        # The empty lists take the place of any rule that someone adds.
        "spec": {"podSelector": selector, "policyTypes": ["Ingress", "Egress"], "ingress": [], "egress": []},
    }


def transfer_template(settings: Settings, competition: Competition, store: Volume) -> Json:
    mounts: list[Json] = [{"name": pods.STORE, "mountPath": volume.MOUNT}]
    spec = {
        "containers": [pods.podium_container(settings, "agent", ["podium.store.agent", "idle"], mounts, [])],
        "volumes": [pods.store_volume(store)],
    }
    pod_labels = {labels.ROLE: "transfer", labels.COMPETITION: competition.name, labels.NETWORK: "None"}
    own = metadata(competition, f"{competition.name}-transfer")
    return {
        "metadata": own | {"labels": own["labels"] | {labels.REUSABLE: "true"}},
        "template": pods.pod_template(settings, competition.spec.pod, store, pod_labels, spec),
    }
