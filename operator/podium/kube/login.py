"""Finds the cluster and the credentials as kubectl does, with the official client's loaders."""

import os
import ssl
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
REFRESH_SECONDS = 60


class LoginError(Exception):
    pass


@dataclass
class Login:
    configuration: Any
    namespace: str
    tls: ssl.SSLContext
    loader: Any = None  # None in a pod, where the configuration re-reads its token by itself
    loaded_at: float = 0

    async def headers(self) -> dict[str, str]:
        if self.loader and time.monotonic() - self.loaded_at > REFRESH_SECONDS:
            self.loaded_at = time.monotonic()
            await self.loader.load_and_set(self.configuration)
        token = await self.configuration.get_api_key_with_prefix("BearerToken")
        return {"Authorization": token.strip()} if token else {}


async def log_in(context: str | None) -> Login:
    # Imported here because it is the slowest part of starting the command.
    from kubernetes.aio import client, config
    from kubernetes.aio.client.rest import RESTClientObject

    library: Any = config
    configuration = client.Configuration()
    wanted = os.environ.get("KUBECONFIG") or "~/.kube/config"
    files = [path for path in map(os.path.expanduser, wanted.split(os.pathsep)) if os.path.isfile(path)]
    in_pod = not files and not context and "KUBERNETES_SERVICE_HOST" in os.environ
    if not files and not in_pod:
        raise LoginError(f"No kubeconfig at {wanted}. Set KUBECONFIG to the file that kubectl uses.")
    try:
        if in_pod:
            library.load_incluster_config(configuration)
            loader, namespace = None, (SERVICE_ACCOUNT / "namespace").read_text().strip()
        else:
            loader = await library.load_kube_config(
                os.pathsep.join(files), context or _current_context(files), configuration, persist_config=False
            )
            namespace = loader.current_context["context"].get("namespace") or "default"
        return Login(configuration, namespace, RESTClientObject(configuration).ssl_context, loader, time.monotonic())
    except Exception as error:  # the loaders let out whatever a malformed file causes
        source = "the pod's service account" if in_pod else f"the kubeconfig {wanted}"
        raise LoginError(f"Cannot use {source}: {error}") from error


def _current_context(files: list[str]) -> str:
    """kubectl takes the first file's choice, where the library would take the last."""
    import yaml

    for file in files:
        if name := (yaml.safe_load(Path(file).read_bytes()) or {}).get("current-context"):
            return str(name)
    raise LoginError("it has no current context. Pass --context, or run `kubectl config use-context`.")
