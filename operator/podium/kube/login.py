"""Finds the cluster and the credentials as kubectl does, and sets up the official client with them."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp
import yaml
from kubernetes.aio.client import ApiClient, Configuration
from kubernetes.aio.config.incluster_config import InClusterConfigLoader
from kubernetes.aio.config.kube_config import FileOrData, KubeConfigLoader, KubeConfigMerger

from podium.kube.credential_plugin import Credential, run_plugin
from podium.kube.proxy import open_session, proxy_from_environment

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
RELOAD_SECONDS = 60
_STATIC_CREDENTIALS = ("token", "tokenFile", "username", "client-certificate", "client-certificate-data")


class LoginError(Exception):
    """The kubeconfig or the pod's service account cannot be used."""


class Login:
    """Holds the official client for one cluster, and keeps its credentials fresh."""

    client: ApiClient
    session: aiohttp.ClientSession

    def __init__(self, sessions: AsyncExitStack, max_connections: int) -> None:
        self.namespace = "default"
        self._sessions, self._max_connections = sessions, max_connections
        self._configuration = Configuration()
        # Python 3.13 would refuse the CAs of older EKS clusters, which have no key identifiers. kubectl accepts them.
        self._configuration.disable_strict_ssl_verification = True
        self._loader: _Loader | None = None
        self._proxy: str | None = None
        self._reloading = asyncio.Lock()  # so that concurrent requests cause one prompt

    def use_service_account(self) -> None:
        """Logs in as the pod, with no proxy. The client rereads the rotated token by itself."""
        InClusterConfigLoader(SERVICE_ACCOUNT / "token", SERVICE_ACCOUNT / "ca.crt").load_and_set(self._configuration)
        self.namespace = (SERVICE_ACCOUNT / "namespace").read_text().strip()
        self._open_client()

    async def use_kubeconfig(self, files: list[str], context: str | None) -> None:
        self._loader = _Loader(files, context or _current_context(files))
        await self._loader.load_and_set(self._configuration)
        self.namespace = self._loader.current_context["context"].get("namespace") or "default"
        self._proxy = self._loader.proxy_url or proxy_from_environment(self._configuration.host)
        self._open_client()

    async def refresh(self) -> None:
        """Reloads a kubeconfig's credentials if they are old. It may prompt the user, so it has no timeout."""
        if not self._loader:
            return
        async with self._reloading:
            if self._loader.stale:
                certificate = self._configuration.cert_file
                try:
                    await self._loader.load_and_set(self._configuration)
                    if self._configuration.cert_file != certificate:
                        self._open_client()  # open connections would go on with the old certificate
                except Exception as error:
                    raise LoginError(f"Cannot renew the credentials: {error}") from error

    def forget_credential(self) -> None:
        """Makes the next request run the credential plugin again."""
        if self._loader:
            self._loader.credential = None

    def _open_client(self) -> None:
        self.client = ApiClient(self._configuration)
        self.client.default_headers.clear()  # Api adds its own, which the client then need not convert each time
        # The client's own session has no SOCKS, and applies aiohttp's proxy rules even in a pod.
        self.session = self.client.rest_client.pool_manager = open_session(
            self._proxy,
            self.client.rest_client.ssl_context,
            self._max_connections,
            timeout=aiohttp.ClientTimeout(),  # each request has its own
            read_bufsize=2**21,  # a watch event is one line, as long as the largest object
        )
        self._sessions.push_async_exit(self.session)


@asynccontextmanager
async def log_in(context: str | None, max_connections: int) -> AsyncIterator[Login]:
    """Uses the kubeconfig if there is one, and otherwise the pod's service account."""
    search_path = os.environ.get("KUBECONFIG") or "~/.kube/config"
    files = [path for path in map(os.path.expanduser, search_path.split(os.pathsep)) if os.path.isfile(path)]
    in_pod = not files and not context and "KUBERNETES_SERVICE_HOST" in os.environ
    if not files and not in_pod:
        raise LoginError(f"No kubeconfig at {search_path}. Set KUBECONFIG to the file that kubectl uses.")
    async with AsyncExitStack() as sessions:
        login = Login(sessions, max_connections)
        try:
            if in_pod:
                login.use_service_account()
            else:
                await login.use_kubeconfig(files, context)
        except Exception as error:  # a malformed file makes the loaders raise almost anything
            source = "the pod's service account" if in_pod else f"the kubeconfig {search_path}"
            raise LoginError(f"Cannot use {source}: {error}") from error
        yield login


class _Loader(KubeConfigLoader):
    """Loads a kubeconfig as the official client does, except that `run_plugin` runs its credential plugin."""

    _user: Any
    _cluster: Any

    def __init__(self, files: list[str], context: str) -> None:
        super().__init__(KubeConfigMerger(os.pathsep.join(files)).config, context, config_base_path=None)
        self.credential: Credential | None = None
        self._uses_plugin = False
        self._loaded_at = 0.0

    @property
    def proxy_url(self) -> Any:
        return self._cluster.safe_get("proxy-url")

    @property
    def stale(self) -> bool:
        if self._uses_plugin:
            return self.credential is None or self.credential.expired
        return time.monotonic() - self._loaded_at > RELOAD_SECONDS

    async def load_and_set(self, client_configuration: Configuration) -> None:
        await super().load_and_set(client_configuration)
        self._loaded_at = time.monotonic()
        client_configuration.proxy = None  # the session has it
        if token := client_configuration.api_key.get("BearerToken"):
            client_configuration.api_key["BearerToken"] = token.strip()  # a `tokenFile` may end in a newline

    async def load_from_exec_plugin(self) -> bool:
        if not self._user.safe_get("exec") or any(map(self._user.safe_get, _STATIC_CREDENTIALS)):
            return False  # as in kubectl, credentials in the kubeconfig come first
        self._uses_plugin = True
        self._load_cluster_info()
        folder = Path(self._user.path).absolute().parent
        ca_file = getattr(self, "ssl_ca_cert", None)
        self.credential = await run_plugin(self._user["exec"].value, folder, self._cluster.value, ca_file)
        if self.credential.token:
            self.token = f"Bearer {self.credential.token}"
        if self.credential.certificate:
            self.cert_file, self.key_file = (
                FileOrData({"pem-data": pem}, "pem", base64_file_content=False).as_file()
                for pem in (self.credential.certificate, self.credential.key)
            )
        return True


def _current_context(files: list[str]) -> str:
    """Returns the first file's current context, as kubectl does. The official client would take the last file's."""
    for file in files:
        if name := (yaml.safe_load(Path(file).read_bytes()) or {}).get("current-context"):
            return str(name)
    raise LoginError("it has no current context. Pass --context, or run `kubectl config use-context`.")
