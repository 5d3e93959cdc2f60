"""Defines images' names, and the request and the result of the step that looks up a submitted image."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Self

from podium.contract.plan import PlannedImage

CONTAINER = "resolve"
VARIABLE = "PODIUM_IMAGE"
PULL_SECRETS = "/pull-secrets"  # one folder for each Secret
DOCKER_HUB = "docker.io"
DIGEST = re.compile(r"sha256:[0-9a-f]{64}")

_DOCKER_HUB_ALIASES = ("index.docker.io", "registry-1.docker.io")
_HOST = re.compile(r"([a-z0-9]([a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(:[0-9]{1,5})?")
_SEGMENT = re.compile(r"[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_MAX_NAME = 255


def split_host(name: str) -> tuple[str, list[str]]:
    """Returns a name's registry and the segments of its path. Raises a ValueError that says what is wrong."""
    if "://" in name:
        raise ValueError("leave out the part up to ://")
    first, *path = name.split("/")
    if not (path and ("." in first or ":" in first or first == "localhost")):
        first, path = DOCKER_HUB, [first, *path]
    host = DOCKER_HUB if first.lower() in _DOCKER_HUB_ALIASES else first.lower()
    if not _HOST.fullmatch(host):
        raise ValueError("it must start with a registry's host")
    return host, path


def check_path(path: list[str]) -> None:
    if not all(_SEGMENT.fullmatch(segment.lower()) and segment.isascii() for segment in path):
        raise ValueError("each part between slashes must be letters and digits, which . _ or - may join")
    if any(segment != segment.lower() for segment in path):
        raise ValueError("registries take only lower-case letters before the tag")


@dataclass(frozen=True)
class ImageName:
    """Holds the parts of an image's name, completed as Docker completes them."""

    host: str
    path: tuple[str, ...]
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises a ValueError that says what is wrong with the name."""
        name, at, digest = text.strip().partition("@")
        folder, slash, last = name.rpartition("/")
        last, colon, tag = last.partition(":")
        host, path = split_host(folder + slash + last)
        check_path(path)
        if colon and not _TAG.fullmatch(tag):
            raise ValueError("a tag is up to 128 letters, digits, dots, hyphens and underscores")
        if at and not DIGEST.fullmatch(digest):
            raise ValueError("a digest is sha256: and 64 lower-case hexadecimal digits")
        if len(folder + last) >= _MAX_NAME:
            raise ValueError(f"a name has at most {_MAX_NAME} characters")
        path = ["library", *path] if host == DOCKER_HUB and len(path) == 1 else path
        return cls(host, tuple(path), tag or ("" if digest else "latest"), digest)

    @property
    def repository(self) -> str:
        return "/".join((self.host, *self.path))

    def __str__(self) -> str:
        return self.repository + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")


@dataclass(frozen=True)
class ImageRequest:
    """Says which image to look up, and what it must be like."""

    name: str
    max_bytes: int
    architecture: str = ""  # empty for that of the node which looks it up
    plain_http: bool = False
    patience: float = 0  # for how many seconds to try a registry that is down

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> Self:
        return cls(**json.loads(text))


@dataclass(frozen=True)
class ImageResult:
    """Describes the image that a name stands for. If it has a reason, the image cannot be used."""

    reason: str | None = None
    message: str = ""
    reference: str = ""  # the repository, with the digest of the manifest for the cluster's platform
    index_digest: str = ""
    architecture: str = ""
    size: int = 0
    start: PlannedImage = field(default_factory=lambda: PlannedImage([]))

    def dumps(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def loads(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**values | {"start": PlannedImage(**values.get("start", {"command": []}))})
