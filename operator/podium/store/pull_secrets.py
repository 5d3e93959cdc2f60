"""Finds the logins for an image in the pull Secrets that its pod mounts, by the kubelet's rules."""

import base64
import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from podium.contract.images import ImageName, split_host
from podium.contract.reasons import Failure, Reason

Login = tuple[str, str]


def logins_for(name: ImageName, folder: Path) -> list[Login]:
    """Returns the logins whose address covers the image, the most specific first."""
    covering = [(path, login) for address, login in _entries(folder) if (path := _match(address, name)) is not None]
    return list(dict.fromkeys(login for _, login in sorted(covering, key=lambda pair: -len(pair[0]))))


def _entries(folder: Path) -> Iterator[tuple[str, Login]]:
    for file in sorted([*folder.glob("*/.dockerconfigjson"), *folder.glob("*/.dockercfg")]):
        try:
            config = json.loads(file.read_bytes())
            for address, entry in (config if file.name == ".dockercfg" else config.get("auths", {})).items():
                username, _, password = base64.b64decode(entry.get("auth", "")).decode().partition(":")
                if username or entry.get("username"):
                    yield address, (username, password) if username else (entry["username"], entry.get("password", ""))
        except (ValueError, AttributeError, TypeError):
            message = "A pull Secret is not a Docker config. The organiser should check pod.imagePullSecrets."
            raise Failure(Reason.IMAGE_UNAVAILABLE, message) from None


def _match(address: str, name: ImageName) -> str | None:
    """Returns the address's path if it covers the image. A * stands for one label of the host."""
    host, _, path = address.rpartition("://")[2].partition("/")
    if path.partition("/")[0] in ("v1", "v2"):  # as in Docker Hub's https://index.docker.io/v1/
        path = path.partition("/")[2]
    if host.lower().endswith("docker.io") and "*" not in host:
        host = split_host(f"{host}/")[0]
    patterns, labels = host.lower().split("."), name.host.split(".")
    same_host = host == name.host or (len(patterns) == len(labels) and all(map(fnmatchcase, labels, patterns)))
    return path if same_host and f"{'/'.join(name.path)}/".startswith(path) else None
