"""Checks the objects that a tiny bundle in each format becomes."""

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
from tests.unit.bundles.samples import CODABENCH, CODALAB, EVALUATOR, errors, specs, warnings

UUID = "0b0e1c52-7d1f-4c0a-9a55-3f2f6a1d9e10"


def staged_files(imported, source, scratch):
    """Unpacks an uploaded source as staging does, and lists what a program would see."""
    unpack(imported.uploads[source["upload"]].path, scratch / "tree")
    chosen = select(scratch / "tree", Source(**source).staging_request("data"), source["filename"], scratch)
    return sorted(path.name for path in chosen.iterdir())


def test_codalab_phases_and_leaderboard_are_converted(import_bundle, tmp_path):
    imported = import_bundle(CODALAB)
    dev, final = specs(imported).values()
    assert (dev["accepts"], dev["startTime"], dev["endTime"]) == ("Results", "2020-01-05T00:00:00Z", final["startTime"])
    assert (final["accepts"], final["migrateFrom"]) == ("Either", {"phase": "tiny-dev"})
    assert final["quota"] == {"total": 0, "perDay": 999}
    assert staged_files(imported, final["inputData"], tmp_path) == ["tiny.data"]
    board = specs(imported, "Competition")["tiny"]["leaderboard"]
    computed = {"function": "SumOfRanks", "of": ["error", "speed"], "ties": "Dense", "weights": [2, 1]}
    assert (board["sortBy"], board["entry"], board["columns"][0]["computed"]) == ("rank", "Chosen", computed)
    assert "No `sort` is given for speed," in warnings(imported)


def test_a_zipped_top_folder_imports_the_same(import_bundle):
    assert specs(import_bundle(CODALAB, zipped=True)) == specs(import_bundle(CODALAB))


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_last_entry_is_used_if_a_zip_repeats_a_name(import_bundle, tmp_path):
    import_bundle(CODALAB, zipped=True)
    with zipfile.ZipFile(tmp_path / "bundle.zip", "a") as archive:
        archive.writestr("bundle/competition.yaml", CODALAB.replace("Tiny", "Newer"))
    assert list(specs(load(tmp_path / "bundle.zip", Options(), tmp_path), "Competition")) == ["newer"]


@pytest.mark.parametrize("text", [CODALAB, CODABENCH])
def test_a_program_in_a_top_folder_is_lifted(import_bundle, tmp_path, text):
    parts = {name.replace("scorer/", "scorer/wrapper/"): content for name, content in PARTS.items()}
    imported = import_bundle({"competition.yaml": text, **parts})
    source = list(specs(imported).values())[-1]["scoring"]["source"]
    assert staged_files(imported, source, tmp_path) == ["metadata", "score.py"]


def test_ingestion_gets_the_reference_data_only_if_its_command_names_hidden(import_bundle):
    assert "command" not in specs(import_bundle(CODALAB))["tiny-final"]["ingestion"]
    imported = import_bundle(
        {"competition.yaml": CODALAB, **PARTS, "ingest/metadata": "command: python run.py $hidden"}
    )
    assert specs(imported)["tiny-final"]["ingestion"]["command"] == ["python", "run.py", "$hidden"]
    assert "can read the reference data" in warnings(imported)


def test_autodl_phases_become_children_and_their_dates_can_be_shifted(import_bundle):
    settings = (
        "end_date=2019-2-14",
        "phases.1.is_parallel_parent=true",
        "phases.2.parent_phasenumber=1",
        "phases.2.ingestion_program_only_during_scoring=true",
        "phases.2.hidden_columns=rank, error",
    )
    assert "--shift-dates" in warnings(import_bundle(CODALAB, *settings))
    parent, child = specs(import_bundle(CODALAB, *settings, shift_dates=True)).values()
    assert parent["children"] == [{"phase": "tiny-final", "folder": "res_2"}]
    assert "endTime" not in parent
    assert timedelta() < datetime.now(UTC) - datetime.fromisoformat(parent["startTime"]) < timedelta(hours=1)
    assert (child["mode"], child["accepts"], child["leaderboard"]["sortBy"]) == ("Concurrent", "Code", "speed")


def test_codabench_tasks_become_children(import_bundle):
    imported = import_bundle(CODABENCH)
    parent, first, second = specs(imported).values()
    assert (parent["startTime"], parent["quota"]) == ("2020-02-01T00:00:00Z", {"perDay": 5})
    assert (first["accepts"], second["accepts"], "scoring" in parent) == ("Code", "Either", False)
    board = specs(imported, "Competition")["tiny"]["leaderboard"]
    assert (board["entry"], board["sortBy"], board["thenBy"]) == ("Best", "error", ["speed"])
    assert board["columns"][0]["computed"] == {"function": "Mean", "of": ["error@0", "error@1"]}
    assert [(spec["phase"], spec["test"]) for spec in specs(imported, "Submission").values()] == [("tiny-all", True)]


def test_a_task_gets_columns_only_for_the_keys_that_its_scorer_mentions(import_bundle):
    files = {**PARTS, "scorer/score.py": "'error'", "ingest/run.py": "'speed'", "competition.yaml": CODABENCH}
    board = specs(import_bundle(files, "tasks.1.scoring_program=ingest"), "Competition")["tiny"]["leaderboard"]
    assert [column["name"] for column in board["columns"] if "phase" in column] == ["error@0", "speed@1"]


def test_a_changed_solution_gets_a_new_name(import_bundle):
    changed = import_bundle({"competition.yaml": CODABENCH, **PARTS, "solution/model.py": "pass"})
    assert specs(changed, "Submission").keys() != specs(import_bundle(CODABENCH), "Submission").keys()
    assert len(changed.uploads.keys() - import_bundle(CODABENCH).uploads.keys()) == 1


def test_from_url_points_into_the_bundle(import_bundle):
    imported = import_bundle(CODALAB, zipped=True, from_url="https://example.org/tiny.zip")
    source = specs(imported)["tiny-dev"]["referenceData"]
    assert (source["url"], source["path"], imported.uploads) == ("https://example.org/tiny.zip", "bundle/truth", {})


def test_a_server_dataset_can_be_supplied(import_bundle, tmp_path):
    text = CODALAB.replace("truth.zip", UUID)
    assert f"--set {UUID}=PATH" in errors(import_bundle(text))["phases.1.reference_data"]
    (tmp_path / "mine.csv").write_text("1")
    for key in (UUID, "competition.yaml/phases.1.reference_data"):
        source = specs(import_bundle(text, f"{key}={tmp_path}/mine.csv"))["tiny-dev"]["referenceData"]
        assert source["filename"] == "mine.csv"


def test_all_problems_are_reported_at_once(import_bundle):
    text = CODALAB.replace("2020-1-5", "01/05/2020").replace("truth.zip", "../bundle/truth").replace("asc}", "up}")
    keys = {"phases.1.start_date", "phases.1.reference_data", "leaderboard.columns.error.sort"}
    assert errors(import_bundle(text)).keys() == keys


def test_options_change_the_objects(import_bundle):
    settings = (
        "Phase/ingestion.timeLimitSeconds=9",
        "*-dev/quota=null",
        "competition/leaderboard.columns.speed.hidden=true",
    )
    imported = import_bundle(CODALAB, *settings, name="mine", image="my/image", gpus=1)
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
def test_a_bad_setting_says_why(import_bundle, setting, message):
    assert message in " ".join(errors(import_bundle(CODALAB, setting)).values())


@pytest.mark.parametrize(("key", "has_board"), [("score", True), ("dice", False)])
def test_an_aicrowd_evaluator_gets_a_leaderboard_only_if_it_returns_score(import_bundle, key, has_board):
    files = {"aicrowd.yaml": "challenge: {name: Tiny}", "judge.py": EVALUATOR % key, "requirements.txt": "numpy==1"}
    imported = import_bundle(files, ignore_pins=True)
    scoring = specs(imported)["tiny"]["scoring"]
    assert scoring["evaluator"] == {"module": "judge", "class": "Judge"}
    assert scoring["requirements"] == {"file": "requirements.txt", "ignorePins": True}
    assert ("leaderboard" in specs(imported, "Competition")["tiny"]) == has_board


def test_aicrowd_json_chooses_among_evaluators(import_bundle):
    files = {"one.py": EVALUATOR % "score", "two.py": EVALUATOR % "score"}
    assert "--set evaluator_name=" in errors(import_bundle(files))["evaluator_name"]
    imported = import_bundle(files | {"aicrowd.json": json.dumps({"evaluator_name": "two"})})
    assert specs(imported)["bundle"]["scoring"]["evaluator"]["module"] == "two"


def test_manifests_load_back_and_can_be_renamed(import_bundle):
    text = yaml.safe_dump_all(import_bundle(CODABENCH).objects)
    assert specs(import_bundle({"all.yaml": text})) == specs(import_bundle(CODABENCH))
    children = specs(import_bundle({"all.yaml": text}, name="copy"))["copy-all"]["children"]
    assert children[0] == {"phase": "copy-all-a", "folder": "res_tiny-all-a"}


def test_every_schema_and_rule_fault_of_a_manifest_is_reported(import_bundle):
    spec = {"competition": "x", "mode": "Concurrent", "order": "1", "input_data": {}}
    phase = {"apiVersion": "podium.dev/v1alpha1", "kind": "Phase", "metadata": {"name": "p"}, "spec": spec}
    reported = errors(import_bundle({"p.yaml": yaml.safe_dump(phase)}))
    assert reported.keys() == {f"Phase/p spec{field}" for field in ("", ".mode", ".order", ".input_data")}


@pytest.mark.parametrize(
    "text", ["2020-3-4 10:00", "4 March 2020 10am", "2020-03-04T12:00+02:00", "2020/3/4 12:00 UTC+2"]
)
def test_a_date_is_read_in_any_usual_spelling(text):
    assert dates.parse(text) == (datetime(2020, 3, 4, 10, tzinfo=UTC), False)


@pytest.mark.parametrize("text", ["March 2020", "2020", "2020-03-04 10:00 CST", "soon", "43894"])
def test_an_incomplete_date_or_unknown_zone_is_refused(text):
    with pytest.raises(ValueError, match="not a whole date"):
        dates.parse(text)


def test_codalab_site_keys_are_converted(import_bundle):
    site = (
        "description: About it\nimage: logo.png\nhas_registration: true\nadmin_names: red, blue\npublished: false\n"
        "anonymous_leaderboard: true\nhtml: {overview: overview.html, data: large.html, terms: gone.html}\n"
    )
    phase = (
        "label: Dev, color: blue, leaderboard_management_mode: hide_results, starting_kit: solution,"
        " datasets: {1: {name: Train, url: 'https://example.org/train'}},"
    )
    files = {"overview.html": "\ufeff<p>Hello</p>", "large.html": "x" * 30_000, "logo.png": "", "assets/a.png": ""}
    imported = import_bundle(
        {"competition.yaml": site + CODALAB.replace("label: Dev,", phase), **PARTS, **files}, site=True
    )
    spec, dev = imported.of_kind("Competition")[0]["spec"], imported.of_kind("Phase")[0]["spec"]

    assert not imported.failed
    assert [problem.key for problem in imported.problems if "site goes without" in problem.message] == ["html.terms"]
    assert spec["pages"][0] == {"name": "overview", "title": "Overview", "format": "HTML", "content": "<p>Hello</p>"}
    assert spec["pages"][1]["source"]["filename"] == "large.html"
    assert (spec["registration"], spec["admins"], spec["visibility"]) == ("Approval", ["red", "blue"], "Draft")
    assert spec["site"] == {"anonymous": True}
    assert {"logo.png", "large.html", "assets.tar"} <= {upload.filename for upload in imported.named_uploads().values()}
    assert (dev["title"], dev["color"], dev["feedback"]["scores"]) == ("Dev", "blue", "Never")
    assert [download["title"] for download in dev["downloads"]] == ["Train", "Starting kit"]


def test_codabench_site_keys_are_converted(import_bundle):
    site = "terms: terms.md\npages: [{title: Start here, file: start.md}]\nenable_detailed_results: true\n"
    text = site + CODABENCH.replace("name: All,", "name: All, hide_score_output: true,") + "  hidden: true\n"
    imported = import_bundle({"competition.yaml": text, **PARTS, "terms.md": "Be fair.", "start.md": "# Hello"})
    spec = imported.of_kind("Competition")[0]["spec"]

    assert [(page["name"], page["title"]) for page in spec["pages"]] == [("overview", "Start here"), ("terms", "Terms")]
    assert (spec["registration"], "site" in spec) == ("Approval", False)
    assert imported.of_kind("Phase")[0]["spec"]["feedback"] == {"outputs": "Never", "leaderboard": "Never"}


def test_files_from_another_competition_are_not_uploaded(import_bundle):
    imported = import_bundle(CODALAB)
    truth = imported.of_kind("Phase")[0]["spec"]["referenceData"]
    imported.borrow("last-year", {truth["upload"]})
    assert truth["fromCompetition"] == "last-year"
    assert truth["upload"] not in {digest for digest, _ in imported.named_uploads()}
