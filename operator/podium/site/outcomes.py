"""Words how a Submission or a run is going, for its participant. A status's own messages are for the organiser too."""

import re
from collections.abc import Callable

from podium.api.submission import Run, State, SubmissionStatus
from podium.contract.reasons import PARTICIPANTS_OWN, REFUSED_CONTENT, Reason
from podium.site.wording import counted

_SET_UP, _PLATFORM = "A fault in the competition's set-up", "A fault of the platform"

LABELS: dict[str, str] = {
    Reason.SCORED: "Scored",
    Reason.CANCELLED: "Cancelled",
    Reason.NOT_ACCEPTING_SUBMISSIONS: "Not a phase to submit to",
    Reason.PHASE_NOT_OPEN: "Too early",
    Reason.PHASE_CLOSED: "Too late",
    Reason.QUOTA_EXCEEDED: "Quota used up",
    Reason.INVALID_ANSWERS: "Form not filled in correctly",
    Reason.DOWNLOAD_FAILED: "Download failed",
    Reason.URL_NOT_ALLOWED: "Address not allowed",
    Reason.CHECKSUM_MISMATCH: "Wrong checksum",
    Reason.BAD_ARCHIVE: "Bad archive",
    Reason.TOO_LARGE: "Too large",
    Reason.REQUIREMENTS_FAILED: "Requirements not installed",
    Reason.IMAGE_NOT_ALLOWED: "Image not allowed",
    Reason.IMAGE_NOT_FOUND: "Image not found",
    Reason.INVALID_IMAGE: "Image cannot run",
    Reason.IMAGE_REQUIRED: "Image required",
    Reason.INVALID_SUBMISSION: "Invalid submission",
    Reason.INGESTION_FAILED: "Code crashed",
    Reason.SCORING_FAILED: "Scoring failed",
    Reason.TIME_LIMIT_EXCEEDED: "Out of time",
    Reason.OUT_OF_MEMORY: "Out of memory",
    Reason.OUT_OF_DISK: "Out of disk space",
    Reason.TOO_MANY_PROCESSES: "Too many processes",
    Reason.INTERFERENCE: "Interfered with the evaluation",
    Reason.NO_SCORES: "No score",
    Reason.INVALID_CASES: "Unusable scores for some cases",
    Reason.CHILD_FAILED: "Tasks failed",
}
_SET_UP_REASONS = {
    Reason.INVALID_SPEC,
    Reason.COMPETITION_NOT_FOUND,
    Reason.PHASE_NOT_FOUND,
    Reason.PHASE_NOT_READY,
    Reason.INVALID_PROGRAM,
    Reason.DATA_MISSING,
    Reason.IMAGE_UNAVAILABLE,
}
# The failures whose own message holds a remedy for the participant.
_WITH_REMEDY = LABELS.keys() | PARTICIPANTS_OWN | REFUSED_CONTENT | {Reason.REGISTRY_UNAVAILABLE}
_WHILE_WAITING: dict[str, str] = {
    Reason.WAITING_FOR_QUOTA: "It waits for your earlier submissions to end, since they could use up today's run time.",
    Reason.WAITING_FOR_SLOT: "It waits for its turn.",
    Reason.RESULTS_MISSING: "It waits until the organiser has restored earlier results.",
    Reason.STAGING: "It waits while the phase's data is prepared.",
    Reason.PHASE_NOT_READY: "It waits until the organiser has mended the phase.",
    Reason.DOWNLOADING: "Fetching the submission.",
    Reason.UNPACKING: "Unpacking the archive.",
    Reason.RESOLVING_IMAGE: "Looking up the image.",
    Reason.INSTALLING: "Installing its requirements, if it has any.",
    Reason.PULLING_IMAGE: "Fetching the image that it runs in.",
    Reason.STARTING: "Starting.",
    Reason.RUNNING: "Running.",
    Reason.RETRYING: "It will run again, at no cost in quota.",
}
_WAITS_FOR_CLUSTER = "It waits for the cluster to start it. That does not count towards its time limit."
_NOT_YOURS = "Your submission is not the cause. Tell the organiser, who can score it again."

_FOR_THE_ORGANISER = re.compile(
    r",? or ask the organiser to (raise|add) .*?(?=\.( |$))|( If [^.]*,)? [Tt]he (organiser|cluster's admin) "
    r"(should|must) .*?\.(?= |$)"
)
_KIND = re.compile(r"(?<=[a-z,:] )(Phase|Submission|Competition)(?=s?\b)")
_NAMED_REASON = re.compile(r"\(([A-Z][A-Za-z]+)\)")


def label(reason: str) -> str:
    """Returns in a few words why something ended."""
    return LABELS.get(reason) or (_SET_UP if reason in _SET_UP_REASONS else _PLATFORM)


def reworded(state: State, reason: str, message: str) -> str:
    """Returns what a participant needs of a message. Lines after the first quote a program, and stay as they are."""
    if not state.final:
        return _WHILE_WAITING.get(reason, _WAITS_FOR_CLUSTER) if reason else ""
    if reason not in _WITH_REMEDY:
        return _NOT_YOURS
    if reason in (Reason.INVALID_SUBMISSION, Reason.INVALID_ANSWERS):  # they quote a scorer or the participant
        return message
    headline, newline, quote = message.partition("\n")
    headline = _KIND.sub(lambda kind: kind[0].lower(), _FOR_THE_ORGANISER.sub("", headline))
    headline = _NAMED_REASON.sub(lambda named: f"({LABELS.get(named[1], named[1]).lower()})", headline)
    return f"{headline}{newline}{quote}"


def failed_tasks(status: SubmissionStatus, phase: str) -> list[Run]:
    return [run for run in status.runs if run.phase != phase and run.state is State.FAILED]


def summary(status: SubmissionStatus, phase: str, queue_position: int | None) -> str:
    """Returns one line for a list, such as "2 of 5 tasks done" or "Bad archive"."""
    tasks, failed = [run for run in status.runs if run.phase != phase], failed_tasks(status, phase)
    if queue_position:
        return f"Number {queue_position:,} in the queue"
    if not status.final:
        if status.state is not State.RUNNING:
            return "Waiting"
        return f"{sum(run.state.final for run in tasks)} of {counted(len(tasks), 'task')} done" if tasks else "Running"
    if not failed or status.reason not in (Reason.SCORED, Reason.CHILD_FAILED):
        return label(status.reason or "")
    causes = ", ".join(dict.fromkeys(label(run.reason).lower() for run in failed))
    if len(failed) == len(tasks):
        return causes.capitalize()
    return f"{len(failed)} of {counted(len(tasks), 'task')} failed: {causes}"


def about_failed_tasks(
    status: SubmissionStatus, phase: str, title: Callable[[str], str], message: Callable[[Run], str]
) -> str:
    """Returns a parent's message when tasks failed. If all did for one reason, it is the first one's message."""
    failed = failed_tasks(status, phase)
    is_everywhere = len(failed) == sum(run.phase != phase for run in status.runs)
    if is_everywhere and len({run.reason for run in failed}) == 1:
        return f"It failed on every task. {message(failed[0])}"
    named = ", ".join(f"{title(run.phase)} ({label(run.reason).lower()})" for run in failed)
    if status.state is State.SUCCEEDED:
        return f"Scored without {named}. A missing score ranks below every other."
    return f"It failed on {named}.{'' if is_everywhere else ' This phase needs a score on every task.'}"
