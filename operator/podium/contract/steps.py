"""Names the kinds of step. `rules.steps` follows a step, and `workloads.steps` builds its Job."""

from enum import Enum, auto


class StepKind(Enum):
    """What a step's Job does."""

    DOWNLOAD = auto()  # fetches a `url` source to the volume
    UNPACK = auto()  # unpacks an `upload` that was too large to unpack as it arrived
    RESOLVE = auto()  # looks up an `image` source in its registry
    INSTALL = auto()  # installs the submission's requirements.txt
    EVALUATE = auto()  # predicts and scores for one Phase or, with separate pods, does one of the two
