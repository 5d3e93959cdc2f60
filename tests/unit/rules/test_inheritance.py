"""Tests what a Phase takes from the one that it extends, and the leaderboard that a metric implies."""

import pytest

from podium.contract.reasons import Failure
from podium.rules.board import stated_leaderboard
from podium.rules.effective import EffectiveSpecs, effective_phases
from podium.rules.inheritance import inherited, taken_fields
from tests.unit.builders import PROGRAM, competition, phase, revision

FILES = {"files": {"a": "1"}}
OTHER_FILES = {"files": {"b": "2"}}
METRIC_FILE = {"source": FILES, "metric": {"file": "a", "order": "Ascending"}}


def extending(name="child", base="base", **spec):
    return phase(name, **{"scoring": None, "extends": base} | spec)


def effective(*phases, **spec):
    return {each.name: each for each in effective_phases(phases, competition(**spec))}


def spec_of(base, own):
    spec = effective(phase("base", **base), extending(**own))["child"].spec.json_dict(defaults=False)
    return {key: value for key, value in spec.items() if key not in ("competition", "extends")}


def test_programs_limits_and_feedback_are_inherited_and_nothing_else():
    taken = {
        "scoring": PROGRAM,
        "ingestion": PROGRAM | {"timeLimitSeconds": 5},
        "submissionProgram": {},
        "accepts": "Either",
        "mode": "Concurrent",
        "layout": "CodaLab",
        "topFolder": "Keep",
        "onMissingScore": "RankLast",
        "onIngestionFailure": "Score",
        "pod": {"scratchSize": "1Gi"},
        "acceptsSubmissions": False,
        "quota": {"total": 3},
        "maxSubmissionSize": "1Mi",
        "feedback": {"scores": "Never"},
    }
    its_own = {
        "title": "Base",
        "order": 1,
        "inputData": FILES,
        "referenceData": OTHER_FILES,
        "network": "Open",
        "endTime": "2030-01-01T00:00:00Z",
        "downloads": [{"title": "Kit", "source": FILES}],
        "leaderboard": {"columns": [{"name": "a"}]},
        "quota": {"total": 3, "extra": {"team-red": 1}},
    }
    assert spec_of(taken | its_own, {}) == taken


@pytest.mark.parametrize(
    ("base", "own", "expected"),
    [
        (PROGRAM | {"source": FILES}, {"timeLimitSeconds": 5}, PROGRAM | {"source": FILES, "timeLimitSeconds": 5}),
        (PROGRAM | {"source": FILES}, {"source": OTHER_FILES}, PROGRAM | {"source": OTHER_FILES}),
        (
            PROGRAM | {"resources": {"limits": {"cpu": 1, "memory": "1Gi"}}},
            {"resources": {"limits": {"cpu": 2}}},
            PROGRAM | {"resources": {"limits": {"cpu": 2, "memory": "1Gi"}}},
        ),
        ({"metric": {"name": "auc", "id": "key"}}, {"metric": {"name": "f1"}}, {"metric": {"name": "f1"}}),
        (PROGRAM | {"source": FILES, "image": "r"}, {"metric": {"name": "f1"}}, {"metric": {"name": "f1"}}),
        ({"metric": {"name": "f1"}, "timeLimitSeconds": 5}, PROGRAM, PROGRAM | {"timeLimitSeconds": 5}),
        ({"metric": {"name": "f1"}}, {"source": FILES}, {"source": FILES}),
        (METRIC_FILE, {"source": OTHER_FILES}, METRIC_FILE | {"source": OTHER_FILES}),
    ],
)
def test_a_program_is_merged_field_by_field(base, own, expected):
    assert spec_of({"scoring": base}, {"scoring": own})["scoring"] == expected


def test_the_nearest_base_wins_and_the_order_of_the_phases_does_not_matter():
    phases = [
        phase("base", quota={"total": 1, "perDay": 1}),
        extending("middle", quota={"total": 2}),
        extending("child", "middle", maxSubmissionSize=9),
    ]
    for ordered in (phases, phases[::-1]):
        spec = effective(*ordered)["child"].spec
        assert (spec.quota.total, spec.quota.per_day, spec.scoring.command) == (2, 1, ["true"])


def test_a_child_runs_what_it_would_if_it_were_written_out():
    parent = phase(scoring=None, children=[{"phase": "base"}, {"phase": "child"}])
    base = phase("base", ingestion=PROGRAM, acceptsSubmissions=False, referenceData=FILES)
    short = effective(parent, base, extending(referenceData=OTHER_FILES))
    in_full = phase("child", ingestion=PROGRAM, acceptsSubmissions=False, referenceData=OTHER_FILES)
    assert revision(*short.values()) == revision(parent, base, in_full)


@pytest.mark.parametrize(
    ("phases", "reason", "cause"),
    [
        ([extending()], "PhaseNotFound", "Phase child extends base, which does not exist"),
        ([extending(base="child")], "InvalidSpec", "leads back to child"),
        ([extending(), extending("base", "child")], "InvalidSpec", "leads back to child"),
        ([extending(), phase("base", competition="other")], "InvalidSpec", "belongs to Competition other"),
        ([extending(mode="Concurrent"), phase("base")], "InvalidSpec", "needs ingestion or submissionProgram"),
        ([extending(accepts="Code"), phase("base")], "InvalidSpec", "needs ingestion or submissionProgram"),
        ([extending(), phase("base", scoring=None, children=[{"phase": "a"}])], "InvalidSpec", "needs scoring"),
        ([extending(children=[{"phase": "a"}]), phase("base", ingestion=PROGRAM)], "InvalidSpec", "only scores"),
        (
            [
                extending(scoring={"resources": {"requests": {"cpu": 2}}}),
                phase("base", scoring=PROGRAM | {"resources": {"limits": {"cpu": 1}}}),
            ],
            "InvalidSpec",
            "the cpu request is above its limit",
        ),
    ],
)
def test_a_phase_that_cannot_inherit_is_not_ready_and_shows_nothing(phases, reason, cause):
    completed = effective(*phases)
    assert completed["child"].spec.feedback.scores == "Never"
    with pytest.raises(Failure, match=cause) as raised:
        revision(*completed.values())
    assert raised.value.reason == reason


def test_a_parent_is_not_ready_while_a_child_cannot_inherit():
    with pytest.raises(Failure, match="Phase child extends base, which does not exist"):
        revision(*effective(phase(children=[{"phase": "child"}]), extending()).values())


def test_what_was_taken_can_be_named():
    base = phase("base", ingestion=PROGRAM | {"timeLimitSeconds": 5}, mode="Concurrent")
    child = extending(ingestion={"command": ["run"], "timeLimitSeconds": 600})
    assert taken_fields(child, inherited(child, {"base": base})) == ["mode", "ingestion.timeLimitSeconds", "scoring"]


def test_remembered_specs_follow_an_edit_of_the_base_or_the_competition():
    specs, child = EffectiveSpecs(), extending(scoring={"metric": {"name": "rmse"}})
    first = specs.of([phase("base", quota={"total": 1}), child], competition())
    assert specs.of([phase("base", quota={"total": 1}), child], competition()) is first
    assert specs.of([phase("base", quota={"total": 2}), child], competition())["child"].quota.total == 2
    with_board = competition(leaderboard={"columns": [{"name": "rmse", "label": "Error"}]})
    assert specs.of([phase("base", quota={"total": 2}), child], with_board)["child"].leaderboard.columns[0].label


def scored_by(metric, name="main", **spec):
    return phase(name, scoring={"metric": {"name": metric} if isinstance(metric, str) else metric}, **spec)


def directions(phases, name="main", **spec):
    board = stated_leaderboard(effective(*phases, **spec)[name], competition(**spec))
    return {column.name: column.ascending for column in board.columns}


@pytest.mark.parametrize(("metric", "ascending"), [("auc", False), ("r2", False), ("rmse", True), ("log_loss", True)])
def test_a_metric_gives_a_board_in_its_direction(metric, ascending):
    assert directions([scored_by(metric)]) == {metric: ascending}
    assert directions([scored_by(metric)], leaderboard={"columns": [{"name": "a", "score": metric}]}) == {
        "a": ascending
    }


def test_with_usage_the_private_score_of_two_finals_decides():
    board = effective(scored_by({"name": "mae", "usage": "Usage"}))["main"].spec.leaderboard
    assert (board.entry, board.choose.count, board.choose.fill_by, board.sort_by) == ("Chosen", 2, "mae", "private_mae")
    assert [column.ascending for column in board.columns] == [True, True]


def test_a_metric_file_has_the_direction_that_it_is_given():
    assert directions([phase(scoring=METRIC_FILE)]) == {"score": True}


def test_directions_reach_a_parents_columns_and_what_is_computed_from_them():
    columns = [
        {"name": "a", "score": "rmse", "phase": "a"},
        {"name": "b", "score": "private_rmse", "phase": "b"},
        {"name": "c", "score": "auc", "phase": "c"},
        {"name": "stated", "score": "rmse", "phase": "a", "order": "Descending"},
        {"name": "deleted", "score": "rmse", "phase": "deleted"},
        {"name": "mean", "computed": {"function": "Mean", "of": ["a", "b"]}},
        {"name": "mixed", "computed": {"function": "Mean", "of": ["a", "c"]}},
        {"name": "reciprocal", "computed": {"function": "MeanReciprocalRank", "of": ["a", "b"]}},
    ]
    parent = phase(scoring=None, children=[{"phase": name} for name in "abc"], leaderboard={"columns": columns})
    phases = [parent, scored_by("rmse", "a"), extending("b", "a"), scored_by("auc", "c")]
    assert [name for name, ascending in directions(phases).items() if ascending] == ["a", "b", "deleted", "mean"]
    assert effective(*phases)["a"].spec.leaderboard is None  # it takes its parent's columns


def test_a_phase_with_no_metric_and_no_base_is_left_as_it_is():
    plain = phase(leaderboard={"columns": [{"name": "rmse"}]})
    assert effective(plain)["main"] is plain


def test_a_metric_runs_in_the_runtime_image_whatever_the_competitions_is():
    run = revision(scored_by("auc", ingestion=PROGRAM), of=competition(image="theirs")).own
    assert (run.ingestion.image, run.scoring.image) == ("theirs", "runtime")
