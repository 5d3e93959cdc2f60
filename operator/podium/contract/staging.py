"""What a staging Job is told, and what it answers in its termination message."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Literal, Self

CONTAINER = "staging"
VARIABLE = "PODIUM_STAGING"
CREDENTIALS = "/credentials"
LENDER = "/lender"  # not under the volume, where the runtime would make the folders on the way, owned by root


@dataclass(frozen=True)
class StagingRequest:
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
    """With a reason, staging failed."""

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
        found = json.loads(text)
        return cls(**{known.name: found[known.name] for known in fields(cls) if known.name in found})


Order = StagingRequest  # its released name
Receipt = StagingResult  # its released name
