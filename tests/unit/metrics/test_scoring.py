"""Runs metrics as a scoring program, and checks what a participant can then read."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from podium.api.common import API_VERSION
from podium.cli.main import app
from podium.metrics.faults import FileFault, Refusal
from podium.metrics.inspection import write_sample
from podium.metrics.refusals import without_values
from podium.rules.feedback import RunPermissions

SOLUTION = "id,y,weight,Usage\n10,4171,1,Public\n9,4172,3,Public\n3,4173,1,Private\n2,4174,1,Private\n1,,1,Ignored\n"
PREDICTIONS = "id,y\n1,0\n2,4174\n3,4181\n9,4174\n10,4171\n"
KAGGLE = """
import numpy as np
import kaggle_metric_utilities
import sklearn.metrics

class ParticipantVisibleError(Exception):
    pass

def score(solution, submission, row_id_column_name: str, weights: str) -> float:
    print(solution)
    assert list(solution) == ["id", "y", "weight"] and list(submission) == ["id", "y"]
    assert list(solution.id) == list(submission.id) == sorted(solution.id) and solution.y.dtype == np.int64
    assert list(solution.index) == list(range(len(solution)))
    del solution[row_id_column_name], submission[row_id_column_name]
    if submission.y.dtype.kind in "if" and submission.y.min() < 0:
        raise ParticipantVisibleError(f"{submission.y.min()} is negative.")
    if 13 in list(submission.y):
        raise ValueError(f"unlucky, for {list(solution.y)}")
    if submission.y.nunique() == 1:
        return float("nan")
    weight, error = solution.pop(weights), sklearn.metrics.mean_absolute_error
    return kaggle_metric_utilities.safe_call_score(error, solution, submission.astype(float), sample_weight=weight)
"""
KEYWORDS = {"weights": "weight"}
FROM_FILE = {
    "metric": {"file": "m.py", "order": "Ascending", "usage": "Usage", "keywords": KEYWORDS},
    "source": {"files": {"m.py": KAGGLE}},
}
MAE = {"metric": {"name": "mae", "target": "y", "usage": "Usage"}}
COPY = {"command": ["cp", "-R", "$submission_program/.", "$output"]}
EVERYTHING = RunPermissions(True, True, True, True, True, True)


@pytest.fixture
def run(put, tmp_path, monkeypatch):
    """Returns the status of `podium run`, all that its participant could read of scoring, and what it printed."""
    monkeypatch.setenv("PATH", "/usr/bin:/bin")  # the metric must not need this interpreter to be on it

    def run_phase(predictions, scoring, **spec):
        spec |= {"competition": "c", "scoring": scoring, "referenceData": {"files": {"solution.csv": SOLUTION}}}
        objects = [
            {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": "c"}, "spec": spec}
            for kind, spec in (("Competition", {}), ("Phase", spec))
        ]
        bundle = put("bundle/competition.yaml", "\n---\n".join(map(json.dumps, objects))).parent
        arguments = ["run", bundle, put("mine.csv", predictions), "-o", "json", "-d", tmp_path / "results"]
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.stdout, result.stderr
        status = json.loads(result.stdout)
        folder = Path(status["runs"][0]["results"])
        files = [path for part in ("logs", "output") for path in (folder / part).rglob("*") if path.is_file()]
        readable = [path for path in files if EVERYTHING.may_read(path.relative_to(folder))]
        texts = [path.read_text() for path in readable if path.name not in ("scores.json", "metadata")]
        return status, "".join([status["message"], *texts]), result.stderr

    return run_phase


@pytest.mark.parametrize("layout", ["Podium", "CodaLab", "Codabench", "AIcrowd"])
def test_a_metric_scores_a_file_in_any_layout_and_prints_nothing(run, layout):
    status, readable, _ = run(PREDICTIONS, MAE, layout=layout)
    assert (status["scores"], readable) == ({"mae": 1, "private_mae": 4}, "Scored.")


def test_the_message_says_what_was_left_out(run):
    status, _, _ = run(SOLUTION.replace(",,", ",0,"), MAE)
    assert status["message"] == "Scored. These columns were ignored: 'Usage', 'weight'."


def test_a_kaggle_file_scores_codes_predictions_and_its_printing_stays_private(run):
    status, readable, _ = run(PREDICTIONS, FROM_FILE, ingestion=COPY)
    assert (status["scores"], readable) == ({"score": 1.5, "private_score": 4}, "Scored.")


def test_a_failure_on_the_private_rows_alone_looks_like_any_success(run):
    status, readable, printed = run(PREDICTIONS.replace("4181", "4174"), FROM_FILE)
    assert (status["scores"], readable) == ({"score": 1.5, "private_score": 1e15}, "Scored.")
    assert "failed on the Private rows alone" in printed


def test_a_crash_of_a_metric_file_is_shown_only_to_the_organiser(run):
    status, readable, printed = run(PREDICTIONS.replace("4181", "13"), FROM_FILE)
    assert (status["reason"], readable) == ("ScoringFailed", status["message"])
    assert "unlucky" in printed and "unlucky" not in readable


def test_a_metric_file_that_cannot_be_imported_is_the_organisers_fault(run):
    status, readable, printed = run(
        PREDICTIONS, FROM_FILE | {"source": {"files": {"m.py": f"import absent\n{KAGGLE}"}}}
    )
    assert (status["reason"], readable) == ("InvalidProgram", status["message"])
    assert "No module named 'absent'" in printed


def test_a_faulty_solution_that_was_not_validated_is_the_organisers_fault(run, monkeypatch):
    monkeypatch.setattr("podium.bundles.solutions.check", lambda *_: None)
    status, readable, printed = run("not even CSV", {"metric": {"name": "f1", "target": "y"}})
    assert (status["reason"], readable) == ("InvalidProgram", status["message"])
    assert "4171" in printed and "4171" not in readable


@pytest.mark.parametrize(
    ("scoring", "predictions", "message"),
    [
        (MAE, PREDICTIONS + "input-77,1\n", "Some ids are not in the test set. Use exactly the ids of the test set."),
        (FROM_FILE, PREDICTIONS.replace("4181", "-77"), "... is negative."),
    ],
)
def test_nothing_that_code_wrote_is_quoted(run, scoring, predictions, message):
    status, readable, printed = run(predictions, scoring, ingestion=COPY)
    assert (status["reason"], status["message"], readable) == ("InvalidSubmission", message, message * 2)
    assert "-77" in printed


@pytest.mark.parametrize("row", ["1,0", "3,4181", "10,4171"])
def test_a_metric_file_refuses_a_row_whatever_its_usage(score, row):
    def with_cell(cell):
        changed = PREDICTIONS.replace(row, f"{row.partition(',')[0]},{cell}")
        return score(SOLUTION, changed, source=KAGGLE, keywords=KEYWORDS)

    with pytest.raises(Refusal, match=r"^-1 is negative\.$"):
        with_cell("-1")
    for cell, cause in (("", "empty values"), ("NA", "not numbers"), ("inf", "infinite"), ("two", "not numbers")):
        with pytest.raises(FileFault, match=cause):
            with_cell(cell)


def test_a_slip_among_numbers_is_refused_but_lists_of_guesses_are_not(score):
    source = "def score(solution, submission, id):\n return (solution.y == submission.y).mean()"
    with pytest.raises(FileFault, match="not numbers: 'l' on line 4"):
        score("id,y\n1,1\n2,1\n3,1\n", "id,y\n1,1\n2,1\n3,l\n", source=source)
    assert score("id,y\n1,1\n2,1\n3,1\n", "id,y\n1,1\n2,1\n3,1 2\n", source=source) == [0]


def test_a_metric_file_gets_text_and_ids_as_they_were_written(score):
    source = "def score(solution, submission, id):\n return submission.values.tolist() == [['1', '7'], ['01', '3 5']]"
    assert score("id,y\n1,5\n01,3\n", "id,guesses\n1,7\n01,3 5\n", source=source, target="guesses") == [1]


def test_the_sample_for_a_metric_file_scores(score, put, tmp_path):
    write_sample(put("s.csv", SOLUTION), FROM_FILE["metric"], tmp_path / "sample.csv")
    source = KAGGLE.replace("nunique() == 1", "empty")
    assert "417" not in (sample := (tmp_path / "sample.csv").read_text())
    assert score(SOLUTION, sample, source=source, keywords=KEYWORDS)[0] == pytest.approx(4171, abs=1)


def test_the_stand_in_for_kaggles_utilities_shows_only_errors_without_data(score, put):
    source = """
import kaggle_metric_utilities as utilities
def fail(solution, submission, text):
    raise ValueError(text)
def score(solution, submission, id, text):
    utilities.verify_valid_probabilities(submission[["y"]], "submission")
    utilities.safe_call_score(fail, solution, submission, text=text)
"""
    for cell, text, error in ((0.5, "", Refusal), (1, "bad shape", Refusal), (1, "expected 7", ValueError)):
        with pytest.raises(error, match=text or "add up to 1"):
            score("id,y\n1,7\n", f"id,y\n1,{cell}\n", source=source, keywords={"text": text})
    assert "bad shape" not in without_values("bad shape", put("metric.py", source))
