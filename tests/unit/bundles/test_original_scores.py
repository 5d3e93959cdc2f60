"""Checks that an entry to an imported competition gets the score that its original platform would give it."""

import json
import zipfile

import pytest

from podium.referee import copies
from tests.unit.cli.test_dry_run import codalab, invoke, run
from tests.unit.store.test_archive import zipped

STRICT_SCORER = "command: cp $input/res/{} $output/scores.txt"
# This scorer gives 0 for a file that it cannot find, as many real scorers do.
TOLERANT_SCORER = "command: sh -c 'cp $input/res/{} $output/scores.txt || echo score:0 >$output/scores.txt'"
ANSWER = b"score: 0.75"

pytestmark = pytest.mark.usefixtures("this_python_and_no_index")


def codabench():
    document = {
        "version": 2,
        "title": "Tiny",
        "tasks": [{"index": 0, "scoring_program": "scoring", "reference_data": "reference"}],
        "phases": [{"name": "Main", "start": "2020-01-01", "tasks": [0]}],
        "leaderboards": [{"columns": [{"key": "score", "sorting": "desc"}]}],
    }
    return codalab() | {"competition.yaml": json.dumps(document)}


@pytest.fixture
def dry_run(write, tmp_path):
    """Returns a function that scores a zip of the named files with this scorer, and returns the status."""

    def status(bundle, scorer, names, *options, reason="Scored", method=zipfile.ZIP_DEFLATED):
        (tmp_path / "entry.zip").write_bytes(zipped([(name, ANSWER) for name in names], method=method))
        folder = write("bundle", bundle | {"scoring/metadata": scorer})
        return run(folder, tmp_path / "entry.zip", *options, reason=reason)

    return status


@pytest.mark.parametrize("bundle", [codalab(), codabench()], ids=["codalab", "codabench"])
@pytest.mark.parametrize(
    ("scorer", "name", "lifted", "attempt"),
    [
        (TOLERANT_SCORER.format("colour/answer"), "colour/answer", None, 1),
        (STRICT_SCORER.format("answer"), "needless/answer", "needless", 2),
        (TOLERANT_SCORER.format("answer"), "res/answer", "res", 1),
        (STRICT_SCORER.format("res/answer"), "res/answer", None, 2),
    ],
)
def test_a_single_top_folder_is_kept_or_lifted_as_the_scorer_needs(dry_run, bundle, scorer, name, lifted, attempt):
    status = dry_run(bundle, scorer, [name])
    (only,) = status["runs"]
    assert (status["scores"], only.get("liftedFolder"), only["attempt"]) == ({"score": 0.75}, lifted, attempt)
    assert f"top folder {name.partition('/')[0]!r} was {'lifted' if lifted else 'kept'}" in status["message"]


@pytest.mark.parametrize(("bundle", "score"), [(codalab(), 0.75), (codabench(), 0)])
def test_only_codalab_lifts_a_folder_for_its_metadata(dry_run, bundle, score):
    assert dry_run(bundle, TOLERANT_SCORER.format("answer"), ["code/answer", "code/metadata"])["scores"] == {
        "score": score
    }


@pytest.mark.parametrize(("names", "attempts"), [(["x/other"], 2), (["other"], 1), (["x/other", "y/other"], 1)])
def test_a_failed_run_is_retried_once_and_only_for_a_single_top_folder(dry_run, names, attempts):
    status = dry_run(codalab(), STRICT_SCORER.format("answer"), names, reason="ScoringFailed")
    assert status["runs"][0]["attempt"] == attempts
    assert ("A first try, the other way, failed (ScoringFailed)." in status["message"]) == (attempts == 2)


def test_lift_is_reported_and_keep_is_not_retried(dry_run):
    lifted = dry_run(codalab(), STRICT_SCORER.format("answer"), ["x/answer"], "--set", "Phase/topFolder=Lift")
    assert (lifted["runs"][0]["liftedFolder"], lifted["runs"][0]["attempt"]) == ("x", 1)
    dry_run(
        codalab(), STRICT_SCORER.format("answer"), ["x/answer"], "--set", "Phase/topFolder=Keep", reason="ScoringFailed"
    )


@pytest.mark.parametrize("name", ["answer", "colour/answer"])
def test_a_submitted_folder_is_the_submissions_root(write, name):
    bundle = write("bundle", codalab() | {"scoring/metadata": TOLERANT_SCORER.format(name)})
    status = run(bundle, write("entry", {name: ANSWER.decode()}))
    assert (status["scores"], status["runs"][0].get("liftedFolder")) == ({"score": 0.75}, None)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_may_use_bzip2_or_lzma(dry_run, method):
    assert dry_run(codabench(), STRICT_SCORER.format("answer"), ["answer"], method=method)["scores"] == {"score": 0.75}


def test_an_entry_may_skip_the_subtask_that_orders_the_board(dry_run):
    bundle = codalab()
    bundle["competition.yaml"] = bundle["competition.yaml"].replace(
        '"columns": {', '"columns": {"colour": {"sort": "desc"}, '
    )
    status = dry_run(bundle, STRICT_SCORER.format("answer"), ["answer"])
    assert status["scores"] == {"score": 0.75}
    assert status["message"] == "Scored. It has no number for 'colour', which orders the board, so it ranks last."
    dry_run(bundle, STRICT_SCORER.format("answer"), ["answer"], "--set", "Phase/onMissingScore=Fail", reason="NoScores")
    dry_run(bundle, "command: sh -c 'echo other:1 >$output/scores.txt'", ["answer"], reason="NoScores")


def test_a_dry_run_keeps_no_more_scores_than_the_cluster(write):
    text = "".join(f"a_score_with_a_long_name_{number}: 0.5\n" for number in range(500)) + "score: 0.75"
    result = invoke(write("bundle", codalab()), write("entry", {"answer": text}), "-o", "json")
    status = json.loads(result.stdout)
    assert (status["scores"]["score"], status["scoresTruncated"]) == (0.75, True)
    assert len(status["scores"]) < 200
    assert "more scores than a status holds" in result.stderr


@pytest.mark.parametrize(
    ("is_submission", "sizes", "scratch", "linked"),
    [
        (False, {"tool": 11, "weights": 200}, 4000, []),
        (False, {"tool": 11, "weights": 200}, 400, ["weights"]),
        (True, {"tool": 11, "weights": 50}, 4000, []),
        (True, {"tool": 11, "weights": 200}, 4000, ["weights"]),
        (True, {"tool": 5, "weights": 200}, 0, ["weights"]),
    ],
)
def test_large_files_are_linked_and_others_are_copied(tmp_path, monkeypatch, is_submission, sizes, scratch, linked):
    monkeypatch.setattr(copies, "COPY_FILE_BYTES", 10)
    monkeypatch.setattr(copies, "COPY_TOTAL_BYTES", 100)
    for name, size in sizes.items():
        (tmp_path / name).write_bytes((b"#!" if name == "tool" else b"").ljust(size))
    (target := tmp_path / "copy").mkdir()
    copier = copies.Copier(scratch)
    copier.copy({name: tmp_path / name for name in sizes}, target, is_submission)
    assert copier.linked == [path.name for path in target.iterdir() if path.is_symlink()] == linked
    assert (target / "tool").stat().st_mode & 0o111


@pytest.mark.parametrize(("written", "revealed"), [("score:1", True), ("other:1", None), ("", None)])
def test_a_scorer_that_crashes_may_have_revealed_a_score(dry_run, written, revealed):
    scorer = f"command: sh -c 'echo {written} >$output/scores.txt; echo wrong >$output/page.html; exit 1'"
    assert dry_run(codalab(), scorer, ["answer"], reason="ScoringFailed")["runs"][0].get("revealedScore") is revealed
