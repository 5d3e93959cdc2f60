"""Decides whether a Phase takes a submitted image, and whose an image is."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

from podium.api.common import digest
from podium.api.competition import Competition
from podium.api.environments import PARTICIPANT, SubmissionImages, split_prefix
from podium.api.participant import normalised_name
from podium.api.phase import Evaluation, Phase
from podium.api.revision import ImageRules, Revision
from podium.api.submission import Submission
from podium.contract.images import ImageName
from podium.contract.reasons import Reason
from podium.rules.quota import Refusal

_DIGEST_LENGTH = 16
_PLAIN_NAME = re.compile(r"[a-z0-9]+([-_ ][a-z0-9]+)*")
_ENDS_LIKE_A_DIGEST = re.compile(rf".* [0-9a-f]{{{_DIGEST_LENGTH}}}")


def path_segment(participant: str) -> str:
    """Returns what {participant} stands for. Two participants never get the same, or one could run the other's images.

    A space becomes a dot, since a name may hold a hyphen itself. Any other name gets a digest.
    """
    name = normalised_name(participant)
    if _PLAIN_NAME.fullmatch(name) and not _ENDS_LIKE_A_DIGEST.fullmatch(name):
        return name.replace(" ", ".")
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    words = "-".join(re.findall("[a-z0-9]+", letters))[:24].rstrip("-")
    return f"{words or 'participant'}.{digest(name, _DIGEST_LENGTH)}"


def prefixes(images: SubmissionImages | None, participant: str) -> list[str]:
    """Returns what this participant's images must start with."""
    return [prefix.replace(PARTICIPANT, path_segment(participant)) for prefix in (images.allowed if images else ())]


def is_under(name: ImageName, prefix: str) -> bool:
    """Compares whole segments. A prefix that ends in a slash is a folder, and any other is a repository too."""
    host, path = split_prefix(prefix)
    is_deep_enough = len(name.path) > len(path) or not prefix.endswith("/")
    return name.host == host and list(name.path[: len(path)]) == path and is_deep_enough


def name_refusal(images: SubmissionImages | None, text: str, participant: str) -> Refusal | None:
    """Checks an image's name against what the Phase allows this participant."""
    if not (allowed := prefixes(images, participant)):
        return Refusal(Reason.IMAGE_NOT_ALLOWED, "This Phase takes no images. Submit a file.")
    try:
        name = ImageName.parse(text)
    except ValueError as error:
        return Refusal(Reason.INVALID_IMAGE, f"That is not an image's name: {error}. Write one like {example(allowed)}")
    if not any(is_under(name, prefix) for prefix in allowed):
        message = f"{name.repository} is not among your images. Push it under {' or '.join(allowed)}"
        return Refusal(Reason.IMAGE_NOT_ALLOWED, f"{message}, and submit that name.")
    return None


def example(allowed: Sequence[str]) -> str:
    return f"{allowed[0]}{'model' if allowed[0].endswith('/') else ''}:1"


def refusal(revision: Revision, submission: Submission) -> Refusal | None:
    """Checks that the Phase takes this kind of source and, for an image, this name."""
    text, participant = submission.spec.source.image, submission.spec.participant
    if text is None:
        return files_refusal(revision.images, revision.first_runs, participant)
    if refused := name_refusal(revision.images, text, participant):
        return refused
    if revision.images and (repository := ImageName.parse(text).repository) in revision.images.reserved:
        return Refusal(Reason.IMAGE_NOT_ALLOWED, f"{repository} is the organiser's. Submit an image of your own.")
    return None


def files_refusal(images: SubmissionImages | None, runs: Iterable[Evaluation], participant: str) -> Refusal | None:
    """Refuses a file if nothing but an image can predict. `runs` are the Phase's children, or else the Phase."""
    if not images or all(run.accepts in ("Results", "Either") or run.untrusted_containers() for run in runs):
        return None
    allowed = prefixes(images, participant)
    advice = f"Push one, and submit its name, such as {example(allowed)}" if allowed else "None is allowed yet."
    return Refusal(Reason.IMAGE_REQUIRED, f"This Phase takes container images, and no files. {advice}")


def image_rules(phase: Phase, competition: Competition, siblings: Iterable[Phase]) -> ImageRules | None:
    """Returns the rules to pin in the Phase's revision, if it takes images."""
    if not (images := phase.spec.submission_images):
        return None
    programs = (program for each in (phase, *siblings) for program in each.spec.containers().values())
    reserved = set()
    for name in filter(None, [competition.spec.image, *(program.image for program in programs)]):
        with suppress(ValueError):  # no submission can have such a name either
            reserved.add(ImageName.parse(name).repository)
    return ImageRules(**dict(images), reserved=sorted(reserved), pod=competition.spec.pod)
