"""What `podium validate` finds inside commands, schedules, ConfigMaps and folders."""

import json

import pytest
import yaml

from tests.unit.builders import PARTS
from tests.unit.bundles.test_import import V2, errors, specs, warnings


def codalab(*phases):
    common = {"start_date": "2020-01-01", "scoring_program": "scorer", "reference_data": "truth"}
    numbered = {place: {"phasenumber": 1, **common, **phase} for place, phase in enumerate(phases or [{}])}
    return json.dumps({"title": "Tiny", "phases": numbered, "leaderboard": {"columns": {"hits": {"sort": "desc"}}}})


def manifests(*objects):
    whole = [
        {"apiVersion": "v1" if kind in ("ConfigMap", "Secret") else "podium.dev/v1alpha1", "kind": kind}
        | {"metadata": {"name": name}, **body}
        for kind, name, body in [("Competition", "contest", {"spec": {}}), *objects]
    ]
    return {"all.yaml": yaml.safe_dump_all(whole)}


def phase(name="main", **spec):
    return "Phase", name, {"spec": {"competition": "contest", "scoring": {"command": ["true"]}, **spec}}


def test_phases_of_one_number_open_together(imports):
    later = [{"phasenumber": 2, "label": label, "start_date": "2020-02-01"} for label in ("Left", "Right", "Middle")]
    imported = imports(codalab({"label": "Practice"}, *later))
    assert {name: (spec["startTime"][:10], spec.get("endTime")) for name, spec in specs(imported).items()} == {
        "tiny-practice": ("2020-01-01", "2020-02-01T00:00:00Z"),
        **{f"tiny-{name}": ("2020-02-01", None) for name in ("left", "right", "middle")},
    }
    assert imported.problems == []


def test_a_migration_from_one_of_several_says_which(imports):
    final = {"phasenumber": 2, "label": "Final", "start_date": "2020-02-01", "auto_migration": True}
    imported = imports(codalab({"label": "A"}, {"label": "B"}, final))
    assert specs(imported)["tiny-final"]["migrateFrom"] == {"phase": "tiny-a"}
    assert "share a number (tiny-a, tiny-b)" in warnings(imported)


def test_children_need_numbers_of_their_own(imports):
    child = {"phasenumber": 2, "parent_phasenumber": 1}
    assert list(errors(imports(codalab({"is_parallel_parent": True}, child, child)))) == ["phases.2.phasenumber"]


def test_an_error_causes_no_false_warnings(imports):
    imported = imports(V2.replace("key: speed, index: 1", "key: speed, index: 0"))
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
def test_commands_are_looked_into(imports, command, severity, words):
    imported = imports(PARTS | {"competition.yaml": codalab(), "scorer/metadata": f"command: {command}"})
    assert [(one.severity, words in one.message) for one in imported.problems] == [(severity, True)] * bool(severity)


def test_so_are_those_of_manifests(imports):
    ingestion = {"source": {"configMap": {"name": "code"}}}
    code = "ConfigMap", "code", {"data": {"metadata": "command: python run.py $hidden", "main.py": ""}}
    told = warnings(imports(manifests(code, phase(ingestion=ingestion))))
    assert "ingestion: Its command has $hidden" in told and "runs run.py" in told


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
def test_gaps_and_overlaps_between_phases(imports, end, words):
    phases = [
        {"index": 0, "name": "A", "start": "2020-05-01", "end": end, "tasks": [0]},
        {"index": 1, "name": "B", "start": "2031-06-11", "tasks": [0]},
    ]
    imported = imports(json.dumps(yaml.safe_load(V2) | {"phases": phases}))
    assert [words in one.message for one in imported.problems if one.key == "Phase/tiny-b"] == [True] * bool(words)


def test_a_phase_that_outlasts_its_migration(imports):
    final = phase("final", startTime="2020-01-01T00:00:00Z", migrateFrom={"phase": "main"})
    assert "main never closes, but its entries move to final" in warnings(imports(manifests(phase(), final)))


@pytest.mark.parametrize(
    ("found", "words"),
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
def test_what_kubernetes_would_not_store(imports, found, words):
    assert [words in message for message in errors(imports(manifests(found))).values()] == [True]


NESTED = PARTS | {"inputs/truth/answers.txt": "1"}
CODE = {"is_scoring_only": False, "ingestion_program": "ingest", "input_data": "inputs"}


def test_a_folder_of_answers_inside_the_input_folder_is_an_error(imports):
    imported = imports(NESTED | {"competition.yaml": codalab(CODE | {"reference_data": "inputs/truth"})})
    assert ["could read the answers" in message for message in errors(imported).values()] == [True]


def test_a_download_that_holds_the_answers_is_left_out(imports):
    kit = {"reference_data": "inputs/truth", "public_data": "inputs", "starting_kit": "solution"}
    imported = imports(NESTED | {"competition.yaml": codalab(kit)})
    assert [one["title"] for one in specs(imported)["tiny-1"]["downloads"]] == ["Starting kit"]
    assert "'Public data' holds reference data" in warnings(imported)


def test_one_folder_for_both_is_a_warning(imports):
    imported = imports(codalab(CODE | {"reference_data": "inputs"}))
    assert (errors(imported), "Make sure that it holds no answers" in warnings(imported)) == ({}, True)


def test_a_copy_under_another_name_shares_no_object_with_the_original(imports):
    files = manifests(
        ("ConfigMap", "code", {"data": {"a": ""}}),
        ("Secret", "truth", {"stringData": {"a": ""}}),
        ("Participant", "team-red", {"spec": {"competition": "contest"}}),
        phase(
            scoring={"source": {"configMap": {"name": "code"}}, "command": ["true"]},
            referenceData={"secret": {"name": "truth"}},
        ),
    )
    original, copy = imports(files), imports(files, name="copy")
    names = [{one["metadata"]["name"] for one in found.objects} for found in (original, copy)]
    assert names[0].isdisjoint(names[1])
    assert list(specs(copy, "Participant").values()) == [{"competition": "copy", "name": "team-red"}]
    spec = specs(copy)["copy-main"]
    assert (spec["scoring"]["source"], spec["referenceData"]) == (
        {"configMap": {"name": "copy-code"}},
        {"secret": {"name": "copy-truth"}},
    )
    assert copy.problems == []


def test_a_file_that_cannot_be_read_is_the_only_error_whatever_the_options(imports):
    tabbed = manifests(phase())["all.yaml"].replace("  name:", "\tname:")
    imported = imports({"all.yaml": tabbed}, "Phase/quota.perDay=5", name="copy")
    (problem,) = imported.problems
    assert (problem.file, "cannot be read" in problem.message) == ("all.yaml", True)


def test_a_solution_folder_is_the_root_of_its_submission(imports):
    (solution,) = specs(imports(V2), "Submission").values()
    assert solution["source"]["filename"] == "solution.folder.tar"
