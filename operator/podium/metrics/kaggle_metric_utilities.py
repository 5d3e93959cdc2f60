"""Stands in for the module of this name that Kaggle's metric files import, unless the source has its own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


class ParticipantVisibleError(Exception):
    """Refuses a submission, with a text for its participant."""


class HostVisibleError(Exception):
    """Fails with a text that only the organiser may read."""


def treat_as_participant_error(error_message: str, solution: Any) -> bool:
    """Tells whether a message cannot hold an answer: all answers are numbers or truth values, and it names none."""
    kinds = {dtype.kind for dtype in pd.DataFrame(solution).dtypes}
    names_truth = "b" in kinds and any(word in error_message.lower() for word in ("true", "false"))
    return kinds <= set("biuf") and not names_truth and not any(map(str.isnumeric, error_message))


def safe_call_score(metric_function: Callable[..., Any], solution: Any, submission: Any, **keywords: Any) -> Any:
    """Calls a library's metric, and shows its error to the participant if that is safe."""
    try:
        return metric_function(solution, submission, **keywords)
    except Exception as error:
        if type(error).__name__ != HostVisibleError.__name__ and treat_as_participant_error(str(error), solution):
            raise ParticipantVisibleError(str(error)) from error
        raise


def verify_valid_probabilities(df: Any, df_name: str) -> None:
    """Requires each row to hold probabilities that add up to 1."""
    values = np.asarray(df)
    if values.dtype.kind not in "biuf" or not ((values >= 0) & (values <= 1)).all():
        raise ParticipantVisibleError(f"The {df_name} has values that are not probabilities from 0 to 1.")
    if not np.allclose(values.sum(axis=1), 1):
        raise ParticipantVisibleError(f"The {df_name} has rows whose probabilities do not add up to 1.")
