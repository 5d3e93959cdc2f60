"""Lists every reason that Podium gives, and those that are the participant's fault."""

from enum import StrEnum


class Reason(StrEnum):
    """Names why an object is in its state, or why it failed."""

    # Competitions and Phases
    READY = "Ready"
    STAGING = "Staging"
    INVALID_SPEC = "InvalidSpec"
    COMPETITION_NOT_FOUND = "CompetitionNotFound"
    COMPETITION_NOT_READY = "CompetitionNotReady"
    CHILD_NOT_FOUND = "ChildNotFound"
    VOLUME_UNAVAILABLE = "VolumeUnavailable"
    SINGLE_NODE = "SingleNode"
    RESULTS_MISSING = "ResultsMissing"

    # Submissions in progress
    WAITING_FOR_QUOTA = "WaitingForQuota"
    WAITING_FOR_SLOT = "WaitingForSlot"
    DOWNLOADING = "Downloading"
    UNPACKING = "Unpacking"
    RESOLVING_IMAGE = "ResolvingImage"
    INSTALLING = "Installing"
    PULLING_IMAGE = "PullingImage"
    SUSPENDED = "Suspended"
    STARTING = "Starting"
    RUNNING = "Running"
    RETRYING = "Retrying"

    SCORED = "Scored"

    # Submissions that were refused
    NOT_ACCEPTING_SUBMISSIONS = "NotAcceptingSubmissions"
    PHASE_NOT_OPEN = "PhaseNotOpen"
    PHASE_CLOSED = "PhaseClosed"
    QUOTA_EXCEEDED = "QuotaExceeded"
    INVALID_ANSWERS = "InvalidAnswers"

    CANCELLED = "Cancelled"

    # Sources
    DOWNLOAD_FAILED = "DownloadFailed"
    URL_NOT_ALLOWED = "UrlNotAllowed"
    CHECKSUM_MISMATCH = "ChecksumMismatch"
    BAD_ARCHIVE = "BadArchive"
    TOO_LARGE = "TooLarge"
    UPLOAD_NOT_FOUND = "UploadNotFound"
    REQUIREMENTS_FAILED = "RequirementsFailed"

    # Submitted images
    IMAGE_NOT_ALLOWED = "ImageNotAllowed"
    IMAGE_NOT_FOUND = "ImageNotFound"
    INVALID_IMAGE = "InvalidImage"
    IMAGE_REQUIRED = "ImageRequired"

    # Programs
    INVALID_SUBMISSION = "InvalidSubmission"
    INGESTION_FAILED = "IngestionFailed"
    SCORING_FAILED = "ScoringFailed"
    TIME_LIMIT_EXCEEDED = "TimeLimitExceeded"
    OUT_OF_MEMORY = "OutOfMemory"
    OUT_OF_DISK = "OutOfDisk"
    TOO_MANY_PROCESSES = "TooManyProcesses"
    INTERFERENCE = "Interference"
    NO_SCORES = "NoScores"
    CHILD_FAILED = "ChildFailed"

    # The organiser's set-up
    PHASE_NOT_FOUND = "PhaseNotFound"
    PHASE_NOT_READY = "PhaseNotReady"
    INVALID_PROGRAM = "InvalidProgram"
    INVALID_CASES = "InvalidCases"
    DATA_MISSING = "DataMissing"
    IMAGE_UNAVAILABLE = "ImageUnavailable"

    # The platform
    UNSCHEDULABLE = "Unschedulable"
    POD_REFUSED = "PodRefused"
    START_FAILED = "StartFailed"
    VOLUME_FULL = "VolumeFull"
    VOLUME_NOT_WRITABLE = "VolumeNotWritable"
    NOT_ISOLATED = "NotIsolated"
    NETWORK_NOT_ISOLATED = "NetworkNotIsolated"
    REGISTRY_UNAVAILABLE = "RegistryUnavailable"
    DISRUPTED = "Disrupted"
    INTERNAL_ERROR = "InternalError"


# Only these can cost quota. The platform or the organiser's set-up causes the rest.
PARTICIPANTS_OWN = frozenset(
    {
        Reason.DOWNLOAD_FAILED,
        Reason.URL_NOT_ALLOWED,
        Reason.CHECKSUM_MISMATCH,
        Reason.BAD_ARCHIVE,
        Reason.INVALID_SUBMISSION,
        Reason.INGESTION_FAILED,
        Reason.SCORING_FAILED,
        Reason.TIME_LIMIT_EXCEEDED,
        Reason.OUT_OF_MEMORY,
        Reason.OUT_OF_DISK,
        Reason.TOO_MANY_PROCESSES,
        Reason.INTERFERENCE,
        Reason.NO_SCORES,
    }
)

# What is wrong with a submitted file or image before it runs. These cost no quota, and are no fault of the platform.
REFUSED_CONTENT = frozenset({Reason.TOO_LARGE, Reason.IMAGE_NOT_FOUND, Reason.INVALID_IMAGE})


class Failure(Exception):
    """Ends some work with a reason. The message's first line says what to do; further lines quote users' text."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message


class AccessError(Exception):
    """An AccessError says why a change to a Participant's members, tokens or invitations is not allowed."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message
