"""Builds the objects that run a Competition's site."""

from podium.api.common import GROUP, digest
from podium.api.competition import Competition, Volume
from podium.api.public import MOUNT, OIDC_MOUNT
from podium.api.settings import FINISHING_SECONDS, PORT, Settings
from podium.api.sources import Source
from podium.contract import labels, volume
from podium.contract.objects import Json
from podium.workloads import folders, pods, scheduling
from podium.workloads.competition import binding_of, metadata
from podium.workloads.volumes import Volumes

_UNROUTING_SECONDS = 5  # how long a pod that is being stopped still listens, while proxies learn of it


def site_name(competition: Competition) -> str:
    """Returns the name of the site's objects. It must suit a Service, whose rules are stricter than a Competition's."""
    name = competition.name
    if len(name) <= 58 and name[0].isalpha() and "." not in name:
        return f"{name}-site"
    return f"c-{name[:45].replace('.', '-')}-{digest(name, 6)}-site"


def _selector(competition: Competition) -> dict[str, str]:
    return {labels.ROLE: "site", labels.COMPETITION: competition.name}


def service_account(competition: Competition) -> Json:
    return {"metadata": metadata(competition, site_name(competition))}


def role(competition: Competition) -> Json:
    rules = [
        {"apiGroups": [GROUP], "resources": ["competitions", "phases"], "verbs": ["list", "watch"]},
        {
            "apiGroups": [GROUP],
            "resources": ["submissions", "participants"],
            "verbs": ["get", "list", "watch", "create", "patch"],
        },
    ]
    if competition.spec.site and competition.spec.site.console:
        rules.append({"apiGroups": [GROUP], "resources": ["auditrecords"], "verbs": ["get", "list", "create"]})
    return service_account(competition) | {"rules": rules}


def role_binding(competition: Competition) -> Json:
    return binding_of(service_account(competition), competition.namespace)


def service(competition: Competition) -> Json:
    ports = [{"name": "http", "port": 80, "targetPort": "http"}]
    return service_account(competition) | {"spec": {"selector": _selector(competition), "ports": ports}}


def ingress(competition: Competition) -> Json | None:
    if not (options := competition.spec.site and competition.spec.site.ingress):
        return None
    backend = {"service": {"name": site_name(competition), "port": {"name": "http"}}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
    spec: Json = {"rules": [{"host": options.host, "http": {"paths": paths}}]}
    if options.class_name:
        spec["ingressClassName"] = options.class_name
    if options.tls_secret_name:
        spec["tls"] = [{"hosts": [options.host], "secretName": options.tls_secret_name}]
    return {"metadata": service_account(competition)["metadata"] | {"annotations": options.annotations}, "spec": spec}


def disruption_budget(competition: Competition, store: Volume) -> Json | None:
    """Lets a drain take one replica at a time. A single replica has none, since it would block every drain."""
    if not store.shared:
        return None
    selector = {"matchLabels": _selector(competition)}
    spec = {"selector": selector, "maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"}
    return service_account(competition) | {"spec": spec}


def deployment(
    settings: Settings, competition: Competition, store: Volume, public: dict[str, Source]
) -> tuple[Json, list[Json]]:
    """Builds the Deployment, and the ConfigMaps of its inline files.

    The pod mounts each public source separately, and no other data.
    """
    volumes = Volumes(store, competition.reference())
    uploads = str(volume.Area.SUBMISSIONS)
    mounts: list[Json] = [
        {"name": pods.STORE, "subPath": uploads, "mountPath": f"{volume.MOUNT}/{uploads}"},
        {
            "name": pods.STORE,
            "subPath": volume.RESULTS,
            "mountPath": f"{volume.MOUNT}/{volume.RESULTS}",
            "readOnly": True,
        },
    ]
    for key, source in sorted(public.items()):
        volumes.add_staged(key, key) if source.needs_staging else volumes.add(key, source)
        mounts.append(volumes.mount(key, f"{MOUNT}/{key}"))
    secrets = []
    if oidc := competition.spec.site and competition.spec.site.oidc:
        # It is optional, so that tokens and public pages work while the Secret is missing.
        secrets.append({"name": "oidc", "secret": {"secretName": oidc.client_secret_ref.name, "optional": True}})
        mounts.append({"name": "oidc", "mountPath": OIDC_MOUNT, "readOnly": True})
    env = [{"name": "PODIUM_COMPETITION", "value": competition.name}]
    probe = {"httpGet": {"path": "/healthz", "port": "http"}, "timeoutSeconds": 10}
    container = pods.podium_container(settings, "site", ["podium.site"], mounts, env) | {
        "ports": [{"name": "http", "containerPort": PORT}],
        "startupProbe": probe | {"periodSeconds": 1, "failureThreshold": 900},
        # A site that is slow in a rush is better than none: a restart loses uploads, and must fill its cache again.
        "readinessProbe": probe | {"periodSeconds": 5, "failureThreshold": 12},
        "livenessProbe": probe | {"periodSeconds": 20, "failureThreshold": 30},
        "lifecycle": {"preStop": {"sleep": {"seconds": _UNROUTING_SECONDS}}},
        "resources": pods.resources(settings.site_resources, settings.referee_resources),
    }
    spec = {
        "restartPolicy": "Always",
        "serviceAccountName": site_name(competition),
        "automountServiceAccountToken": True,
        "terminationGracePeriodSeconds": FINISHING_SECONDS + 30,
        "initContainers": [folders.init_container(settings, [uploads, volume.RESULTS])],
        "containers": [container],
        "volumes": [*volumes.entries, *secrets],
    }
    template = pods.pod_template(settings, competition.spec.pod, store, _selector(competition), spec)
    # The site never ends, so with these it would keep its node for ever.
    holds_node = (scheduling.DO_NOT_DISRUPT | scheduling.NOT_SAFE_TO_EVICT).items()
    annotations = template["metadata"]["annotations"].items()
    template["metadata"]["annotations"] = dict(each for each in annotations if each not in holds_node)
    if store.shared:
        template["spec"]["affinity"] = scheduling.apart(template["spec"].get("affinity", {}), _selector(competition))
    body = {
        "replicas": 2 if store.shared else 1,
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
        "selector": {"matchLabels": _selector(competition)},
        "template": template,
    }
    return service_account(competition) | {"spec": body}, volumes.config_maps
