"""Where things are on a Competition's volume. All paths are relative to its root."""

from enum import StrEnum

MOUNT = "/volume"

# Inside an upload's folder, and a staged source's.
ORIGINAL = "original"
CONTENT = "content"
MANIFEST = "manifest.json"

# Inside a run's folder, which is <status.resultsFolder>/<pod name>.
LOGS = "logs"
OUTPUT = "output"
PREDICTIONS = "predictions"
SHARED = "shared"
DETAILED_RESULTS = "detailed_results.html"
MEDIA = "media"  # in OUTPUT
REPORT = "report.json"

# The ending of the archive that carries a folder. Unlike a tar that a participant made, it is always unpacked.
FOLDER_ENDING = ".folder.tar"

STAGED = "data"
RESULTS = "results"


class Area(StrEnum):
    """Uploads are kept apart by who made them, so a Submission cannot name the organiser's."""

    ORGANISER = "uploads/organiser"
    SUBMISSIONS = "uploads/submissions"


def upload(area: Area, sha256: str) -> str:
    return f"{area}/{sha256}"


def staged(key: str) -> str:
    return f"{STAGED}/{key}"


def results(submission_uid: str) -> str:
    return f"{RESULTS}/{submission_uid}"


def log(role: str, stream: str) -> str:
    return f"{LOGS}/{role}.{stream}"
