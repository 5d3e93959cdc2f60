"""Checks what `podium validate` says about a solution, a metric file and the boards that show their scores."""

import base64
import gzip
import json
import shutil

import pytest

from podium.api.common import API_VERSION
from podium.bundles.load import Options, load
from podium.metrics.inspection import Description, describe

GOOD = "id,y,Usage\n1,0,Public\n2,1,Public\n3,0,Private\n4,1,Private\n5,,Ignored\n"
GROUPED = "Patient,image,y,Usage\na,1,0,Public\na,2,1,Public\nb,3,0,Private\nc,4,1,Private\n,5,,Ignored\n"
AUC = {"name": "auc", "usage": "Usage"}
SCORE = "raise SystemExit\ndef score(solution, submission, row_id_column_name, k=1): ..."


@pytest.fixture
def problems(put, tmp_path):
    def validate(solution=GOOD, metric=AUC, source=None, others=(), **spec):
        scoring = {"metric": metric, **({"source": {"files": source}} if source else {})}
        spec = {"competition": "c", "scoring": scoring, "referenceData": {"local": "solution.csv"}} | spec
        objects = [
            {"apiVersion": API_VERSION, "kind": "Competition", "metadata": {"name": "c"}, "spec": {}},
            {"apiVersion": API_VERSION, "kind": "Phase", "metadata": {"name": "p"}, "spec": spec},
            *others,
        ]
        put("bundle/solution.csv", solution)
        put("bundle/competition.yaml", "\n---\n".join(map(json.dumps, objects)))
        found = load(tmp_path / "bundle", Options(), tmp_path / "scratch").problems
        return [
            f"{problem.severity}: {problem.message}"
            for problem in found
            if " spec." in problem.key and "leaderboard" not in problem.key
        ]

    return validate


def test_a_good_solution_is_described(put, problems):
    path = put("a.csv", ",note,Y,ID,usage\n0,a,0,1,public\n1,b,1,2,PUBLIC\n2,c,,3,Ignored\n")
    assert describe(path, {"name": "auc", "target": "y"}) == Description("ID", ["Y"], "usage", ["note"], 2, 0, 1, [])
    assert problems() == []


@pytest.mark.parametrize(
    ("solution", "metric", "expected"),
    [
        (GOOD + "1,1,Public\n", AUC, ["error: Some ids are repeated: '1' on line 7"]),
        (GOOD + ",1,Publik\n6,,Public\n", AUC, ["no id: line 7", "'Publik' on line 7", "empty values: line 8"]),
        (GOOD + "6,NA,Public\n", AUC, ["missing values: 'NA' on line 7"]),
        (GOOD + "6,inf,Public\n", AUC | {"name": "rmse"}, ["infinite"]),
        (GOOD.replace("4,1", "4,0"), AUC, ["error: For 'y', all of the Private rows have the same answer"]),
        (GOOD.replace("2,1", "2,0"), AUC | {"name": "r2"}, ["all of the Public rows"]),
        (GOOD.replace("Public", "Private"), AUC, ["No row is Public"]),
        (GOOD.replace("Private", "Public"), AUC, ["orders it, but the solution has no Private rows"]),
        (GOOD + "6,2,Public\n", AUC | {"name": "f1"}, ["Use f1_macro"]),
        (GOOD + "6,0.5,Public\n", AUC, ["takes classes"]),
        (GOOD, AUC | {"target": "label"}, ["`target` is 'label', which is not among the file's columns: 'id', 'y'"]),
        (GOOD, AUC | {"id": "y", "target": "y"}, ["names a column twice"]),
        (GROUPED, AUC | {"group": "patient"}, []),
        (GROUPED, AUC | {"group": "site"}, ["error: The metric's `group` is 'site', which is not among the file's"]),
        (GROUPED + ",6,1,Private\n", AUC | {"group": "patient"}, ["error: Column 'Patient' has empty values: line 7"]),
        (GROUPED, AUC | {"group": "IMAGE", "id": "image"}, ["`group` and its `id` are the same column, 'image'"]),
        (GROUPED, AUC | {"group": "Y", "target": ["y"]}, ["`group` and its `target` are the same column, 'y'"]),
        (GROUPED, {"name": "auc", "group": "usage"}, ["`group` and its `usage` are the same column, 'Usage'"]),
        (GROUPED.replace("image", "id"), AUC | {"group": "id"}, ["`group` and its `id` are the same column"]),
        (GOOD.replace("id", "image"), AUC | {"group": "image"}, ["`group` and its `id` are the same column"]),
        (GOOD.replace("Usage", "Split"), AUC, ["`usage` is 'Usage'"]),
        (
            "id,y,Split\n1,0,Public\n2,1,Private\n",
            {"name": "accuracy"},
            ["Column 'Split' holds Public", "are taken for answers"],
        ),
        ("1,0\n2,1\n", {"name": "auc"}, ["not a header"]),
        ("img1,cat\nimg2,cat\n", {"name": "accuracy"}, ["not a header"]),
        ("id,y\n1,a\nid,y\n", {"name": "accuracy"}, ["header is repeated"]),
        (",y\n0,0\n1,1\n", {"name": "auc"}, ["unnamed first column"]),
        ("id,y\n", {"name": "auc"}, ["no rows"]),
        ("id,y\n1,no\n2,yes\n", {"name": "auc"}, ["warning: In column 'y', 'yes' is the positive class"]),
        ("id,y\n1.0,0\n2.0,1\n", {"name": "auc"}, ["warning: The ids in column 'id' look like decimals"]),
        (GOOD, {"name": "auc"}, ["warning: The solution has Private rows, but no leaderboard has private_auc"]),
    ],
)
def test_each_fault_of_a_solution_is_reported(problems, solution, metric, expected):
    found = problems(solution, metric)
    assert len(found) == len(expected), found
    assert all(part in problem for part, problem in zip(expected, found, strict=True)), found


def test_a_solution_is_checked_in_any_source_on_this_machine(problems, put, tmp_path):
    faulty = GOOD + "1,1,Public\n"
    put("bundle/data/inner/answers.csv.gz", gzip.compress(faulty.encode()))
    shutil.make_archive(tmp_path / "bundle/packed", "zip", tmp_path / "bundle/data")
    data = {"a.csv": base64.b64encode(faulty.encode()).decode()}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": data}
    for source in (
        {"local": "data"},
        {"local": "packed.zip", "path": "inner/answers.csv.gz"},
        {"files": {"solution.csv": faulty, "train.csv": ""}},
        {"secret": {"name": "s"}},
    ):
        assert [problem[:28] for problem in problems(referenceData=source, others=[secret])] == [
            "error: Some ids are repeated"
        ]
    [warning] = problems(referenceData={"url": "https://example.org/solution.csv"})
    assert warning.startswith("warning: It is not on this machine")


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"referenceData": None}, "error: A metric needs a solution file"),
        ({"mode": "Concurrent", "ingestion": {"command": ["true"]}}, "error: A metric scores the finished"),
        ({"leaderboard": {"columns": [{"name": "accuracy"}, {"name": "private_auc"}]}}, "Every submission would fail"),
        ({"leaderboard": {"columns": [{"name": "private_auc"}, {"name": "f1"}]}}, "warning: Column 'f1' of p's"),
        ({"leaderboard": {"columns": [{"name": "private_auc", "order": "Ascending"}]}}, "a higher auc is better"),
    ],
)
def test_a_phase_that_does_not_suit_its_metric_is_reported(problems, spec, expected):
    [problem] = problems(**spec)
    assert expected in problem


def test_a_board_that_needs_cases_which_its_metric_lacks_is_reported(problems):
    def by_rank(key):
        return {"columns": [{"name": "rank", "computed": {"function": "MeanRank", "overCases": f"private_{key}"}}]}

    assert problems(leaderboard=by_rank("auc")) == []
    [error] = problems(metric={"name": "f1"}, leaderboard=by_rank("f1"))
    assert error.startswith("error: One row has no f1")
    intervals = {"columns": [{"name": "private_score"}], "uncertainty": {}}
    [warning] = problems(metric={"file": "m.py", "order": "Ascending"}, source={"m.py": SCORE}, leaderboard=intervals)
    assert warning.startswith("warning: A metric file gives no score for each case")


@pytest.mark.parametrize(
    ("source", "keywords", "expected"),
    [
        ({"m.py": SCORE}, {"k": 2}, None),
        ({"m.py": "from other import score"}, {}, None),
        ({"metric.py": SCORE}, {}, "has no m.py. It has 'metric.py'."),
        ({"m.py": "def evaluate(a, b):\n score = 1"}, {}, "has no function score"),
        ({"m.py": "!pip install x"}, {}, "not valid Python"),
        ({"m.py": "def score(a, b): ..."}, {}, "must take solution"),
        ({"m.py": "def score(a, b, c, k): ..."}, {}, "also needs 'k'"),
        ({"m.py": SCORE}, {"j": 2}, "takes no 'j'"),
    ],
)
def test_a_metric_file_is_checked_without_being_run(problems, source, keywords, expected):
    found = problems(
        metric={"file": "m.py", "order": "Ascending", "usage": "Usage", "keywords": keywords}, source=source
    )
    assert [expected in problem for problem in found] == ([True] if expected else [])
