"""Defines where things are on a Competition's volume. All paths are relative to its root."""

from enum import StrEnum

MOUNT = "/volume"

# These are inside the folder of an upload or of a staged source.
ORIGINAL = "original"
CONTENT = "content"
MANIFEST = "manifest.json"

# These are inside a run's folder, which is <status.resultsFolder>/<pod name>.
LOGS = "logs"
OUTPUT = "output"
PREDICTIONS = "predictions"
SHARED = "shared"
DETAILED_RESULTS = "detailed_results.html"
MEDIA = "media"  # in OUTPUT
INVALID_FILE = "invalid.txt"  # in the output: scoring blames the submission
REPORT = "report.json"

# A folder is sent as an archive with this ending. Unlike a tar that a participant made, it is always unpacked.
FOLDER_ENDING = ".folder.tar"

STAGED = "data"
RESULTS = "results"
PACKAGES = "packages"  # apart from STAGED, so that the step which installs them mounts no data
# For deleting a shared transfer pod, whose agent exits as soon as every command has finished with it.
TRANSFER_GRACE_SECONDS = 6 * 3600


class Area(StrEnum):
    """Names a folder of uploads. They are kept apart by who made them, so a Submission cannot name the organiser's."""

    ORGANISER = "uploads/organiser"
    SUBMISSIONS = "uploads/submissions"


TOP_FOLDERS = (STAGED, *map(str, Area), RESULTS, PACKAGES)


def upload(area: Area, sha256: str) -> str:
    return f"{area}/{sha256}"


def staged(key: str) -> str:
    return f"{STAGED}/{key}"


def packages(key: str) -> str:
    return f"{PACKAGES}/{key}"


def results(submission_uid: str) -> str:
    return f"{RESULTS}/{submission_uid}"


def log(role: str, stream: str) -> str:
    return f"{LOGS}/{role}.{stream}"


def is_from_prediction(path: str) -> bool:
    """Tells whether prediction writes this file of a run's folder, as opposed to scoring."""
    top, _, rest = path.partition("/")
    return top in (PREDICTIONS, SHARED) or (top == LOGS and not rest.startswith("scoring."))
