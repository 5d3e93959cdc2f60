"""Tests `local` sources and `extends` as `podium validate`, `run` and `apply` read them."""

import hashlib
import shutil
import zipfile

import pytest
import yaml

from podium.bundles.load import Options, load
from podium.bundles.model import maps_in
from podium.bundles.objects import phases_in
from podium.contract.volume import Area
from tests.invalid_specs import LOCAL, PROGRAM, competition, phase, submission


def manifests(*objects):
    return {"all.yaml": yaml.safe_dump_all([competition("contest"), *objects])}


def messages(imported, severity="error"):
    return [str(problem) for problem in imported.problems if problem.severity == severity]


def spec(imported, name="one"):
    return next(found["spec"] for found in imported.objects if found["metadata"]["name"] == name)


@pytest.mark.parametrize("manifest", [each for each in LOCAL.refused if "a.zip" not in str(each)], ids=str)
def test_every_source_may_be_local(import_bundle, manifest):
    imported = import_bundle({"one.yaml": yaml.safe_dump(manifest), "a": "content"})
    digest = hashlib.sha256(b"content").hexdigest()
    assert messages(imported) == []
    assert {"upload": digest, "filename": "a"} in maps_in(imported.objects)
    area = Area.SUBMISSIONS if manifest["kind"] == "Submission" else Area.ORGANISER
    assert list(imported.named_uploads()) == [(digest, area)]


def test_a_key_named_local_elsewhere_is_no_source(import_bundle):
    stated = phase(pod={"labels": {"local": "yes"}}, quota={"extra": {"local": 1}})
    assert spec(import_bundle(manifests(stated))) == stated["spec"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"local": "data"}, {"filename": "data.tar", "path": "data"}),
        ({"local": "./data/"}, {"filename": "data.tar", "path": "data"}),
        ({"local": "data", "path": "inner"}, {"filename": "data.tar", "path": "data/inner"}),
        ({"local": "data\\inner"}, {"filename": "inner.tar", "path": "inner"}),
        ({"local": "data/inner/a.txt", "filename": "b.txt"}, {"filename": "b.txt"}),
        ({"local": "../bundle/data/inner/a.txt"}, {"filename": "a.txt"}),
    ],
)
def test_a_path_starts_at_its_manifest(import_bundle, source, expected):
    imported = import_bundle(manifests(phase(inputData=source)) | {"data/inner/a.txt": "1"})
    assert imported.problems == []
    assert spec(imported)["inputData"] == expected | {"upload": next(iter(imported.uploads))}


def test_another_letter_case_is_found_and_reported(import_bundle):
    imported = import_bundle(manifests(phase(referenceData={"local": "solution.csv"})) | {"Solution.CSV": "1"})
    assert spec(imported)["referenceData"]["filename"] == "Solution.CSV"
    assert "There is no solution.csv, so Solution.CSV is used" in messages(imported, "warning")[0]


def test_a_path_from_set_starts_at_the_working_directory(import_bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here.csv").write_text("1")
    imported = import_bundle(manifests(phase(referenceData={"local": "gone"})), "Phase/referenceData={local: here.csv}")
    assert (imported.problems, spec(imported)["referenceData"]["filename"]) == ([], "here.csv")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"local": "missing.csv"}, "spec.inputData.local: There is no file or folder missing.csv"),
        ({"local": "a.txt", "path": "b"}, "a.txt is no folder or archive"),
        ({"local": "data", "path": "b"}, "has no b"),
        ({"local": "data", "path": "../a.txt"}, "without `..`"),
        ({"local": "a.txt", "url": "https://example.org/a"}, "set exactly one of"),
        ({"local": ""}, "at least 1 character"),
        ({"local": 2027}, "valid string"),
        ({"local": "/dev/null"}, "There is no file or folder /dev/null"),
        ({"local": "~nobody-of-that-name/a"}, "There is no file or folder"),
        ({"local": "a\0"}, "There is no file or folder"),
    ],
)
def test_a_bad_local_source_is_one_error(import_bundle, source, cause):
    imported = import_bundle(manifests(phase(inputData=source)) | {"a.txt": "1", "data/a.txt": "1"})
    assert [cause in message for message in messages(imported)] == [True], imported.problems


def test_a_zipped_bundle_cannot_name_a_file_outside_it(import_bundle, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("private")
    files = manifests(phase(inputData={"local": str(outside)}, referenceData={"local": "a.txt"})) | {"a.txt": "1"}
    assert ["leads out of bundle.zip" in message for message in messages(import_bundle(files, zipped=True))] == [True]
    assert import_bundle(files).problems == []


def test_only_a_change_gives_a_source_another_digest(import_bundle):
    stated = manifests(phase(inputData={"local": "in"}, referenceData={"local": "out"}))
    before = spec(import_bundle(stated | {"in/a": "1", "out/a": "2"}))
    after = spec(import_bundle(stated | {"in/a": "1", "out/a": "3"}))
    assert [before[field] == after[field] for field in ("inputData", "referenceData")] == [True, False]


def test_a_local_programs_missing_script_is_reported(import_bundle):
    scoring = {"source": {"local": "scorer"}, "command": ["python", "scor.py"]}
    imported = import_bundle(manifests(phase(scoring=scoring)) | {"scorer/score.py": ""})
    assert "Its command runs scor.py" in messages(imported, "warning")[0]


def test_a_submitted_folder_is_its_own_root(import_bundle):
    imported = import_bundle(manifests(phase("a"), submission({"local": "model"})) | {"model/only/a.py": ""})
    assert spec(imported)["source"].keys() == {"upload", "filename"}


def test_a_folder_that_holds_the_answers_is_no_input(import_bundle):
    stated = phase(ingestion=PROGRAM, inputData={"local": "."}, referenceData={"local": "solution.csv"})
    assert "could read the answers" in messages(import_bundle(manifests(stated) | {"solution.csv": "1"}))[0]


@pytest.mark.parametrize("name", ["data", "data.zip"])
@pytest.mark.parametrize("place", ["inputData", "downloads", "assets"])
def test_a_copy_of_the_answers_is_found_where_others_could_read_it(tmp_path, write, name, place):
    source, answers = {"local": name}, {"referenceData": {"local": "solution.csv"}}
    stated = {
        "inputData": [competition("contest"), phase(ingestion=PROGRAM, inputData=source, **answers)],
        "downloads": [competition("contest"), phase(downloads=[{"title": "Data", "source": source}], **answers)],
        "assets": [competition("contest", site={}, assets=source), phase(**answers)],
    }[place]

    def errors(labels):
        files = {"all.yaml": yaml.safe_dump_all(stated), "solution.csv": "id,y\n1,1\n", "data/old/labels.csv": labels}
        folder = write("bundle", files)
        shutil.make_archive(folder / "data", "zip", folder, "data")
        return messages(load(folder, Options(), tmp_path / "scratch"))

    assert ["data/old/labels.csv is a copy of the reference data" in each for each in errors("id,y\n1,1\n")] == [True]
    assert errors("id,y\n1,0\n") == []


def test_only_the_chosen_part_of_an_archive_counts_as_exposed(tmp_path, write):
    parts = {field: {"local": "all.zip", "path": field} for field in ("inputData", "referenceData")}
    folder = write("bundle", manifests(phase(ingestion=PROGRAM, **parts)))
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        archive.writestr("inputData/a", "1")
        archive.writestr("referenceData/a", "2")
    assert load(folder, Options(), tmp_path / "scratch").problems == []


BASE = phase("base", ingestion=PROGRAM | {"timeLimitSeconds": 5}, acceptsSubmissions=False)


def test_extends_stays_in_the_manifest_and_follows_a_rename(import_bundle):
    imported = import_bundle(manifests(BASE, phase(scoring=None, extends="base")), name="copy")
    assert (imported.problems, spec(imported, "copy-one")) == ([], {"competition": "copy", "extends": "copy-base"})


@pytest.mark.parametrize("own", [{"ingestion": {"timeLimitSeconds": 600}}, {"acceptsSubmissions": True}])
def test_a_default_that_is_stated_wins_over_the_base(import_bundle, own):
    stated = phase(scoring=None, extends="base", **own), phase("last", scoring=None, extends="one")
    imported = import_bundle(manifests(BASE, *stated[::-1]))
    assert ["written out in full" in message for message in messages(imported, "warning")] == [True]
    for each in phases_in(imported.objects)[1:]:
        assert each.spec.ingestion.command == ["true"]
        assert (each.spec.ingestion.time_limit_seconds == 600) == ("ingestion" in own)
        assert each.spec.accepts_submissions == ("acceptsSubmissions" in own)


def test_an_open_network_is_not_inherited_and_validate_says_so(import_bundle):
    imported = import_bundle(manifests(phase("base", network="Open"), phase(scoring=None, extends="base")))
    assert "does not inherit `network: Open`" in messages(imported, "warning")[0]


def test_a_missing_base_is_an_error_unless_the_manifests_are_a_part(import_bundle):
    stated = phase(scoring=None, extends="bsae")
    assert "extends bsae, which does not exist" in messages(import_bundle(manifests(BASE, stated)))[0]
    assert messages(import_bundle({"one.yaml": yaml.safe_dump(stated)})) == []
