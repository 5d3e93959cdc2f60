"""Provides a way to score files in this process."""

import pytest

from podium.metrics import submission
from podium.metrics.opening import open_task


@pytest.fixture
def put(tmp_path):
    """Returns a function that writes text or bytes to a file, and returns its path."""

    def put_file(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return put_file


@pytest.fixture
def score(put):
    """Returns a function that gives a submission's public score and, if there is one, its private score."""

    def score_files(solution, predictions, name="auc", source=None, **metric):
        task = open_task(
            put("solution.csv", solution), {"file": "metric.py"} | metric if source else {"name": name, **metric}
        )
        if source:
            task.load(put("metric.py", source))
        path = put("submission.csv", predictions) if isinstance(predictions, str | bytes) else predictions
        scorer = task.scorer(submission.read(path, task.solution, task.headings, task.extra_bytes, []))
        return [scorer(marks) for marks in task.solution.parts().values()]

    return score_files
