"""Defines where programs, data and submissions come from."""

from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from podium.api.common import Model, Name, ObjectName, digest, rules
from podium.contract.staging import StagingRequest

MAX_INLINE_BYTES = 1_000_000  # a ConfigMap holds 1 MiB

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$", max_length=64), AfterValidator(str.lower)]
Filename = Annotated[str, Field(max_length=255, pattern=r"^[^/\x00-\x1f]*[^/.\x00-\x1f][^/\x00-\x1f]*$")]


def _check_inner_path(path: str) -> str:
    if path.startswith("/") or ".." in path.split("/"):
        raise ValueError(f"{path!r} must be a relative path without `..`")
    return path


def _check_file_tree(files: dict[str, str]) -> dict[str, str]:
    for path in files:
        parts = path.split("/")
        if any(part in ("", ".") or part.startswith("..") or len(part.encode()) > 255 for part in parts):
            raise ValueError(f"{path!r} must be a relative path, with no part that is empty, `.` or starts with `..`")
        if not path.isprintable():
            raise ValueError(f"{path!r} has a control character")
        if clash := next((parent for n in range(1, len(parts)) if (parent := "/".join(parts[:n])) in files), None):
            raise ValueError(f"{clash!r} is both a file and a folder")
    if sum(len(text.encode()) for text in files.values()) > MAX_INLINE_BYTES:
        raise ValueError(f"inline files hold at most {MAX_INLINE_BYTES:,} bytes; use an upload or a url")
    return files


Files = Annotated[dict[str, str], Field(min_length=1, max_length=500), AfterValidator(_check_file_tree)]
InnerPath = Annotated[str, Field(min_length=1, max_length=1024), AfterValidator(_check_inner_path)]


class Named(Model):
    """Refers to another object by name."""

    name: ObjectName
    """Its name, in the same namespace."""


class ClaimSource(Named):
    """Refers to a folder on a PersistentVolumeClaim."""

    path: InnerPath | None = None
    """A folder on the claim. Default: its root."""


def _one_of(*names: str) -> tuple[str, str]:
    """Returns the CEL rule that exactly one of these fields is set, and its message."""
    exactly_one = f"[{', '.join(f'has(self.{name})' for name in names)}].exists_one(set, set)"
    return f"{exactly_one} || has(self.local)", _one_of_message(*names)  # `local` has a message of its own


def _one_of_message(*names: str) -> str:
    return f"set exactly one of {', '.join(names)}"


LOCAL_REFUSAL = (
    "the cluster cannot read a local file; use `podium apply`, or put here the source that `podium upload` prints"
)
_COMMON_RULES = (
    ("!has(self.local)", LOCAL_REFUSAL),
    ("!has(self.sha256) || has(self.url)", "sha256 goes with url"),
    ("!has(self.filename) || has(self.url) || has(self.upload) || has(self.local)", "filename goes with url or upload"),
)


class _Source(Model):
    """Holds the fields that organisers' and participants' sources share."""

    files: Files | None = None
    """Small text files by path; nested paths are fine. At most 1 MB in all."""
    upload: Sha256 | None = None
    """The SHA-256 of a file that the CLI or the site put on the Competition's volume."""
    sha256: Sha256 | None = None
    """With `url`: the digest that the download must have."""
    filename: Filename | None = None
    """With `url`, `upload` or `local`: the file's name. Its ending tells whether it is an archive."""
    local: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    """A file, folder or archive of any size, relative to the manifest. `podium apply` makes an `upload` of it, and
    `kubectl apply` is refused."""

    def _check_one_of(self, *names: str) -> None:
        if sum(name in self.json_dict() for name in (*names, "local")) != 1:
            raise ValueError(_one_of_message(*names))


_SUBMITTED_ORIGINS = ("files", "url", "upload", "image")


class SubmissionSource(_Source):
    """Says where a Submission's files or image come from. It cannot name an object in the cluster."""

    model_config = rules(_one_of(*_SUBMITTED_ORIGINS), *_COMMON_RULES)

    url: Annotated[str, Field(max_length=8192, pattern=r"^[hH][tT][tT][pP][sS]?://[^\s]+$")] | None = None
    """An http(s) address that is public, or on a host that the Competition allows."""
    image: Annotated[str, Field(min_length=1, max_length=512)] | None = None
    """A container image that the Phase's `submissionImages` allows, by tag or by digest."""
    packed: bool | None = None
    """With `upload`: a Job must first unpack the archive. The site and `podium submit` set it for a large one. Without
    it, the first run finds that out, and starts again afterwards."""

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        self._check_one_of(*_SUBMITTED_ORIGINS)
        return self


_ORIGINS = ("files", "url", "upload", "configMap", "secret", "claim")


class Source(_Source):
    """Says where an organiser's program, data or site files come from."""

    model_config = rules(
        _one_of(*_ORIGINS),
        *_COMMON_RULES,
        ("!has(self.fromCompetition) || has(self.upload)", "fromCompetition goes with upload"),
        ("!has(self.secretRef) || has(self.url)", "secretRef goes with url"),
        ("!has(self.path) || has(self.url) || has(self.upload) || has(self.local)", "path goes with url or upload"),
    )

    url: Annotated[str, Field(max_length=8192, pattern=r"^([hH][tT][tT][pP][sS]?|s3|gs|az)://[^\s]+$")] | None = None
    """An http(s), s3, gs or az address of a file, zip or tar. It is fetched and unpacked once."""
    secret_ref: Named | None = None
    """With `url`: a Secret with credentials, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL or Authorization."""
    path: InnerPath | None = None
    """With `url`, `upload` or `local`: the folder, file or inner archive to take from it. `.` is its root as it is."""
    from_competition: Name | None = None
    """With `upload`: another Competition in this namespace whose volume has the file, so it need not be sent again."""
    config_map: Named | None = None
    """A ConfigMap, each key a file."""
    secret: Named | None = None
    """A Secret, each key a file."""
    claim: ClaimSource | None = None
    """A PersistentVolumeClaim, mounted read-only."""

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        self._check_one_of(*_ORIGINS)
        return self

    @property
    def needs_staging(self) -> bool:
        return bool(self.url or self.upload)

    def staging_request(self, kind: Literal["program", "data"], inner_zips: bool = False) -> StagingRequest:
        """Returns the request to stage this source. Equal specs get equal keys, so Phases share one copy."""
        return StagingRequest(
            kind=kind,
            key=digest([kind, inner_zips, self.json_dict(defaults=False)], 24),
            url=self.url,
            upload=self.upload,
            filename=self.filename,
            sha256=self.sha256,
            path=self.path,
            unpack_inner_zips=inner_zips,
        )

    staging_order: ClassVar = staging_request  # its released name

    def origin(self) -> str:
        """Describes the source for a message, without the credentials that a URL can hold."""
        if self.url:
            parts = urlsplit(self.url)
            name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        else:
            name = self.filename or f"upload {(self.upload or '')[:12]}"
        return f"{name} ({self.path})" if self.path and self.path != "." else name
