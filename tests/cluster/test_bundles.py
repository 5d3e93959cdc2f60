"""Checks that bundles of each format run on the cluster, and score the same in a dry run."""

import json
import shutil
import zipfile

import pytest

from podium.kube.resources import SUBMISSIONS
from tests.cluster import kube
from tests.cluster.scenario import ROOT

EXAMPLES = ROOT / "examples"
OPTIONS = ("--image", "localhost/podium-runtime:dev", "--shift-dates")


def scores_by_run(status):
    return {run["phase"]: run["scores"] for run in status["runs"]}


def score_on_cluster_and_in_dry_run(scenario, bundle, phase, entry, *options):
    """Applies the bundle and submits, checks that a dry run gives the same scores, and returns the status."""
    applied = scenario.podium("apply", bundle, *OPTIONS, *options)
    assert "unchanged" not in applied.stderr
    submitted = scenario.podium(
        "submit", phase, entry, "--participant", "team-red", "--name", "red", "--wait", "-o", "json"
    )
    status = json.loads(submitted.stdout)["status"]
    dry_run = json.loads(kube.run("podium", "run", bundle, entry, *options, "-o", "json").stdout)
    shutil.rmtree(dry_run["resultsFolder"])
    assert (status.get("scores"), scores_by_run(status)) == (dry_run.get("scores"), scores_by_run(dry_run))
    return status


def test_the_codalab_example_scores_code_and_results(scenario):
    bundle, phase = EXAMPLES / "codalab", "straight-line-main"
    score_on_cluster_and_in_dry_run(scenario, bundle, phase, bundle / "submissions/code")
    files = {"predictions.txt": (bundle / "submissions/results/predictions.txt").read_text()}
    results = scenario.submit(phase=phase, participant="team-blue", source={"files": files})
    assert scenario.scores(results) == {"mean_error": 1.25, "worst_error": 2, "ran_code": 0}
    assert [row["scores"]["rank"] for row in scenario.standings(["red", results], phase)] == [1, 2]

    second_apply = scenario.podium("apply", bundle, *OPTIONS).stderr
    assert (second_apply.count("is unchanged"), "Uploading" in second_apply) == (4, False)


def test_the_autodl_example_kills_ingestion_and_ranks_both_children(scenario):
    bundle, phase = EXAMPLES / "autodl", "square-roots-all"
    status = score_on_cluster_and_in_dry_run(scenario, bundle, phase, bundle / "submission")
    assert [run["scores"].get("killed") for run in status["runs"]] == [1, 1, None]
    (row,) = scenario.standings(["red"], phase)
    assert row["scores"] == {"ave_score": 1, "set1_score": 0.75, "set2_score": 0.1875}


def test_the_codabench_example_scores_two_tasks_and_its_solution(scenario):
    bundle, phase = EXAMPLES / "codabench", "counting-main"
    score_on_cluster_and_in_dry_run(scenario, bundle, phase, bundle / "submission")
    (solution,) = (
        submission["metadata"]["name"] for submission in scenario.list(SUBMISSIONS) if submission["spec"].get("test")
    )
    assert list(scores_by_run(scenario.finished(solution)).values()) == [{"exact": 1, "close": 1}] * 2
    (row,) = scenario.standings(["red"], phase)
    assert row["scores"]["overall"] == pytest.approx(0.625)


def test_the_aicrowd_example_scores_and_saves_an_image(scenario):
    example = EXAMPLES / "aicrowd"
    entry, truth = example / "submissions/answers.yaml", example / "truth.yaml"
    status = score_on_cluster_and_in_dry_run(
        scenario, example / "evaluator", "capitals", entry, "--ground-truth", truth
    )
    assert status["media"] == {"image": f"{status['runs'][0]['results']}/output/media/image.svg"}


def write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


WHEEL = {
    "tinyscore.py": "SCORE = 42",
    "tinyscore-2.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tinyscore\nVersion: 2.0\n",
    "tinyscore-2.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tinyscore-2.0.dist-info/RECORD": "",
}
EVALUATOR = """\
import tinyscore
class AIcrowdEvaluator:
    def _evaluate(self, payload, context):
        return {"score": tinyscore.SCORE}
"""


def test_a_hosted_bundle_is_ready_once_its_requirements_are_installed(scenario, web):
    wheel = "/simple/tinyscore/tinyscore-2.0-py3-none-any.whl"
    write_zip(web.folder / wheel.lstrip("/"), WHEEL)  # the server's folder listing is the index page
    files = {"aicrowd.yaml": "challenge: {name: main}", "evaluator.py": EVALUATOR, "requirements.txt": "tinyscore==1.0"}
    bundle = write_zip(web.folder / "bundle.zip", {f"top/{name}": text for name, text in files.items()})
    index = f"Phase/scoring.requirements.indexUrl={web.url}/simple"

    def apply(*options):
        imported = kube.run("podium", "import", bundle, "--from-url", f"{web.url}/bundle.zip", "--set", index, *options)
        scenario.kubectl("apply", "-f", "-", input=imported.stdout)

    apply()
    message = scenario.readiness(reason="RequirementsFailed")
    assert "tinyscore==1.0" in message and "ignorePins" in message
    assert wheel not in web.requests

    apply("--ignore-pins")
    scenario.readiness()
    assert web.requests.count(wheel) == 1
    assert scenario.scores(scenario.submit()) == {"score": 42}
    assert (web.requests.count(wheel), web.requests.count("/bundle.zip")) == (1, 1)


def tiny_bundle(folder, scorer, files=()):
    """Writes a CodaLab bundle that allows one submission."""
    phase = {"phasenumber": 1, "label": "Main", "start_date": "2020-01-01", "max_submissions": 1}
    phase |= {"scoring_program": "scorer.zip", "reference_data": "truth.zip"}
    columns = {"colour": {"sort": "desc"}, "shape": {"sort": "desc"}}
    write_zip(folder / "truth.zip", {"truth": ""})
    write_zip(
        folder / "scorer.zip", {"metadata": "command: python $program/score.py", "score.py": scorer, **dict(files)}
    )
    document = {"title": "Tiny", "phases": {1: phase}, "leaderboard": {"columns": columns}}
    (folder / "competition.yaml").write_text(json.dumps(document))
    return folder


SUBTASK_SCORER = """\
import os, pathlib
given, output = (pathlib.Path(os.environ[f"PODIUM_{name}"]) for name in ("PREDICTIONS", "OUTPUT"))
scores = [f"{part}: {path.read_text()}" for part in ("colour", "shape") for path in given.glob(f"{part}/answer")]
(output / "scores.txt").write_text("\\n".join(scores))
"""


def test_a_zip_reaches_the_scorer_as_it_would_upstream_and_may_skip_a_subtask(scenario, tmp_path):
    def submit(participant, files):
        entry = write_zip(tmp_path / f"{participant}.zip", files)
        scenario.podium("submit", "tiny-main", entry, "--participant", participant, "--name", participant)
        return participant

    bundle = tiny_bundle(tmp_path / "bundle", SUBTASK_SCORER)
    kept = score_on_cluster_and_in_dry_run(
        scenario, bundle, "tiny-main", write_zip(tmp_path / "red.zip", {"colour/answer": "0.75"})
    )
    assert (kept["scores"], kept["runs"][0]["keptFolder"]) == ({"colour": 0.75}, "colour")
    wrapped, skipping = submit("wrapped", {"mine/colour/answer": "0.5"}), submit("skipping", {"shape/answer": "0.75"})
    scenario.standings(["red", wrapped, skipping], "tiny-main")
    status = scenario.status(wrapped)
    assert (status["runs"][0]["liftedFolder"], status["runs"][0]["firstFailure"]) == ("mine", "NoScores")
    assert "top folder 'mine' was lifted" in status["message"]
    assert "ranks last" in scenario.status(skipping)["message"]


SCORER_THAT_INSTALLS = """\
import os, subprocess, sys
here = os.path.dirname(__file__)
subprocess.check_call([sys.executable, "-m", "pip", "install", "--no-index", f"{here}/tinyscore-2.0-py3-none-any.whl"])
import tinyscore
os.chmod(f"{here}/tool", 0o755)
open(f"{here}/tool", "a").close()
printed = subprocess.check_output([f"{here}/tool", str(tinyscore.SCORE)])
open(os.environ["PODIUM_OUTPUT"] + "/scores.txt", "wb").write(printed)
"""


def test_a_program_can_install_a_package_and_change_a_large_file_of_its_own(scenario, tmp_path):
    wheel = write_zip(tmp_path / "tinyscore-2.0-py3-none-any.whl", WHEEL)
    files = {wheel.name: wheel.read_bytes(), "tool": "#!/bin/sh\necho colour: $1; exit\n" + "#" * (33 << 20)}
    scenario.podium("apply", tiny_bundle(tmp_path / "bundle", SCORER_THAT_INSTALLS, files), *OPTIONS)
    assert scenario.scores(scenario.submit(phase="tiny-main")) == {"colour": 42}
