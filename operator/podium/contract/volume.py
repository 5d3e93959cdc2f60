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


class Area(StrEnum):
    """Names a folder of uploads. They are kept apart by who made them, so a Submission cannot name the organiser's."""

    ORGANISER = "uploads/organiser"
    SUBMISSIONS = "uploads/submissions"


TOP_FOLDERS = (STAGED, *map(str, Area), RESULTS)


def upload(area: Area, sha256: str) -> str:
    return f"{area}/{sha256}"


def staged(key: str) -> str:
    return f"{STAGED}/{key}"


def results(submission_uid: str) -> str:
    return f"{RESULTS}/{submission_uid}"


def log(role: str, stream: str) -> str:
    return f"{LOGS}/{role}.{stream}"
