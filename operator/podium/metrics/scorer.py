"""Scores one submission, as the scoring program of a Phase that has a metric.

Participants may read its log and its output, except `private/`. So all that is printed, by a metric file or a library
too, goes to a file there.
"""

import json
import math
import os
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import refusals
from .faults import FileFault, MetricFileError, Refusal, SolutionError

PRIVATE_LOG = "private/metric.log"
LAST_PLACE = 1e15  # the size of a private score that is undefined

_BLAME = "The organiser should run `podium validate`, or read private/metric.log in this run's output."


def main(settings_file: str, outcome_file: str) -> int:
    """Writes scores.json or invalid.txt. Notes on a scored file, or any other failure, go to `outcome_file`."""
    settings = json.loads(Path(settings_file).read_text("utf-8"))
    output = Path(os.environ["PODIUM_OUTPUT"])
    _divert_printing(output / PRIVATE_LOG)

    def end(reason: str, message: str) -> int:
        Path(outcome_file).write_text(json.dumps({"reason": reason, "message": message}), "utf-8")
        return int(reason != "Scored")

    notes: list[str] = []
    try:
        (output / "scores.json").write_text(json.dumps(_scores(settings, notes)), "utf-8")
    except (FileFault, Refusal) as fault:
        if (text := _for_participant(fault, settings)) != str(fault):
            print("In full:", fault)
        (output / "invalid.txt").write_text(text, "utf-8", "replace")
        return 1
    except SolutionError as error:
        print(*error.faults, sep="\n")
        return end("InvalidProgram", f"This Phase cannot score any submission as it is set up. {_BLAME}")
    except (MetricFileError, ImportError):
        traceback.print_exc()
        return end("InvalidProgram", f"The metric cannot be run in the scoring image. {_BLAME}")
    except (Exception, SystemExit):
        traceback.print_exc()
        advice = "Check their form, or else ask the organiser to read private/metric.log in this run's output."
        return end("ScoringFailed", f"The metric failed on these predictions. {advice}")
    if settings["fromCode"] and notes:
        print(*notes)
    return end("Scored", "" if settings["fromCode"] else " ".join(notes))


def _divert_printing(path: Path) -> None:
    """Sends this process's stdout and stderr to `path`."""
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)


def _scores(settings: dict[str, Any], notes: list[str]) -> dict[str, float]:
    from . import submission  # imported here, so that a missing library is reported like any other failure
    from .metric_file import FileTask
    from .opening import open_task

    task = open_task(Path(os.environ["PODIUM_HIDDEN"]), settings["metric"])
    solution, key, private_key = task.solution, settings["key"], settings["privateKey"]
    given = {key, private_key} if solution.private.any() else {key}
    if (required := settings["required"]) and given.isdisjoint(map(str.lower, required)):
        raise SolutionError(f"The leaderboard needs the score {required[0]!r}, but the metric gives {sorted(given)}.")
    if isinstance(task, FileTask):
        task.load(_metric_file(settings))
    predictions = Path(os.environ["PODIUM_INPUT"], "res")
    score = task.scorer(submission.read(predictions, solution, task.headings, task.extra_bytes, notes))

    def finite_score(marks: Any) -> float:
        if not math.isfinite(value := score(marks)):
            raise ValueError(f"the score is {value}")
        return value

    scores = {key: finite_score(solution.public)}
    if private_key in given:
        scores[private_key] = _or_last_place(lambda: finite_score(solution.private), settings["ascending"])
    return scores


def _or_last_place(score: Callable[[], float], ascending: bool) -> float:
    """Returns a private score whatever happens, since a failure would tell the participant about the private rows."""
    try:
        return score()
    except (Exception, SystemExit):
        traceback.print_exc()
        print("The metric failed on the Private rows alone, so the private score is one that ranks last.")
        return LAST_PLACE if ascending else -LAST_PLACE


def _metric_file(settings: dict[str, Any]) -> Path:
    return Path(os.environ["PODIUM_PROGRAM"], settings["metric"]["file"])


def _for_participant(fault: FileFault | Refusal, settings: dict[str, Any]) -> str:
    """Quotes nothing that submitted code wrote, which could be the test inputs."""
    if not settings["fromCode"]:
        return str(fault)
    if isinstance(fault, FileFault):
        return fault.without_examples
    return refusals.without_values(str(fault), _metric_file(settings))
