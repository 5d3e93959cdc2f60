"""Runs the Job that resolves a submitted image's name to a digest, and checks that the image can run here."""

import os
import platform
import posixpath
import re
import time
import traceback
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from podium.contract import images
from podium.contract.images import ImageName, ImageRequest, ImageResult
from podium.contract.layouts import HOME
from podium.contract.mounts import IMAGE_INPUT, IMAGE_OUTPUT
from podium.contract.network import DIRECT, Network
from podium.contract.objects import Json
from podium.contract.plan import PlannedImage
from podium.contract.reasons import Failure, Reason
from podium.store.limits import readable_size
from podium.store.pull_secrets import Login, logins_for
from podium.store.registry import DeniedError, MissingError, OutageError, Repository
from podium.store.stage import TERMINATION_BYTES, TERMINATION_LOG

_MAX_PAUSE_SECONDS = 30
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}  # the others have the same name in an image
_CONFIG_TYPES = ("application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json")
_KEPT_BY_A_SHELL = re.compile(r"(?!(IFS|OPTIND|PPID|RANDOM)=)[A-Za-z_]\w*=", re.ASCII)
_PLATFORM = re.compile(r"\w{1,12}/\w{1,12}", re.ASCII)


def resolve(request: ImageRequest, secrets: Path, network: Network = DIRECT) -> ImageResult:
    """Looks up the image, with the pull Secrets in `secrets`. A Failure comes back as a result with a reason."""
    name, deadline, pause = ImageName.parse(request.name), time.monotonic() + request.patience, 1.0
    while True:
        try:
            return _with_each_login(name, request, logins_for(name, secrets), network)
        except Failure as failure:
            return ImageResult(failure.reason, failure.message)
        except OutageError as outage:
            if time.monotonic() + pause > deadline:
                return ImageResult(Reason.REGISTRY_UNAVAILABLE, f"the registry {name.host} was unavailable: {outage}")
        time.sleep(pause)
        pause = min(2 * pause, _MAX_PAUSE_SECONDS)


def _with_each_login(name: ImageName, request: ImageRequest, logins: Sequence[Login], network: Network) -> ImageResult:
    was_denied = True
    for login in [*logins, None]:
        with closing(Repository(name, login, request.plain_http, network)) as repository:
            try:
                return _examine(repository, name, request)
            except DeniedError:
                continue
            except MissingError:  # another login may still see it
                was_denied = False
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                raise _invalid("has a manifest or a config that cannot be read. Build it and push it again") from error
    if was_denied:
        advice = "Check its name, and let the organiser's account pull it."
        raise Failure(Reason.IMAGE_NOT_FOUND, f"{name} is private, or does not exist. {advice}")
    raise Failure(Reason.IMAGE_NOT_FOUND, f"{name} is not in its registry. Check its name and tag, and push it.")


def _examine(repository: Repository, name: ImageName, request: ImageRequest) -> ImageResult:
    architecture = request.architecture or _ARCHITECTURES.get(platform.machine(), platform.machine())
    wanted, index_digest = f"linux/{architecture}", ""
    manifest, digest = repository.manifest(name.digest or name.tag)
    if "manifests" in manifest:
        # Of a platform's variants, the plainest runs on every node.
        entries = sorted(manifest["manifests"], key=lambda entry: (entry.get("platform") or {}).get("variant", ""))
        platforms = [_platform(entry.get("platform") or {}) for entry in entries]
        if wanted not in platforms:
            raise _wrong_platform(platforms, wanted)
        index_digest = digest
        manifest, digest = repository.manifest(_digest_of(entries[platforms.index(wanted)]))
    if "manifests" in manifest or manifest.get("config", {}).get("mediaType") not in _CONFIG_TYPES:
        raise _invalid("is not a container image in the OCI or the current Docker format. Build it and push it again")
    size = _size(manifest, request.max_bytes)
    config = repository.config(_digest_of(manifest["config"]))
    if _platform(config) != wanted:
        raise _wrong_platform([_platform(config)], wanted)
    start = _start(config.get("config") or {})
    result = ImageResult(None, "", f"{name.repository}@{digest}", index_digest, architecture, size, start)
    if len(result.dumps()) > TERMINATION_BYTES:
        raise _invalid("has an ENTRYPOINT and CMD of over 3,000 characters. Put them in a script")
    return result


def _size(manifest: Json, max_bytes: int) -> int:
    """Adds up the layers' stated sizes. A node refuses a layer of another size."""
    layers = manifest["layers"]
    if any(layer.get("urls") for layer in (*layers, manifest["config"])):  # a node would fetch them, from anywhere
        raise _invalid("has layers outside its registry. Push all its layers")
    if not all(isinstance(layer["size"], int) and layer["size"] > 0 for layer in layers):
        raise ValueError("a layer has no size")
    if (size := sum(layer["size"] for layer in layers)) > max_bytes:
        message = f"The image is {readable_size(size)} in its registry, over this Phase's {readable_size(max_bytes)}."
        raise Failure(Reason.TOO_LARGE, f"{message} Submit a smaller one.")
    return int(size)


def _start(config: Json) -> PlannedImage:
    parts = [config.get("Entrypoint") or [], config.get("Cmd") or [], config.get("Env") or []]
    user = config.get("User") or ""
    if not all(isinstance(part, list) and all(_is_text(word) for word in (*part, user)) for part in parts):
        raise ValueError("its command is not a list of words")
    entrypoint, arguments, env = parts
    if not (command := [*([] if entrypoint == [""] else entrypoint), *arguments]) or not command[0]:
        raise _invalid("has no ENTRYPOINT or CMD. Add one that reads /input and writes /output")
    # The runtime would mount such a volume, with the image's own files, over a part of Podium's.
    for path in (posixpath.normpath("/" + volume.lstrip("/")) for volume in config.get("Volumes") or ()):
        if f"{path}/".startswith(f"{HOME}/") or path.startswith((f"{IMAGE_INPUT}/", f"{IMAGE_OUTPUT}/")):
            raise _invalid(f"has a VOLUME inside {IMAGE_INPUT}, {IMAGE_OUTPUT} or {HOME}. Remove that line")
    return PlannedImage(command, user, [entry for entry in env if "=" in entry and not _KEPT_BY_A_SHELL.match(entry)])


def _is_text(word: object) -> bool:
    return isinstance(word, str) and not re.search("[\0\ud800-\udfff]", word)


def _digest_of(descriptor: Json) -> str:
    """Checks the digest before it goes into a URL, where a path could lead to another repository."""
    if not images.DIGEST.fullmatch(digest := descriptor["digest"]):
        raise ValueError("not a digest")
    return str(digest)


def _platform(described: Json) -> str:
    return f"{described.get('os')}/{described.get('architecture')}"


def _wrong_platform(platforms: list[str], wanted: str) -> Failure:
    known = [name for name in dict.fromkeys(platforms) if _PLATFORM.fullmatch(name) and name != "unknown/unknown"]
    built_for = " and ".join(known[:5]) or "no platform"
    return _invalid(f"is for {built_for}, and the cluster runs {wanted}. Build it with --platform {wanted}")


def _invalid(problem: str) -> Failure:
    return Failure(Reason.INVALID_IMAGE, f"The image {problem}.")


def main() -> None:
    try:
        request = ImageRequest.loads(os.environ[images.VARIABLE])
        result = resolve(request, Path(images.PULL_SECRETS), Network.from_variables(os.environ))
    except Exception as error:
        traceback.print_exc()
        message = f"Looking up the image failed with {type(error).__name__}. The organiser should read its pod's log."
        result = ImageResult(Reason.INTERNAL_ERROR, message)
    TERMINATION_LOG.write_text(result.dumps())


if __name__ == "__main__":
    main()
