"""Defines a staging Job's request, and the result that it gives in its termination message."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from typing import ClassVar, Literal, Self

CONTAINER = "staging"
VARIABLE = "PODIUM_STAGING"
CREDENTIALS = "/credentials"
# Another Competition's upload is mounted here. Under the volume's mount, the runtime would create its parent folders,
# and root would own them.
LENDER = "/lender"


@dataclass(frozen=True)
class Share:
    """Says how much one participant may store, and what they have stored."""

    SHORT_DIGEST: ClassVar = 10

    limit: int
    other_bytes: int  # all but their uploads
    uploads: list[str]  # by digest

    def shortened(self) -> Self:
        """Returns it with only the start of each digest, so that 9,000 fit in a container's variable."""
        return replace(self, uploads=[digest[: self.SHORT_DIGEST] for digest in self.uploads])


@dataclass(frozen=True)
class StagingRequest:
    """Says which file to fetch, and how to unpack it on the volume."""

    kind: Literal["program", "data", "submission"]
    key: str = ""  # the folder under data/; a submission is stored by its digest instead
    url: str | None = None
    upload: str | None = None
    filename: str | None = None
    sha256: str | None = None
    path: str | None = None
    unpack_inner_zips: bool = False
    max_bytes: int | None = None
    allowed_hosts: list[str] = field(default_factory=list)
    max_unpacked_bytes: int | None = None
    share: Share | None = None

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**values | {"share": Share(**values["share"]) if values.get("share") else None})


@dataclass(frozen=True)
class StagingResult:
    """Describes a file that was staged or uploaded. If it has a reason, that failed."""

    reason: str | None = None
    message: str = ""
    sha256: str = ""
    filename: str = ""
    size: int = 0  # of the file as it was fetched or uploaded
    files: int = 0
    unpacked_size: int = 0  # of a submitted archive's files
    packed: bool = False  # it is a submitted archive, and a Job has yet to unpack it
    received_at: str = ""  # from a transfer pod: when it had the last byte
    space: list[int] | None = None  # from a Job: the volume's Space

    def as_source(self) -> dict[str, str | bool]:
        """Returns the `source` of a Submission that names this upload."""
        source: dict[str, str | bool] = {"upload": self.sha256, "filename": self.filename}
        return source | {"packed": True} if self.packed else source

    def dumps(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def loads(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**{item.name: values[item.name] for item in fields(cls) if item.name in values})


Order = StagingRequest  # its released name
Receipt = StagingResult  # its released name
