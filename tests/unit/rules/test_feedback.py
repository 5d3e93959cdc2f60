"""Tests what participants may see of scores, messages, files and boards."""

from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.rules.entries import Entry
from podium.rules.feedback import FeedbackPolicy, RunPermissions, is_page_part
from tests.unit.builders import NOW, after, competition, phase

END = after(60)
KINDS = {"scores", "leaderboard", "ingestion_logs", "scoring_logs", "detailed_results", "outputs"}
EVERYTHING = RunPermissions(**dict.fromkeys(KINDS, True))
BLIND = {"scores": "AfterEnd"}


def feedback_policy(*phases, now=NOW, admin=False):
    return FeedbackPolicy(competition(), phases, now, admin)


def granted(permissions):
    return {kind for kind in KINDS if getattr(permissions, kind)}


def entry(name, participant, **scores):
    return Entry(name, "main", participant, NOW, scores=scores)


def with_blind_child(**leaderboard):
    return (
        phase(children=[{"phase": "open"}, {"phase": "blind"}], endTime=END, leaderboard=leaderboard or None),
        phase("open", acceptsSubmissions=False),
        phase("blind", acceptsSubmissions=False, feedback=BLIND),
    )


@pytest.mark.parametrize(
    ("feedback", "during", "afterwards"),
    [
        ({}, KINDS, KINDS),
        (BLIND, set(), KINDS),
        ({"scores": "Never"}, set(), set()),
        (BLIND | {"leaderboard": "Live", "detailedResults": "Live", "outputs": "Live"}, set(), KINDS),
        (BLIND | {"logs": "Live"}, {"ingestion_logs"}, KINDS),
        ({"leaderboard": "AfterEnd"}, KINDS - {"leaderboard"}, KINDS),
        ({"detailedResults": "AfterEnd"}, KINDS - {"detailed_results"}, KINDS),
        ({"outputs": "Never"}, KINDS - {"outputs"}, KINDS - {"outputs"}),
        ({"logs": "AfterEnd"}, KINDS - {"ingestion_logs", "scoring_logs"}, KINDS),
    ],
)
def test_the_feedback_settings_decide_the_permissions(feedback, during, afterwards):
    main = phase(feedback=feedback, endTime=END)
    assert granted(feedback_policy(main, now=after(59)).permissions("main", "main")) == during
    assert granted(feedback_policy(main, now=END).permissions("main", "main")) == afterwards
    assert granted(feedback_policy(main, admin=True).permissions("main", "main")) == KINDS


def test_a_blind_phase_with_no_end_stays_blind_and_an_unknown_one_shows_nothing():
    assert not granted(feedback_policy(phase(feedback=BLIND), now=after(10**9)).permissions("main", "main"))
    assert not granted(feedback_policy(phase()).permissions("main", "gone"))


def test_a_blind_parent_blinds_its_children():
    phases = phase(children=[{"phase": "a"}], feedback=BLIND), phase("a")
    assert not granted(feedback_policy(*phases).permissions("main", "a"))
    assert granted(feedback_policy(*phases).permissions("a", "a")) == set()


def test_a_blind_child_withholds_all_that_its_parents_program_makes():
    policy = feedback_policy(*with_blind_child())
    assert granted(policy.permissions("main", "open")) == KINDS
    assert not granted(policy.permissions("main", "blind"))
    assert granted(policy.permissions("main", "main")) == {"leaderboard", "ingestion_logs"}


@pytest.mark.parametrize(
    ("path", "needs"),
    [
        ("logs/scoring.stderr", {"scoring_logs"}),
        ("logs/ingestion.stdout", {"ingestion_logs"}),
        ("detailed_results.html", {"detailed_results"}),
        ("output/media/video.mp4", {"detailed_results"}),
        ("output/curve.PNG", {"detailed_results"}),
        ("output/report.html", {"outputs", "detailed_results"}),
        ("output/scores.txt", {"outputs", "scoring_logs"}),
        ("output/notes.txt", {"outputs"}),
        ("predictions/labels.csv", {"outputs", "ingestion_logs"}),
    ],
)
def test_a_file_is_readable_only_with_every_permission_that_it_needs(path, needs):
    assert RunPermissions(**dict.fromkeys(needs, True)).may_read(PurePosixPath(path))
    for missing in needs:
        assert not RunPermissions(**dict.fromkeys(KINDS - {missing}, True)).may_read(PurePosixPath(path))


@pytest.mark.parametrize(
    "path",
    [
        "",
        "report.json",
        "shared/note",
        "logs/scoring.stdout.partial",
        "output/private/answers.csv",
        "output/Private/plot.png",
        "output/res_a/private/answers.csv",
        "output/../report.json",
        "/output/notes.txt",
    ],
)
def test_private_and_internal_files_are_never_served(path):
    assert not EVERYTHING.may_read(PurePosixPath(path))


def test_a_page_embeds_only_scorings_pictures_styles_and_scripts():
    paths = ["output/a.png", "output/js/plot.js", "output/scores.txt", "logs/scoring.stdout", "predictions/a.png"]
    assert [path for path in paths if is_page_part(PurePosixPath(path))] == paths[:2]


@pytest.mark.parametrize(
    "reason", ["Scored", "IngestionFailed", "ScoringFailed", "NoScores", "InvalidSubmission", "ChildFailed"]
)
def test_a_blind_message_does_not_depend_on_the_program(reason):
    assert RunPermissions().message(reason, "It exited with 7.\n0.7") == RunPermissions().message(
        reason, "It exited with 9.\n0.9"
    )


@pytest.mark.parametrize(
    ("permissions", "reason", "shown"),
    [
        (EVERYTHING, "ScoringFailed", "Advice.\nquote"),
        (RunPermissions(ingestion_logs=True), "IngestionFailed", "Advice.\nquote"),
        (RunPermissions(scores=True), "InvalidSubmission", "Advice.\nquote"),
        (RunPermissions(), "BadArchive", "Advice.\nquote"),
        (RunPermissions(), "TimeLimitExceeded", "Advice."),
    ],
)
def test_a_message_quotes_a_program_only_where_that_is_permitted(permissions, reason, shown):
    assert permissions.message(reason, "Advice.\nquote") == shown


def test_a_hidden_column_orders_the_board_and_is_shown_nowhere():
    columns = [{"name": "tiebreak", "score": "Time", "hidden": True}, {"name": "score"}]
    policy = feedback_policy(phase(leaderboard={"columns": columns}))
    entries = [entry("r", "red", main={"Time": 1, "score": 9}), entry("b", "blue", main={"Time": 2, "score": 8})]
    board, permissions = policy.board("main", entries), policy.permissions("main", "main")
    assert [column.name for column in board.columns] == ["score"]
    assert [row.scores for row in board.rows] == [{"score": 8}, {"score": 9}]
    assert permissions.shown_scores({"time": 1, "score": 9}) == {"score": 9}
    assert not permissions.scoring_logs


@pytest.mark.parametrize("key", ["private_score", "Private_Score"])
def test_private_scores_are_hidden_until_the_phase_ends(key):
    main = phase(endTime=END, leaderboard={"columns": [{"name": "score"}, {"name": key}]})
    scores = {"score": 1, key: 2}
    boards = [feedback_policy(main, now=now).board("main", [entry("r", "red", main=scores)]) for now in (NOW, END)]
    assert [board.rows[0].scores for board in boards] == [{"score": 1}, scores]
    during, afterwards = (feedback_policy(main, now=now).permissions("main", "main", scores) for now in (NOW, END))
    assert (during.shown_scores(scores), during.scoring_logs) == ({"score": 1}, False)
    assert (afterwards.shown_scores(scores), afterwards.scoring_logs) == (scores, True)


SCORES = st.lists(st.floats(-1e9, 1e9), min_size=4, max_size=4)
WHEN = st.sampled_from([None, "Live", "AfterEnd", "Never"])
FEEDBACK = st.fixed_dictionaries(
    {"scores": st.sampled_from(["AfterEnd", "Never"])}
    | dict.fromkeys(["leaderboard", "logs", "detailedResults", "outputs"], WHEN)
)


@given(FEEDBACK, SCORES, SCORES)
def test_what_a_blind_phase_shows_does_not_depend_on_the_scores(feedback, some, others):
    policy = feedback_policy(phase(feedback=feedback, endTime=END, leaderboard={"columns": [{"name": "score"}]}))

    def shown(values):
        entries = [entry(f"s{n}", f"team-{n}", main={"score": value}) for n, value in enumerate(values)]
        permissions = policy.permissions("main", "main", {"score": values[0]})
        assert granted(permissions) <= {"ingestion_logs"}
        message = permissions.message("ScoringFailed", f"It failed.\n{values[0]}")
        return policy.board("main", entries), permissions.shown_scores({"score": values[0]}), message

    assert shown(some) == shown(others)


@given(st.sampled_from(["Best", "Last", "All"]), st.sampled_from(["blind", "mean", "own"]), SCORES, SCORES, SCORES)
def test_a_blind_childs_scores_neither_order_the_rows_nor_pick_the_entries(rule, sort_by, known, some, others):
    columns = [
        *({"name": name, "phase": name, "score": "score"} for name in ("blind", "open")),
        {"name": "own", "score": "score"},
        {"name": "mean", "computed": {"function": "MeanRank", "of": ["open", "blind"]}},
    ]
    policy = feedback_policy(*with_blind_child(columns=columns, sortBy=sort_by, entry=rule))

    def shown(withheld):
        entries = [
            entry(f"s{n}", f"team-{n % 2}", open={"score": known[n]}, blind={"score": value}, main={"score": value})
            for n, value in enumerate(withheld)
        ]
        return [policy.board(name, entries) for name in ("main", "open", "blind")]

    assert shown(some) == shown(others)
    assert [column.name for column in shown(some)[0].columns] == ["open"]
