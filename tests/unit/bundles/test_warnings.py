"""Checks what `podium validate` finds in commands, schedules, ConfigMaps and folders."""

import json

import pytest
import yaml

from tests.unit.builders import PARTS
from tests.unit.bundles.samples import CODABENCH, errors, specs, warnings


def codalab(*phases):
    """Returns a CodaLab competition.yaml with these phases, or with one plain phase."""
    common = {"start_date": "2020-01-01", "scoring_program": "scorer", "reference_data": "truth"}
    numbered = {index: {"phasenumber": 1, **common, **phase} for index, phase in enumerate(phases or [{}])}
    return json.dumps({"title": "Tiny", "phases": numbered, "leaderboard": {"columns": {"hits": {"sort": "desc"}}}})


def manifests(*objects):
    """Returns a file with a Competition and these objects, each given as (kind, name, body)."""
    documents = [
        {"apiVersion": "v1" if kind in ("ConfigMap", "Secret") else "podium.dev/v1alpha1", "kind": kind}
        | {"metadata": {"name": name}, **body}
        for kind, name, body in [("Competition", "contest", {"spec": {}}), *objects]
    ]
    return {"all.yaml": yaml.safe_dump_all(documents)}


def phase(name="main", **spec):
    return "Phase", name, {"spec": {"competition": "contest", "scoring": {"command": ["true"]}, **spec}}


def test_phases_that_share_a_number_open_together(import_bundle):
    later = [{"phasenumber": 2, "label": label, "start_date": "2020-02-01"} for label in ("Left", "Right", "Middle")]
    imported = import_bundle(codalab({"label": "Practice"}, *later))
    assert {name: (spec["startTime"][:10], spec.get("endTime")) for name, spec in specs(imported).items()} == {
        "tiny-practice": ("2020-01-01", "2020-02-01T00:00:00Z"),
        **{f"tiny-{name}": ("2020-02-01", None) for name in ("left", "right", "middle")},
    }
    assert imported.problems == []


def test_a_migration_from_phases_that_share_a_number_names_the_one_chosen(import_bundle):
    final = {"phasenumber": 2, "label": "Final", "start_date": "2020-02-01", "auto_migration": True}
    imported = import_bundle(codalab({"label": "A"}, {"label": "B"}, final))
    assert specs(imported)["tiny-final"]["migrateFrom"] == {"phase": "tiny-a"}
    assert "share a number (tiny-a, tiny-b)" in warnings(imported)


def test_children_need_numbers_of_their_own(import_bundle):
    child = {"phasenumber": 2, "parent_phasenumber": 1}
    assert list(errors(import_bundle(codalab({"is_parallel_parent": True}, child, child)))) == ["phases.2.phasenumber"]


def test_an_error_causes_no_false_warnings(import_bundle):
    imported = import_bundle(CODABENCH.replace("key: speed, index: 1", "key: speed, index: 0"))
    assert list(errors(imported)) == ["leaderboards.0.columns.1.index"]
    assert "not known here" not in warnings(imported)


@pytest.mark.parametrize(
    ("command", "severity", "words"),
    [
        ("python3 $scoring_program/score.py $input", "error", "$scoring_program, which is no variable"),
        ("python -u $scoring_program/score.py", "error", "$scoring_program, which is no variable"),
        ("${program}/score.py", "error", "${program}, which is no variable"),
        ("python $program/score.py $ouput", "warning", "$ouput, which is no variable"),
        ("python $program/score.py $HOME", "warning", "$HOME, which is no variable"),
        ("sh -c 'python $scoring_program/score.py'", "warning", "$scoring_program, which is no variable"),
        ("python $program/evaluate.py", "warning", "runs $program/evaluate.py, which is not among"),
        ("python program/Score.py", "warning", "runs program/Score.py, which is not among"),
        ("python $program/score.py $input_data --to=$output", None, ""),
        ("sh -c 'for f in $input/*; do n=1; echo $f $n $HOME $1; done'", None, ""),
        ("python -m scorer $input", None, ""),
        ("/opt/score $input", None, ""),
    ],
)
def test_unknown_variables_and_missing_scripts_in_a_command_are_reported(import_bundle, command, severity, words):
    imported = import_bundle(PARTS | {"competition.yaml": codalab(), "scorer/metadata": f"command: {command}"})
    assert [(problem.severity, words in problem.message) for problem in imported.problems] == [(severity, True)] * bool(
        severity
    )


def test_a_command_in_a_config_map_is_checked(import_bundle):
    ingestion = {"source": {"configMap": {"name": "code"}}}
    code = "ConfigMap", "code", {"data": {"metadata": "command: python run.py $hidden", "main.py": ""}}
    reported = warnings(import_bundle(manifests(code, phase(ingestion=ingestion))))
    assert "ingestion: Its command has $hidden" in reported and "runs run.py" in reported


@pytest.mark.parametrize(
    ("end", "words"),
    [
        (
            "2031-06-10",
            "No phase is open from 2031-06-10T00:00:00Z, when tiny-a closes, until this one opens at 2031-06-11",
        ),
        ("2031-06-12", "It opens at 2031-06-11T00:00:00Z, while tiny-a stays open until 2031-06-12T00:00:00Z"),
        ("2031-06-10 23:59:59", None),
        ("2031-06-11", None),
    ],
)
def test_a_gap_or_overlap_between_phases_is_a_warning(import_bundle, end, words):
    phases = [
        {"index": 0, "name": "A", "start": "2020-05-01", "end": end, "tasks": [0]},
        {"index": 1, "name": "B", "start": "2031-06-11", "tasks": [0]},
    ]
    imported = import_bundle(json.dumps(yaml.safe_load(CODABENCH) | {"phases": phases}))
    assert [words in problem.message for problem in imported.problems if problem.key == "Phase/tiny-b"] == [
        True
    ] * bool(words)


def test_a_phase_that_stays_open_after_its_entries_migrate_is_a_warning(import_bundle):
    final = phase("final", startTime="2020-01-01T00:00:00Z", migrateFrom={"phase": "main"})
    assert "main never closes, but its entries move to final" in warnings(import_bundle(manifests(phase(), final)))


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (("ConfigMap", "big", {"data": {"a": "x" * 950_000, "b": "x" * 950_000}}), "1,900,000 bytes"),
        (("Secret", "big", {"data": {"a": "eHh4" * 400_000}}), "1,200,000 bytes"),
        (("ConfigMap", "code", {"data": {"lib/a.py": ""}}), "A key takes only"),
        (("ConfigMap", "code", {"data": {"answer": 13}}), "Put it in quotes"),
        (("ConfigMap", "Code", {}), "lower-case"),
        (("Secret", "truth", {"data": {"a": "1, 2"}}), "Put text in stringData"),
        (("Competition", "wordy", {"spec": {"terms": "x" * 1_600_000}}), "Kubernetes stores 1,500,000"),
        (
            phase(inputData={"files": {"a": "1" * 700_000}}, referenceData={"files": {"b": "2" * 700_000}}),
            "over 1.2 MB",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_object_that_kubernetes_would_not_store_is_an_error(import_bundle, manifest, words):
    assert [words in message for message in errors(import_bundle(manifests(manifest))).values()] == [True]


ANSWERS_INSIDE_INPUTS = PARTS | {"inputs/truth/answers.txt": "1"}
CODE_PHASE = {"is_scoring_only": False, "ingestion_program": "ingest", "input_data": "inputs"}


def test_a_folder_of_answers_inside_the_input_folder_is_an_error(import_bundle):
    imported = import_bundle(
        ANSWERS_INSIDE_INPUTS | {"competition.yaml": codalab(CODE_PHASE | {"reference_data": "inputs/truth"})}
    )
    assert ["could read the answers" in message for message in errors(imported).values()] == [True]


def test_a_download_that_holds_the_answers_is_left_out(import_bundle):
    kit = {"reference_data": "inputs/truth", "public_data": "inputs", "starting_kit": "solution"}
    imported = import_bundle(ANSWERS_INSIDE_INPUTS | {"competition.yaml": codalab(kit)})
    assert [download["title"] for download in specs(imported)["tiny-1"]["downloads"]] == ["Starting kit"]
    assert "'Public data' holds reference data" in warnings(imported)


def test_one_folder_as_both_input_and_reference_data_is_a_warning(import_bundle):
    imported = import_bundle(codalab(CODE_PHASE | {"reference_data": "inputs"}))
    assert (errors(imported), "Make sure that it holds no answers" in warnings(imported)) == ({}, True)


def test_a_copy_under_another_name_shares_no_object_with_the_original(import_bundle):
    files = manifests(
        ("ConfigMap", "code", {"data": {"a": ""}}),
        ("Secret", "truth", {"stringData": {"a": ""}}),
        ("Participant", "team-red", {"spec": {"competition": "contest"}}),
        phase(
            scoring={"source": {"configMap": {"name": "code"}}, "command": ["true"]},
            referenceData={"secret": {"name": "truth"}},
        ),
    )
    original, copy = import_bundle(files), import_bundle(files, name="copy")
    names = [{manifest["metadata"]["name"] for manifest in imported.objects} for imported in (original, copy)]
    assert names[0].isdisjoint(names[1])
    assert list(specs(copy, "Participant").values()) == [{"competition": "copy", "name": "team-red"}]
    spec = specs(copy)["copy-main"]
    assert (spec["scoring"]["source"], spec["referenceData"]) == (
        {"configMap": {"name": "copy-code"}},
        {"secret": {"name": "copy-truth"}},
    )
    assert copy.problems == []


def test_a_file_that_cannot_be_read_is_the_only_error_whatever_the_options(import_bundle):
    tabbed = manifests(phase())["all.yaml"].replace("  name:", "\tname:")
    imported = import_bundle({"all.yaml": tabbed}, "Phase/quota.perDay=5", name="copy")
    (problem,) = imported.problems
    assert (problem.file, "cannot be read" in problem.message) == ("all.yaml", True)


def test_a_solution_folder_is_the_root_of_its_submission(import_bundle):
    (solution,) = specs(import_bundle(CODABENCH), "Submission").values()
    assert solution["source"]["filename"] == "solution.folder.tar"
