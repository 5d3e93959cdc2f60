"""Tiny bundles in each format, and what they become."""

import json
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from podium.api.sources import Source
from podium.bundles import dates
from podium.bundles.load import Options, load
from podium.store.archive import unpack
from podium.store.selection import select
from tests.unit.builders import PARTS

UUID = "0b0e1c52-7d1f-4c0a-9a55-3f2f6a1d9e10"
V1 = """
title: Tiny
phases:
  1: {phasenumber: 1, label: Dev, start_date: 2020-1-5, scoring_program: scorer.zip, reference_data: truth.zip}
  2: {phasenumber: 2, label: Final, start_date: 2020-02-05, scoring_program: scorer, reference_data: truth,
      is_scoring_only: false, ingestion_program: ingest, input_data: inputs, auto_migration: true, max_submissions: 0}
leaderboard:
  columns:
    error: {rank: 2, sort: asc}
    speed: {rank: 3}
    rank: {rank: 1, sort: asc, computed: {operation: Avg, fields: "error, speed", weights: "2, 1"}}
"""
V2 = """
version: 2
title: Tiny
tasks:
- {index: 0, name: A, scoring_program: scorer/, ingestion_program: ingest/, reference_data: truth}
- {index: 1, name: B, scoring_program: scorer/, reference_data: truth}
solutions: [{index: 0, tasks: [0, 1], path: solution}]
phases: [{name: All, start: 2-1-2020, tasks: [0, 1], max_submissions: 0}]
leaderboards:
- submission_rule: Force_Best
  columns: [{key: error, index: 0, sorting: asc}, {key: speed, index: 1, sorting: desc}]
"""
EVALUATOR = "class Judge:\n    def _evaluate(self, payload, context):\n        return {%r: 1}\n"


def specs(imported, kind="Phase"):
    assert errors(imported) == {}
    return {found["metadata"]["name"]: found["spec"] for found in imported.of_kind(kind)}


def errors(imported):
    return {problem.key: problem.message for problem in imported.problems if problem.severity == "error"}


def warnings(imported):
    return "\n".join(str(problem) for problem in imported.problems if problem.severity == "warning")


def staged(imported, source, scratch):
    unpack(imported.uploads[source["upload"]].path, scratch / "tree")
    chosen = select(scratch / "tree", Source(**source).staging_request("data"), source["filename"], scratch)
    return sorted(path.name for path in chosen.iterdir())


def test_codalab_phases_and_board(imports, tmp_path):
    imported = imports(V1)
    dev, final = specs(imported).values()
    assert (dev["accepts"], dev["startTime"], dev["endTime"]) == ("Results", "2020-01-05T00:00:00Z", final["startTime"])
    assert (final["accepts"], final["migrateFrom"]) == ("Either", {"phase": "tiny-dev"})
    assert final["quota"] == {"total": 0, "perDay": 999}
    assert staged(imported, final["inputData"], tmp_path) == ["tiny.data"]
    board = specs(imported, "Competition")["tiny"]["leaderboard"]
    computed = {"function": "SumOfRanks", "of": ["error", "speed"], "ties": "Dense", "weights": [2, 1]}
    assert (board["sortBy"], board["entry"], board["columns"][0]["computed"]) == ("rank", "Chosen", computed)
    assert "No `sort` is given for speed," in warnings(imported)


def test_a_zipped_top_folder_imports_the_same(imports):
    assert specs(imports(V1, zipped=True)) == specs(imports(V1))


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_last_of_a_zips_repeated_entries_counts(imports, tmp_path):
    imports(V1, zipped=True)
    with zipfile.ZipFile(tmp_path / "bundle.zip", "a") as archive:
        archive.writestr("bundle/competition.yaml", V1.replace("Tiny", "Newer"))
    assert list(specs(load(tmp_path / "bundle.zip", Options(), tmp_path), "Competition")) == ["newer"]


@pytest.mark.parametrize("text", [V1, V2])
def test_a_program_in_a_top_folder_is_lifted(imports, tmp_path, text):
    parts = {name.replace("scorer/", "scorer/wrapper/"): content for name, content in PARTS.items()}
    imported = imports({"competition.yaml": text, **parts})
    source = list(specs(imported).values())[-1]["scoring"]["source"]
    assert staged(imported, source, tmp_path) == ["metadata", "score.py"]


def test_hidden_is_mounted_only_when_named(imports):
    assert "command" not in specs(imports(V1))["tiny-final"]["ingestion"]
    imported = imports({"competition.yaml": V1, **PARTS, "ingest/metadata": "command: python run.py $hidden"})
    assert specs(imported)["tiny-final"]["ingestion"]["command"] == ["python", "run.py", "$hidden"]
    assert "can read the reference data" in warnings(imported)


def test_autodl_children_and_shifted_dates(imports):
    settings = (
        "end_date=2019-2-14",
        "phases.1.is_parallel_parent=true",
        "phases.2.parent_phasenumber=1",
        "phases.2.ingestion_program_only_during_scoring=true",
        "phases.2.hidden_columns=rank, error",
    )
    assert "--shift-dates" in warnings(imports(V1, *settings))
    parent, child = specs(imports(V1, *settings, shift_dates=True)).values()
    assert parent["children"] == [{"phase": "tiny-final", "folder": "res_2"}]
    assert "endTime" not in parent
    assert timedelta() < datetime.now(UTC) - datetime.fromisoformat(parent["startTime"]) < timedelta(hours=1)
    assert (child["mode"], child["accepts"], child["leaderboard"]["sortBy"]) == ("Concurrent", "Code", "speed")


def test_codabench_tasks_become_children(imports):
    imported = imports(V2)
    parent, first, second = specs(imported).values()
    assert (parent["startTime"], parent["quota"]) == ("2020-02-01T00:00:00Z", {"perDay": 5})
    assert (first["accepts"], second["accepts"], "scoring" in parent) == ("Code", "Either", False)
    board = specs(imported, "Competition")["tiny"]["leaderboard"]
    assert (board["entry"], board["sortBy"], board["thenBy"]) == ("Best", "error", ["speed"])
    assert board["columns"][0]["computed"] == {"function": "Mean", "of": ["error@0", "error@1"]}
    assert [(spec["phase"], spec["test"]) for spec in specs(imported, "Submission").values()] == [("tiny-all", True)]


def test_tasks_get_only_their_own_keys(imports):
    files = {**PARTS, "scorer/score.py": "'error'", "ingest/run.py": "'speed'", "competition.yaml": V2}
    board = specs(imports(files, "tasks.1.scoring_program=ingest"), "Competition")["tiny"]["leaderboard"]
    assert [column["name"] for column in board["columns"] if "phase" in column] == ["error@0", "speed@1"]


def test_a_changed_solution_gets_a_new_name(imports):
    changed = imports({"competition.yaml": V2, **PARTS, "solution/model.py": "pass"})
    assert specs(changed, "Submission").keys() != specs(imports(V2), "Submission").keys()
    assert len(changed.uploads.keys() - imports(V2).uploads.keys()) == 1


def test_from_url_points_into_the_bundle(imports):
    imported = imports(V1, zipped=True, from_url="https://example.org/tiny.zip")
    source = specs(imported)["tiny-dev"]["referenceData"]
    assert (source["url"], source["path"], imported.uploads) == ("https://example.org/tiny.zip", "bundle/truth", {})


def test_a_server_dataset_can_be_supplied(imports, tmp_path):
    text = V1.replace("truth.zip", UUID)
    assert f"--set {UUID}=PATH" in errors(imports(text))["phases.1.reference_data"]
    (tmp_path / "mine.csv").write_text("1")
    for key in (UUID, "competition.yaml/phases.1.reference_data"):
        source = specs(imports(text, f"{key}={tmp_path}/mine.csv"))["tiny-dev"]["referenceData"]
        assert source["filename"] == "mine.csv"


def test_all_problems_are_reported_at_once(imports):
    text = V1.replace("2020-1-5", "01/05/2020").replace("truth.zip", "../bundle/truth").replace("asc}", "up}")
    keys = {"phases.1.start_date", "phases.1.reference_data", "leaderboard.columns.error.sort"}
    assert errors(imports(text)).keys() == keys


def test_options_change_the_objects(imports):
    settings = (
        "Phase/ingestion.timeLimitSeconds=9",
        "*-dev/quota=null",
        "competition/leaderboard.columns.speed.hidden=true",
    )
    imported = imports(V1, *settings, name="mine", image="my/image", gpus=1)
    dev, final = specs(imported).values()
    assert not dev.keys() & {"quota", "ingestion"}
    assert (final["ingestion"]["timeLimitSeconds"], final["submissionProgram"]) == (9, {"timeLimitSeconds": 300})
    assert final["ingestion"]["resources"] == {"limits": {"nvidia.com/gpu": 1}}
    competition = specs(imported, "Competition")["mine"]
    assert (competition["image"], competition["leaderboard"]["columns"][2]["hidden"]) == ("my/image", True)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("nonsense", "KIND/field.path=VALUE"),
        ("nobody/mode=Concurrent", "Phase/tiny-dev"),
        ("Phase/qouta.total=1", "no such field"),
        ("phase.1.label=x", "Did you mean `phases`?"),
        ("Phase/spec=3", "a spec that is a map"),
    ],
)
def test_a_bad_setting_says_why(imports, setting, message):
    assert message in " ".join(errors(imports(V1, setting)).values())


@pytest.mark.parametrize(("key", "has_board"), [("score", True), ("dice", False)])
def test_aicrowd(imports, key, has_board):
    files = {"aicrowd.yaml": "challenge: {name: Tiny}", "judge.py": EVALUATOR % key, "requirements.txt": "numpy==1"}
    imported = imports(files, ignore_pins=True)
    scoring = specs(imported)["tiny"]["scoring"]
    assert scoring["evaluator"] == {"module": "judge", "class": "Judge"}
    assert scoring["requirements"] == {"file": "requirements.txt", "ignorePins": True}
    assert ("leaderboard" in specs(imported, "Competition")["tiny"]) == has_board


def test_aicrowd_json_chooses_among_evaluators(imports):
    files = {"one.py": EVALUATOR % "score", "two.py": EVALUATOR % "score"}
    assert "--set evaluator_name=" in errors(imports(files))["evaluator_name"]
    imported = imports(files | {"aicrowd.json": json.dumps({"evaluator_name": "two"})})
    assert specs(imported)["bundle"]["scoring"]["evaluator"]["module"] == "two"


def test_manifests_load_back_and_can_be_renamed(imports):
    text = yaml.safe_dump_all(imports(V2).objects)
    assert specs(imports({"all.yaml": text})) == specs(imports(V2))
    children = specs(imports({"all.yaml": text}, name="copy"))["copy-all"]["children"]
    assert children[0] == {"phase": "copy-all-a", "folder": "res_tiny-all-a"}


def test_manifests_are_held_to_the_api_servers_rules(imports):
    spec = {"competition": "x", "mode": "Concurrent", "order": "1", "input_data": {}}
    phase = {"apiVersion": "podium.dev/v1alpha1", "kind": "Phase", "metadata": {"name": "p"}, "spec": spec}
    found = errors(imports({"p.yaml": yaml.safe_dump(phase)}))
    assert found.keys() == {f"Phase/p spec{field}" for field in ("", ".mode", ".order", ".input_data")}


@pytest.mark.parametrize(
    "text", ["2020-3-4 10:00", "4 March 2020 10am", "2020-03-04T12:00+02:00", "2020/3/4 12:00 UTC+2"]
)
def test_date_spellings(text):
    assert dates.parse(text) == (datetime(2020, 3, 4, 10, tzinfo=UTC), False)


@pytest.mark.parametrize("text", ["March 2020", "2020", "2020-03-04 10:00 CST", "soon", "43894"])
def test_a_doubtful_date_is_refused(text):
    with pytest.raises(ValueError, match="not a whole date"):
        dates.parse(text)


def test_codalab_site_keys(imports):
    site = (
        "description: About it\nimage: logo.png\nhas_registration: true\nadmin_names: red, blue\npublished: false\n"
        "anonymous_leaderboard: true\nhtml: {overview: overview.html, data: large.html, terms: gone.html}\n"
    )
    phase = (
        "label: Dev, color: blue, leaderboard_management_mode: hide_results, starting_kit: solution,"
        " datasets: {1: {name: Train, url: 'https://example.org/train'}},"
    )
    files = {"overview.html": "\ufeff<p>Hello</p>", "large.html": "x" * 30_000, "logo.png": "", "assets/a.png": ""}
    found = imports({"competition.yaml": site + V1.replace("label: Dev,", phase), **PARTS, **files}, site=True)
    spec, dev = found.of_kind("Competition")[0]["spec"], found.of_kind("Phase")[0]["spec"]

    assert not found.failed
    assert [problem.key for problem in found.problems if "site goes without" in problem.message] == ["html.terms"]
    assert spec["pages"][0] == {"name": "overview", "title": "Overview", "format": "HTML", "content": "<p>Hello</p>"}
    assert spec["pages"][1]["source"]["filename"] == "large.html"
    assert (spec["registration"], spec["admins"], spec["visibility"]) == ("Approval", ["red", "blue"], "Draft")
    assert spec["site"] == {"anonymous": True}
    assert {"logo.png", "large.html", "assets.tar"} <= {one.filename for one in found.named_uploads().values()}
    assert (dev["title"], dev["color"], dev["feedback"]["scores"]) == ("Dev", "blue", "Never")
    assert [download["title"] for download in dev["downloads"]] == ["Train", "Starting kit"]


def test_codabench_site_keys(imports):
    site = "terms: terms.md\npages: [{title: Start here, file: start.md}]\nenable_detailed_results: true\n"
    text = site + V2.replace("name: All,", "name: All, hide_score_output: true,") + "  hidden: true\n"
    found = imports({"competition.yaml": text, **PARTS, "terms.md": "Be fair.", "start.md": "# Hello"})
    spec = found.of_kind("Competition")[0]["spec"]

    assert [(page["name"], page["title"]) for page in spec["pages"]] == [("overview", "Start here"), ("terms", "Terms")]
    assert (spec["registration"], "site" in spec) == ("Approval", False)
    assert found.of_kind("Phase")[0]["spec"]["feedback"] == {"outputs": "Never", "leaderboard": "Never"}


def test_borrowed_files_are_not_uploaded(imports):
    found = imports(V1)
    truth = found.of_kind("Phase")[0]["spec"]["referenceData"]
    found.borrow("last-year", {truth["upload"]})
    assert truth["fromCompetition"] == "last-year"
    assert truth["upload"] not in {digest for digest, _ in found.named_uploads()}
