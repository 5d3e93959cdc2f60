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

from . import private_log, refusals
from .faults import FileFault, MetricFileError, Refusal, SolutionError

PRIVATE_LOG = "private/metric.log"
CASES_FILE = "private/cases.npz"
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
        scores, write_cases = _score(settings, notes)
        (output / "scores.json").write_text(json.dumps(scores), "utf-8")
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
    status = end("Scored", "" if settings["fromCode"] else " ".join(notes))
    try:  # this comes last and changes nothing, since a failure would tell the participant about the private rows
        write_cases(output / CASES_FILE)
    except (Exception, SystemExit):
        private_log.note_failure(f"{CASES_FILE} could not be written.")
    return status


def _divert_printing(path: Path) -> None:
    """Sends this process's stdout and stderr to `path`."""
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)


def _score(settings: dict[str, Any], notes: list[str]) -> tuple[dict[str, float], Callable[[Path], None]]:
    """Returns the scores, and a function that writes their cases to a file."""
    from . import submission  # imported here, so that a missing library is reported like any other failure
    from .metric_file import FileTask
    from .opening import open_task
    from .task import Comparison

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
    parts = {key: (solution.public, scores[key])}
    if private_key in given:
        try:
            scores[private_key] = finite_score(solution.private)
            parts[private_key] = solution.private, scores[private_key]
        except (Exception, SystemExit):  # a failure would tell the participant about the private rows
            traceback.print_exc()
            print("The metric failed on the Private rows alone, so the private score is one that ranks last.")
            scores[private_key] = LAST_PLACE if settings["ascending"] else -LAST_PLACE

    def write_cases(path: Path) -> None:
        if isinstance(score, Comparison):  # a metric file gives only its score
            from . import cases

            cases.write(path, solution, score, parts)

    return scores, write_cases


def _metric_file(settings: dict[str, Any]) -> Path:
    return Path(os.environ["PODIUM_PROGRAM"], settings["metric"]["file"])


def _for_participant(fault: FileFault | Refusal, settings: dict[str, Any]) -> str:
    """Quotes nothing that submitted code wrote, which could be the test inputs."""
    if not settings["fromCode"]:
        return str(fault)
    if isinstance(fault, FileFault):
        return fault.without_examples
    return refusals.without_values(str(fault), _metric_file(settings))
