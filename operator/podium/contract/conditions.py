"""Lists the conditions that the operator sets."""

from enum import StrEnum


class ConditionType(StrEnum):
    """The `type` of a condition. Each comment names the kinds that have it, and says when it is True."""

    READY = "Ready"  # Competition, Phase: it can take work
    SITE_CONFIGURED = "SiteConfigured"  # Competition: its site's objects are in place
    SHARED_VOLUME = "SharedVolume"  # Competition: its pods can run on any node
    NETWORK_ISOLATED = "NetworkIsolated"  # Competition, Submission: the network check found the network closed
    OPEN = "Open"  # Phase: it takes Submissions
    SETTLED = "Settled"  # Phase: it has closed, and all its work has ended
    SCORES_COMPLETE = "ScoresComplete"  # Phase: no entry lacks its result, or a score that the board needs
    MIGRATES_AFTER_CLOSE = "MigratesAfterClose"  # Phase: the Phase that it migrates from closes first
    SELECTS_BY_PUBLIC_SCORES = "SelectsByPublicScores"  # Phase: no private score selects among all of one's entries
    OWN_FEEDBACK = "OwnFeedback"  # Phase: no parent withholds more from this child's own Submissions than it does
    ANALYSED = "Analysed"  # Phase: its boards' mean ranks over cases and intervals are current, and complete
    STANDBY = "Standby"  # Phase: nothing keeps it from having the standby pods that it asks for
    FINISHED = "Finished"  # Submission: it is in a final state
    SUCCEEDED = "Succeeded"  # Submission: that state is Succeeded
    RESCORED = "Rescored"  # Submission: its last rescore gave a new result
