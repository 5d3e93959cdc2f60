"""Tests `podium run`, with real programs and no cluster."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from podium.api.submission import SubmissionStatus
from podium.cli.main import app
from podium.referee.evaluator import stable_id
from tests import outside, wheels

EXAMPLES = Path(__file__).parents[3] / "examples"
AICROWD = EXAMPLES / "aicrowd"
TRUTH = ("--ground-truth", AICROWD / "truth.yaml")
COPY_SCORES = "command: cp $input/res/answer $output/scores.txt"

pytestmark = pytest.mark.usefixtures("this_python_and_no_index")


@pytest.fixture
def answer(write):
    return write("entry", {"answer": "score: 1"}) / "answer"


def invoke(*arguments):
    return CliRunner().invoke(app, ["run", *map(str, arguments)], catch_exceptions=False)


def run(*arguments, reason="Scored"):
    invocation = invoke(*arguments, "-o", "json")
    assert invocation.stdout, invocation.stderr
    status = json.loads(invocation.stdout)
    assert (status["reason"], invocation.exit_code) == (reason, int(reason != "Scored")), status
    return status


def codalab(*phases):
    common = {"start_date": "2020-01-01", "scoring_program": "scoring.zip", "reference_data": "reference.zip"}
    numbered = {number: {"phasenumber": number, **common, **phase} for number, phase in enumerate(phases or [{}], 1)}
    document = {"title": "Tiny", "phases": numbered, "leaderboard": {"columns": {"score": {"sort": "desc"}}}}
    return {"competition.yaml": json.dumps(document), "scoring/metadata": COPY_SCORES, "reference/truth": "score: 7"}


def evaluator(result, arguments="ground_truth_path", setup="pass", imports="", name="AIcrowdEvaluator"):
    return (
        f"import os, pathlib\n{imports}\nclass {name}:\n"
        f"    def __init__(self, {arguments}):\n        {setup}\n"
        f"    def _evaluate(self, payload, context):\n        return {result}\n"
    )


def repository(files):
    return {"aicrowd.yaml": "challenge: {name: tiny}", **files}


def test_json_output_is_a_submissions_status(write):
    status = run(EXAMPLES / "pi", write("entry", {"answer.txt": "3"}))
    assert status["scores"] == status["runs"][0]["scores"] == {"error": pytest.approx(0.14159265)}
    assert SubmissionStatus.model_validate(status).json_dict() == status
    assert {one["type"]: one["status"] for one in status["conditions"]} == {"Finished": "True", "Succeeded": "True"}


def test_text_output_has_the_scores_and_a_warning(write, answer):
    invocation = invoke(write("bundle", codalab()), answer)
    assert invocation.stdout == "score: 1.0\n"
    assert "no sandbox" in invocation.stderr


@pytest.mark.parametrize(("entry", "scores"), [("code", (0.25, 1, 1)), ("results", (1.25, 2, 0))])
def test_the_codalab_example_scores_code_and_results(entry, scores):
    status = run(EXAMPLES / "codalab", EXAMPLES / "codalab/submissions" / entry)
    assert status["scores"] == dict(zip(("mean_error", "worst_error", "ran_code"), scores, strict=True))


def test_the_autodl_example_scores_each_child_and_the_parent():
    status = run(EXAMPLES / "autodl", EXAMPLES / "autodl/submission")
    assert status["scores"] == {"set1_score": 0.75, "set2_score": 0.1875}
    small, large, _parent = status["runs"]
    assert (small["scores"], large["scores"]) == ({"score": 0.75, "killed": 1}, {"score": 0.1875, "killed": 1})
    assert Path(small["results"], "detailed_results.html").read_text().count("<meter") == 4


@pytest.mark.parametrize(("entry", "scores"), [("submission", [(0.5, 1), (0.25, 0.75)]), ("solution", [(1, 1)] * 2)])
def test_the_codabench_example_scores_each_task(entry, scores):
    status = run(EXAMPLES / "codabench", EXAMPLES / "codabench" / entry)
    assert [(one["scores"]["exact"], one["scores"]["close"]) for one in status["runs"]] == scores


def test_the_aicrowd_example_gives_scores_and_an_image():
    status = run(AICROWD / "evaluator", AICROWD / "submissions/answers.yaml", *TRUTH)
    assert status["scores"] == {"score": 0.5, "score_secondary": 0.75}
    assert 'width="50%"' in Path(status["media"]["image"]).read_text()


def test_an_evaluators_exception_is_the_participants_message():
    entry = AICROWD / "submissions/malformed.yaml"
    status = run(AICROWD / "evaluator", entry, *TRUTH, "--no-requirements", reason="InvalidSubmission")
    assert status["message"].endswith("\nWrite one `country: capital` on each line.")


@pytest.mark.parametrize(("options", "score"), [((), 1), (("--phase", "2"), 7), (("--phase", "tiny-final"), 7)])
def test_a_phase_is_chosen_by_position_or_name_whatever_its_dates(write, answer, options, score):
    files = codalab({}, {"label": "Final", "start_date": "2999-01-01", "scoring_program": "final.zip"})
    bundle = write("bundle", files | {"final/metadata": "command: cp $input/ref/truth $output/scores.txt"})
    assert run(bundle, answer, *options)["scores"] == {"score": score}


def test_children_have_no_position(answer):
    invocation = invoke(EXAMPLES / "autodl", answer, "--phase", "2")
    assert invocation.exit_code == 1
    assert "There is no Phase 2. Those that take submissions: 1 (square-roots-all)." in invocation.stderr


def test_logs_and_outputs_are_kept_and_never_overwritten(tmp_path):
    arguments = (EXAMPLES / "codalab", EXAMPLES / "codalab/submissions/code", "-d", tmp_path / "kept")
    run(*arguments)
    again = invoke(*arguments)
    assert (again.exit_code, "is not empty" in again.stderr) == (1, True)
    kept = tmp_path / "kept/straight-line-main"
    assert "Fitted 4 points\n" in [log.read_text() for log in (kept / "logs").iterdir()]
    assert (kept / "predictions/predictions.txt").read_text().split() == ["11.0", "13.0", "15.0", "17.0"]
    assert "mean_error: 0.25" in (kept / "output/scores.txt").read_text()


def with_ingestion(command, script):
    phase = {"is_scoring_only": False, "ingestion_program": "ingestion.zip", "execution_time_limit": 60}
    return codalab(phase) | {"ingestion/metadata": f"command: {command}", "ingestion/run.sh": script}


def test_a_submissions_own_command_runs_beside_ingestion(write):
    ask = 'echo 5 >"$1/q"; mv "$1/q" "$1/asked"; until [ -e "$1/done" ]; do sleep 0.02; done; cp "$1/a" "$2/answer"'
    reply = 'until [ -e "$1/asked" ]; do sleep 0.02; done; echo "score: $(cat "$1/asked")" >"$1/a"; touch "$1/done"'
    bundle = write("bundle", with_ingestion("sh $ingestion_program/run.sh $shared $output", ask))
    entry = write("entry", {"metadata": "command: sh $program/run.sh $shared", "run.sh": reply})
    assert run(bundle, entry)["scores"] == {"score": 5}


@pytest.mark.parametrize(("argument", "score"), [("$hidden", 7), ("", 0)])
def test_ingestion_gets_the_reference_data_only_if_its_command_names_it(write, argument, score):
    script = '{ cat hidden/truth || echo "score: 0"; } >"$1/answer"'
    bundle = write("bundle", with_ingestion(f"sh $ingestion_program/run.sh $output {argument}", script))
    assert run(bundle, write("entry", {"metadata": "description: code"}))["scores"] == {"score": score}


READ_N = "self.n = int(pathlib.Path({}).read_text())"
SCORE_N = "{'score': self.n}"
EVALUATOR_FORMS = {
    "older format": {
        "aicrowd.json": '{"evaluator_name": "judge", "evaluator_class": "Judge"}',
        "judge.py": evaluator(SCORE_N, "answer_file_path, round=1", READ_N.format("answer_file_path"), name="Judge"),
    },
    "keywords only": repository({"evaluator.py": evaluator(SCORE_N, "**kwargs", READ_N.format("'./data/truth.txt'"))}),
    "a default path": repository({"evaluator.py": evaluator(SCORE_N, "path='data/other.txt'", READ_N.format("path"))}),
    "a subfolder with a sibling": repository(
        {"task1/evaluate.py": evaluator("{'score': util.N}", imports="import util"), "task1/util.py": "N = 7"}
    ),
    "a relative import": repository(
        {"evaluator.py": evaluator("{'score': N}", imports="from .util import N"), "util.py": "N = 7"}
    ),
    "writes under data": repository(
        {"evaluator.py": evaluator(SCORE_N, setup="self.n = pathlib.Path('data/new').write_text('1234567')")}
    ),
}


@pytest.mark.parametrize("files", EVALUATOR_FORMS.values(), ids=list(EVALUATOR_FORMS))
def test_common_forms_of_evaluator_are_called(write, answer, files):
    truth = write("truth", {"truth.txt": "7"}) / "truth.txt"
    assert run(write("bundle", files), answer, "--ground-truth", truth)["scores"] == {"score": 7}


@pytest.mark.parametrize(
    ("result", "scores"),
    [
        ("{'score': np.float32(0.5), 'score_secondary': np.int64(3)}", {"score": 0.5, "score_secondary": 3}),
        ("{'score': 1, 'meta': {'private_score': 2}}", {"score": 1, "private_score": 2}),
        ("{'dice': 0.25, 'message': 'Well done', 'each': np.ones(2), 'lost': np.nan}", {"dice": 0.25}),
    ],
)
def test_every_number_in_an_evaluators_result_is_a_score(write, answer, result, scores):
    bundle = write("bundle", repository({"evaluator.py": evaluator(result, imports="import numpy as np")}))
    assert run(bundle, answer)["scores"] == scores


def test_an_evaluator_takes_folders_keywords_and_variables(write):
    result = "{'score': self.n, 'sent': len(os.listdir(payload['submission_dir_path'])), 'task': os.getenv('TASK_ID')}"
    code = evaluator(result, "truth, weight", "self.n = len(os.listdir(truth)) * weight")
    status = run(
        write("bundle", repository({"evaluator.py": code})),
        write("entry", dict.fromkeys("abc", "x")),
        *("--ground-truth", write("truth", dict.fromkeys("ab", "x"))),
        *("--set", "Phase/scoring.evaluator.keywords.weight=10"),
        *("--set", "Phase/scoring.env=[{name: TASK_ID, value: '4'}]"),
    )
    assert status["scores"] == {"score": 20, "sent": 3, "task": 4}


def test_an_evaluator_that_cannot_be_made_is_the_organisers_fault(write, answer):
    bundle = write("bundle", repository({"evaluator.py": evaluator(SCORE_N, imports="import no_such_module")}))
    assert "no_such_module" in run(bundle, answer, reason="InvalidProgram")["message"]


def test_an_evaluator_gets_the_zip_untouched_with_integer_ids(write, answer, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "my entry", "zip", answer.parent))
    result = (
        "{'score': 1, (p := pathlib.Path(payload['submission_file_path'])).name: 1, "
        "hashlib.sha256(p.read_bytes()).hexdigest(): 1, **{k: v for k, v in payload.items() if type(v) is int}}"
    )
    bundle = write("bundle", repository({"evaluator.py": evaluator(result, imports="import hashlib")}))
    scores = run(bundle, archive)["scores"]
    assert {"my entry.zip", hashlib.sha256(archive.read_bytes()).hexdigest(), "aicrowd_submission_id"} <= scores.keys()
    assert scores["aicrowd_participant_id"] == stable_id("dry-run")


def test_aicrowd_ids_never_change():
    assert stable_id("team-red") == 49768880302556 != stable_id("team-blue")


def test_an_unavailable_version_fails_until_pins_are_ignored(write, answer):
    files = {"evaluator.py": evaluator("{'score': 1}"), "requirements.txt": "\ufeffPyYAML==0.0.1\r\n"}
    bundle = write("bundle", repository(files))
    assert "ignorePins" in run(bundle, answer, reason="RequirementsFailed")["message"]
    assert run(bundle, answer, "--ignore-pins")["scores"] == {"score": 1}


@pytest.mark.parametrize(
    "text", ["score:0.5", "\ufeffscore: 0.5\r\n", "\n\nScore : 0.5 \n\n", "score: 5e-1\ncurve: [1, 2]\nempty:\n"]
)
def test_common_ways_of_writing_scores_txt_are_read(write, text):
    assert run(write("bundle", codalab()), write("entry", {"answer": text}))["scores"] == {"score": 0.5}


@pytest.mark.parametrize("text", ["score: 0,5", "score: nan", "score: 1\nscore: 2", "other: 1"])
def test_unclear_scores_fail_and_name_the_key(write, text):
    status = run(write("bundle", codalab()), write("entry", {"answer": text}), reason="NoScores")
    assert "'score'" in status["message"]


APART = ("--set", "Phase/isolation=SeparatePods")


@pytest.mark.parametrize(
    ("example", "entry"),
    [("codalab", "submissions/code"), ("codalab", "submissions/results"), ("codabench", "submission")],
)
def test_separate_pods_give_the_same_scores_and_files_as_one(example, entry, tmp_path):
    arguments = EXAMPLES / example, EXAMPLES / example / entry

    def outcome(folder, *flags):
        status = run(*arguments, "-d", tmp_path / folder, *flags)
        files = {path.relative_to(tmp_path / folder) for path in (tmp_path / folder).rglob("*")}
        return [one.get("scores") for one in status["runs"]], files

    assert outcome("apart", *APART) == outcome("shared")


def test_a_submissions_requirements_are_installed_and_named_where_they_are_not(write, tmp_path, monkeypatch):
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", "")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    bundle = write("bundle", codalab({"is_scoring_only": False}))
    code = "import sys, tool; open(sys.argv[1], 'w').write(f'score: {tool.VERSION}')"
    files = {"metadata": "command: python $program/run.py $output/answer", "run.py": code, "requirements.txt": "tool"}
    wheels.add_wheel(tmp_path / "index", "tool", 4)
    with outside.file_server("127.0.0.1") as index:
        index.files["/tool/"] = (tmp_path / "index/tool/index.html").read_bytes()
        index.files |= {f"/tool/{path.name}": path.read_bytes() for path in tmp_path.glob("index/tool/*.whl")}
        setting = f"Phase/submissionRequirements.indexUrl={index.url}"
        assert run(bundle, write("entry", files), *APART, "--set", setting)["scores"] == {"score": 4}
    headline = run(bundle, tmp_path / "entry", reason="IngestionFailed")["message"].splitlines()[0]
    assert headline.endswith("This Phase does not use the submission's requirements.txt.")
