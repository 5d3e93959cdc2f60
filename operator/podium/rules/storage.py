"""Works out what counts in a participant's share of the volume, `storage.perParticipant`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from podium.api.common import amount
from podium.api.competition import Competition
from podium.api.submission import Submission
from podium.contract.staging import Share


@dataclass(frozen=True, slots=True)
class Stored:
    """What one Submission keeps on the volume."""

    upload: str | None
    saved_bytes: int

    @classmethod
    def of(cls, submission: Submission) -> Self | None:
        """Returns None for one that the organiser caused."""
        if not is_counted(submission):
            return None
        status = submission.status
        upload = status.source.sha256 if status.source else submission.spec.source.upload
        return cls(upload, sum(run.saved_bytes or 0 for run in (status.previous or status).runs))


def is_counted(submission: Submission) -> bool:
    spec = submission.spec
    return not (spec.test or spec.baseline or spec.migrated_from)


def share(competition: Competition, stored: Iterable[Stored | None]) -> Share | None:
    """Returns the share of the participant who has stored all this, or None if there is no limit."""
    if (limit := competition.spec.storage.per_participant) is None:
        return None
    counted = list(filter(None, stored))
    uploads = sorted({each.upload for each in counted if each.upload})
    return Share(int(amount(limit)), sum(each.saved_bytes for each in counted), uploads)
