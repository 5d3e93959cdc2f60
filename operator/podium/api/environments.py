"""Defines how a Phase lets participants bring their own environment: an image, or a requirements.txt."""

from typing import Annotated

from pydantic import AfterValidator, Field

from podium.api.common import Model, Size, amount
from podium.api.programs import Container, IndexUrl, Resources, TimeLimit
from podium.contract.images import check_path, split_host

PARTICIPANT = "{participant}"


def split_prefix(prefix: str) -> tuple[str, list[str]]:
    """Returns the registry of an entry of `allowed`, and the segments that a name must start with."""
    host, path = split_host(prefix)
    return host, path if path[-1] else path[:-1]


def _check_prefix(prefix: str) -> str:
    rest = prefix.replace(PARTICIPANT, "participant")
    if "{" in rest or "*" in rest:
        raise ValueError(f"the only placeholder is {PARTICIPANT}, and a name covers all that is under it, with no *")
    if "/" not in prefix or PARTICIPANT in prefix.partition("/")[0]:
        raise ValueError(f"start with the registry and a slash, as in registry.example.org/contest/{PARTICIPANT}/")
    _, path = split_prefix(rest)
    if any(":" in segment or "@" in segment for segment in path):
        raise ValueError("leave out the tag or the digest")
    check_path(path)
    return prefix


class SubmissionImages(Model):
    """Lets participants submit a container image, which reads /input and writes /output."""

    allowed: Annotated[
        list[Annotated[str, Field(max_length=255), AfterValidator(_check_prefix)]], Field(max_length=50)
    ] = []
    """What a name must start with, in whole path segments, such as `registry.example.org/contest/{participant}/`.
    Set it on the Phase that is submitted to. With none, no image is taken."""
    max_size: Size | None = None
    """The size of an image's layers, as the registry stores them. Default: 20Gi."""
    plain_http: bool = False
    """Speaks HTTP to the registry in place of HTTPS. The nodes must be set up for that too."""
    resources: Resources = Resources()
    """Merged with the chart's default requests and limits. A value that is set here wins."""
    time_limit_seconds: TimeLimit = 600
    """Wall-clock time, counted from the command's start, and so after the pull."""

    @property
    def max_bytes(self) -> int:
        return int(amount("20Gi" if self.max_size is None else self.max_size))

    def container(self, image: str | None = None) -> Container:
        return Container(image=image, resources=self.resources, time_limit_seconds=self.time_limit_seconds)


class SubmissionRequirements(Model):
    """Lets a submission bring a requirements.txt, which is installed as wheels before it runs."""

    max_size: Size | None = None
    """The size of the installed packages. Default: 2Gi."""
    index_url: IndexUrl | None = None
    """The only index that they come from. Default: the chart's `packageIndexUrl`, or else pip's own."""
    time_limit_seconds: TimeLimit = 600
    """How long pip may take. It does not count against the programs' time limits."""

    @property
    def max_bytes(self) -> int:
        return int(amount("2Gi" if self.max_size is None else self.max_size))
