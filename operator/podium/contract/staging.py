"""Defines a staging Job's request, and the result that it gives in its termination message."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Literal, Self

CONTAINER = "staging"
VARIABLE = "PODIUM_STAGING"
CREDENTIALS = "/credentials"
# Another Competition's upload is mounted here. Under the volume's mount, the runtime would create its parent folders,
# and root would own them.
LENDER = "/lender"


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

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> Self:
        return cls(**json.loads(text))


@dataclass(frozen=True)
class StagingResult:
    """Describes a file that was staged or uploaded. If it has a reason, that failed."""

    reason: str | None = None
    message: str = ""
    sha256: str = ""
    filename: str = ""
    size: int = 0  # of the file as it was fetched or uploaded
    files: int = 0

    def dumps(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def loads(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**{item.name: values[item.name] for item in fields(cls) if item.name in values})


Order = StagingRequest  # its released name
Receipt = StagingResult  # its released name
