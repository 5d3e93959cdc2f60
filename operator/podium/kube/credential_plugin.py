"""Runs a kubeconfig's `exec` credential plugin as kubectl does.

The official client captures the plugin's stderr, which hides its prompts. When the plugin fails, the client only logs
that, and sends the request with no credentials.
"""

import asyncio
import base64
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from podium.contract.objects import Json

EXPIRY_MARGIN = timedelta(seconds=10)  # so that a credential does not expire on its way to the server
CONFIG_EXTENSION = "client.authentication.k8s.io/exec"


class PluginError(Exception):
    """The plugin gave no credential."""


@dataclass(frozen=True, repr=False)
class Credential:
    """Holds a plugin's answer: a token, a client certificate with its key, or both."""

    token: str | None
    certificate: str | None
    key: str | None
    expiry: datetime | None

    @property
    def expired(self) -> bool:
        return self.expiry is not None and datetime.now(UTC) + EXPIRY_MARGIN >= self.expiry


async def run_plugin(plugin: Json, folder: Path, cluster: Json, ca_file: str | None) -> Credential:
    """Runs the plugin that a user's `exec` section names. `folder` holds the kubeconfig that has that section."""
    command, mode = plugin["command"], plugin.get("interactiveMode")
    interactive = mode != "Never" and os.isatty(0)
    if mode == "Always" and not interactive:
        raise PluginError(f"The credential plugin {command} needs a terminal on standard input.")
    spec: Json = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = _cluster_info(cluster, ca_file)
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    variables = {variable["name"]: variable["value"] for variable in plugin.get("env") or []}
    try:
        process = await asyncio.create_subprocess_exec(
            folder / command if os.sep in command else command,
            *plugin.get("args") or [],
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        hint = plugin.get("installHint") or ""
        raise PluginError(f"The credential plugin {command} cannot start: {error.strerror}. {hint}".strip()) from error
    try:
        output, _ = await process.communicate()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        raise
    if process.returncode:
        raise PluginError(f"The credential plugin {command} failed with exit code {process.returncode}.")
    if credential := _parse(output, plugin["apiVersion"]):
        return credential
    raise PluginError(f"The credential plugin {command} printed no valid ExecCredential of {plugin['apiVersion']}.")


def _cluster_info(cluster: Json, ca_file: str | None) -> Json:
    fields = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression")
    info = {field: cluster[field] for field in fields if field in cluster}
    if ca_file:
        info["certificate-authority-data"] = base64.b64encode(Path(ca_file).read_bytes()).decode()
    for extension in cluster.get("extensions") or []:
        if extension["name"] == CONFIG_EXTENSION:
            info["config"] = extension["extension"]
    return info


def _parse(output: bytes, api_version: str) -> Credential | None:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        answer = json.loads(output)
        token, certificate, key, expiry = map(
            answer["status"].get, ("token", "clientCertificateData", "clientKeyData", "expirationTimestamp")
        )
        if answer["apiVersion"] == api_version and (token or certificate) and bool(certificate) == bool(key):
            expiry = datetime.fromisoformat(expiry).astimezone(UTC) if expiry else None
            return Credential(token, certificate, key, expiry)
    return None
