"""Tests that what `podium init` writes runs as it is, and that a careless call loses nothing."""

import gzip
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from podium.bundles.load import Options, load
from podium.bundles.objects import phases_in
from podium.cli.main import app
from podium.cli.starter.init import METRICS

SOLUTION = "id,y,Usage\n01,0,Public\n02,1,Public\n03,0,Private\n04,1,Private\n05,1,Ignored\n"
METRIC_FILE = "def score(solution, submission, row_id_column_name):\n    return float(len(solution))\n"

pytestmark = pytest.mark.usefixtures("this_python_and_no_index", "in_scratch_folder")


@pytest.fixture
def in_scratch_folder(monkeypatch, write):
    monkeypatch.chdir(write("here", {"solution.csv": SOLUTION, "metric.py": METRIC_FILE}))


def podium(line, *more, code=0):
    result = CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def scores(folder, sample="sample_submission.csv"):
    status = json.loads(podium("run -o json", folder, f"{folder}/{sample}").stdout)
    return {run["phase"]: run["scores"] for run in status["runs"]}


def phases(folder):
    imported = load(Path(folder), Options(), Path("../scratch"))
    assert [str(problem) for problem in imported.problems if "endTime" not in problem.message] == []
    return {phase.name: phase.spec for phase in phases_in(imported.objects)}


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_the_first_two_commands():
    told = podium("init course --solution solution.csv --metric auc").stderr
    assert "the id is id, and participants predict y. Rows: 2 public, 2 private, 1 ignored." in told
    assert scores("course") == {"course": {"auc": 0.5, "private_auc": 0.5}}
    assert phases("course")["course"].leaderboard.sort_by == "private_auc"
    assert Path("course/.podium.schema.json").read_text() == podium("schema").stdout


@pytest.mark.parametrize("metric", METRICS)
def test_made_up_data_suits_every_metric(metric):
    podium(f"init try --metric {metric}")
    assert [download.title for download in phases("try")["try"].downloads] == ["Sample submission", "Data"]


def test_the_code_template_scores_its_sample():
    podium("init code --template code --solution solution.csv --metric Accuracy")
    assert scores("code", "sample_submission") == {"code": {"accuracy": 0.5, "private_accuracy": 0.5}}
    assert phases("code")["code"].isolation == "SeparatePods"


def test_the_datasets_template_scores_its_sample_on_each_solution(write):
    write("here", {"Other set.csv": "key,y,Usage\na,1,Public\nb,3,Private\n"})
    podium("init sets --template datasets --metric mae --solution solution.csv --solution", "Other set.csv")
    assert list(scores("sets", "sample_submission")) == ["sets-solution", "sets-other-set"]
    board = phases("sets")["sets"].leaderboard
    assert (board.sort_by, {column.ascending for column in board.columns}) == ("private_mean", {True})


def test_six_children_take_under_60_lines(write):
    write("here", {f"{name}/solution.csv": SOLUTION for name in "abcdef"})
    podium(
        "init six --template datasets --metric auc " + " ".join(f"--solution {name}/solution.csv" for name in "abcdef")
    )
    children = [spec for spec in phases("six").values() if not spec.accepts_submissions and spec.ingestion]
    assert len(children) == 6
    assert len(Path("six/datasets.yaml").read_text().splitlines()) < 60


def test_a_metric_file_is_copied_in_and_run():
    podium("init own --solution solution.csv --metric metric.py --order ascending")
    assert scores("own") == {"own": {"score": 2, "private_score": 2}}
    assert phases("own")["own"].leaderboard.columns[0].ascending


@pytest.mark.parametrize("folder", ["2027", "Yes", "ML Übung 1", "x" * 70])
def test_names_and_headings_stay_text(write, folder):
    write("here", {"odd.csv": 'no,"a: {b}, #c",`d`\n1,0.5,1\n2,1.5,2\n'})
    podium("init --solution odd.csv --metric rmse", folder)
    (spec,) = phases(folder).values()
    assert (spec.scoring.metric.id, spec.scoring.metric.target) == ("no", ["a: {b}, #c", "`d`"])
    assert "`no`, `a: {b}, #c`, `` `d` ``" in Path(folder, "overview.md").read_text()


@pytest.mark.parametrize(
    ("solution", "options", "columns"),
    [
        ("id,y\n1,0\n2,1\n", "", ["f1"]),
        ("id,y,Usage\n1,0,Public\n2,1,Public\n", "", ["f1"]),
        ("id,y,part\n1,1,Public\n2,0,Public\n3,1,Ignored\n", "--usage part", ["f1"]),
        (
            "age,y,key,part\n9,1,a,public\n9,0,b,public\n9,1,c,private\n9,0,d,private\n",
            "--id KEY --target y --usage part",
            ["f1", "private_f1"],
        ),
    ],
)
def test_the_board_fits_the_solution(write, solution, options, columns):
    write("here", {"other.csv": solution})
    podium(f"init fit --solution other.csv --metric f1 {options}")
    assert [column.name for column in phases("fit")["fit"].leaderboard.columns] == columns


def test_a_solution_in_the_folder_stays_where_it_is_and_a_packed_one_stays_packed():
    podium("init . --solution solution.csv --metric auc")
    assert phases(".")["here"].reference_data.filename == "solution.csv"
    Path("a.CSV.gz").write_bytes(gzip.compress(SOLUTION.encode()))
    podium("init packed --solution a.CSV.gz --metric auc")
    assert phases("packed")["packed"].reference_data.filename == "solution.csv.gz"


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("new --solution solution.csv", 2, "Choose one of accuracy"),
        ("new --metric acuracy", 2, "Did you mean accuracy?"),
        ("new --metric auc --order Ascending", 2, "has its own direction"),
        ("new --metric metric.py --solution solution.csv", 2, "which way"),
        ("new --target y", 2, "--solution"),
        ("new --metric auc --solution solution.csv --solution solution.csv", 2, "--template datasets"),
        ("new --metric auc --solution missing.csv", 1, "There is no file missing.csv"),
        ("new --metric missing.py --order Ascending --solution solution.csv", 1, "There is no file missing.py"),
        ("new --metric auc --solution solution.csv --target z", 1, "solution.csv: "),
        ("new --metric auc --solution repeated.csv", 1, "repeated.csv: "),
        ("new --metric auc --template datasets --solution solution.csv --solution public.csv", 1, "Private rows"),
        ("solution.csv", 1, "is a file"),
        ("课程", 1, "needs a letter"),
        ("has-yaml", 1, "environment.yml exists"),
        ("has-page", 1, "overview.md exists"),
        ("has-data", 1, "has-data/data exists"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(write, line, code, cause):
    write("here", {"repeated.csv": "id,y\n1,0\n1,1\n", "public.csv": "id,y\n1,0\n2,1\n"})
    write("here", {"has-yaml/environment.yml": "a: 1", "has-page/overview.md": "Mine", "has-data/data": "Mine"})
    before = contents()
    assert cause in " ".join(podium(f"init {line}", code=code).stderr.split())
    assert contents() == before
