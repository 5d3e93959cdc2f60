"""Tests finals, public and private boards, baselines and disqualification, on the site's pages and in its API."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from podium.cli.main import app
from podium.kube.resources import SUBMISSIONS
from podium.site import context
from tests.unit import builders
from tests.unit.site.serving import Browser

OPEN, ENDED = datetime.now(UTC) + timedelta(days=1), datetime.now(UTC) - timedelta(days=1)
COLUMNS = [{"name": "auc"}, {"name": "private_auc"}]
BOARD = {"entry": "Chosen", "choose": {"count": 2, "fillBy": "auc"}, "sortBy": "private_auc", "columns": COLUMNS}
LEADERBOARD = "/api/v1/phases/main/leaderboard"


def set_up(site, end=OPEN, **changes):
    site.phase("main", leaderboard=BOARD | changes, endTime=end.replace(microsecond=0))


def scored(site, name, public, private, **spec):
    """Adds a Submission with a picture. Its name is the participant's, a hyphen and a number."""
    participant, number = name.split("-")
    scores, results = {"auc": public, "private_auc": private}, f"results/uid-{name}/pod"
    run = {"phase": "main", "state": "Succeeded", "reason": "Scored", "scores": scores, "results": results}
    run["media"] = {"image": f"{results}/output/media/image.png"}
    status = {"state": "Succeeded", "competition": "digits", "revision": "r", "runs": [run], "scores": scores}
    spec = {"participant": participant, "submittedAt": builders.after(int(number))} | spec
    site.add(SUBMISSIONS, builders.submission(name, **spec).json_dict() | {"status": status})


@pytest.fixture
def red(site):
    set_up(site)
    for number in (1, 2, 3):
        scored(site, f"red-{number}", 10 - number, number)
    scored(site, "blue-4", 5, 5)
    return site.participant("red")


def finals(client):
    return {view["name"]: view["final"] for view in client.get("/api/v1/submissions").json() if view["final"]}


def rows(client, *keys, **query):
    return [tuple(row[key] for key in keys) for row in client.get(LEADERBOARD, params=query).json()["rows"]]


def test_a_participant_picks_finals_and_takes_them_back_until_the_end(site, red):
    assert finals(red) == {"red-1": "Filled", "red-2": "Filled"}
    assert red.post("/api/v1/submissions/red-3/choose").json()["final"] == "Picked"
    assert finals(red) == {"red-1": "Filled", "red-3": "Picked"}
    assert red.post("/api/v1/submissions/red-2/choose").ok
    refused = red.post("/api/v1/submissions/red-1/choose")
    assert (refused.status_code, "picked all your 2 finals" in refused.json()["message"]) == (409, True)
    assert red.post("/api/v1/submissions/red-2/unchoose").json()["chosen"] is False
    assert red.post("/api/v1/submissions/blue-4/unchoose").status_code == 404
    set_up(site, ENDED)
    for path in ("red-2/choose", "red-3/unchoose"):
        assert red.post(f"/api/v1/submissions/{path}").status_code == 409
    assert finals(red) == {"red-1": "Filled", "red-3": "Picked"}


def test_the_cli_picks_through_the_site(site, red):
    def choose(*arguments):
        environment = {"PODIUM_TOKEN": "red", "NO_PROXY": "127.0.0.1"}
        return CliRunner().invoke(app, ["choose", *arguments, "--site", site.url], env=environment)

    assert [choose(name).output for name in ("red-2", "red-3")] == ["red-2 chosen\n", "red-3 chosen\n"]
    refused = choose("red-1")
    assert (refused.exit_code, "first take another back" in refused.output) == (1, True)
    assert choose("red-2", "--undo").exit_code == 0
    assert finals(red) == {"red-1": "Filled", "red-3": "Picked"}


def test_a_single_final_is_replaced(site, red):
    set_up(site, choose={"fillBy": "auc"})
    for name in ("red-2", "red-3"):
        assert red.post(f"/api/v1/submissions/{name}/choose").ok
    assert finals(red) == {"red-3": "Picked"}


def test_the_list_has_buttons_that_lead_back_to_it(site, red):
    browser = Browser(site.url)
    page = browser.send_form("/sign-in", token="red")
    assert "picked 0 of 2 finals" in page.text
    for action, picked in (("choose", 1), ("unchoose", 0)):
        page = browser.send_form(re.search(rf'action="(/submissions/red-3/{action}[^"]*)"', page.text)[1])
        assert (page.url, f"picked {picked} of 2" in page.text) == (f"{site.url}/submissions", True)


def test_a_request_that_arrived_before_the_end_cannot_pick_after_it(site, red, monkeypatch):
    class Earlier(datetime):
        @classmethod
        def now(cls, tz=None):
            return ENDED - timedelta(seconds=5)

    set_up(site, ENDED)
    monkeypatch.setattr(context, "datetime", Earlier)
    assert red.get("/api/v1/submissions/red-3").json()["canChoose"]
    assert red.post("/api/v1/submissions/red-3/choose").status_code == 409


def test_after_the_end_the_board_shows_moves_and_the_public_order_stays(site, red):
    public = red.get(LEADERBOARD).json()
    assert (public["kind"], rows(red, "submission", "publicRank")) == ("Public", [("red-1", None), ("blue-4", None)])
    assert rows(site.participant("boss"), "submission", "publicRank") == [("blue-4", 2), ("red-2", 1)]
    set_up(site, ENDED)
    assert rows(red, "submission", "publicRank") == [("blue-4", 2), ("red-2", 1)]
    assert red.get(LEADERBOARD, params={"public": "true"}).json() == public
    moves = re.findall(r'role="img" aria-label="([^"]+)" title', red.get("/leaderboard/main").text)
    assert moves == ["Up 1 from public rank 2", "Down 1 from public rank 1"]
    assert "private_auc" not in red.get("/leaderboard/main?public=true").text
    assert "public_rank" in red.get(f"{LEADERBOARD}.csv").text
    assert "private_auc" not in red.get(f"{LEADERBOARD}.csv?public=true").text


SCORES = st.integers(0, 3)
MEAN = {"name": "mean", "computed": {"function": "MeanRank", "of": ["auc", "private_auc"]}}
VARIANTS = [
    {},
    {"choose": {"count": 1, "fillBy": "private_auc"}},
    {"choose": {"count": 1, "fillBy": "private_auc"}, "sortBy": "auc"},
    {"choose": {"count": 2, "fillBy": "mean"}, "sortBy": "mean", "columns": [*COLUMNS, MEAN]},
    {"sortBy": "auc", "thenBy": ["private_auc"]},
    *({"choose": None, "entry": rule} for rule in ("Best", "All", "Chosen")),
]


@pytest.mark.parametrize("changes", VARIANTS)
@settings(max_examples=3, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(drawn=st.lists(st.tuples(SCORES, st.booleans()), min_size=6, max_size=6))
def test_private_scores_change_nothing_that_a_participant_sees_before_the_end(site, changes, drawn):
    names = ["red-1", "red-2", "red-3", "blue-4", "blue-5", "mean-6"]
    paths = ["/submissions", *(f"/submissions/{name}" for name in names[:3])]
    paths += [f"/api/v1{path}" for path in (*paths, "/phases")]
    paths += [
        f"{path}{query}"
        for path in ("/leaderboard/main", LEADERBOARD, f"{LEADERBOARD}.csv")
        for query in ("", "?public=true")
    ]
    set_up(site, **changes)
    client = site.participant("red")

    def seen(direction):
        for number, (name, (public, chosen)) in enumerate(zip(names, drawn, strict=True)):
            scored(site, name, public, direction * number, chosen=chosen, baseline=name == "mean-6")
        answers = [client.get(path) for path in paths]
        assert all(answer.ok for answer in answers)
        return [answer.text for answer in answers]

    assert seen(1) == seen(-1)


def test_a_baseline_keeps_its_name_and_is_not_its_namesakes(site, red):
    site.competition(site={"anonymous": True})
    scored(site, "red-5", 99, 99, baseline=True)
    scored(site, "mean-6", 6, 0, baseline=True)
    listed = rows(red, "rank", "participant", "baseline")
    assert listed[:3] == [(None, "red", True), (1, "red", False), (None, "mean", True)]
    assert listed[3][1].startswith("Participant ")
    assert [record["score"] for record in red.get(LEADERBOARD).json()["progress"]] == [9]
    assert red.get("/leaderboard/main").text.count(">You</a>") == 1
    assert finals(red) == {"red-1": "Filled", "red-2": "Filled"}
    assert red.get("/api/v1/submissions/red-5").status_code == 404
    assert red.post("/api/v1/submissions/red-5/choose").status_code == 404
    assert site.participant("boss").get("/api/v1/submissions/red-5").json()["baseline"]


def test_no_baseline_can_be_made_through_the_site(site, red):
    made = red.post("/api/v1/phases/main/submissions?filename=a.csv&baseline=true", data="1").json()
    assert "baseline" not in site.cache.api.objects["Submission", made["name"]]["spec"]


def test_a_disqualified_participant_leaves_the_board_and_alone_reads_why(site, red, tmp_path):
    blue, boss, reason = site.participant("blue"), site.participant("boss"), "Shared <b>accounts</b>"
    picture = tmp_path / "results/uid-red-1/pod/output/media/image.png"
    picture.parent.mkdir(parents=True)
    picture.write_bytes(b"picture")
    before = blue.get(LEADERBOARD).json()
    link = before["rows"][0]["media"]["image"]
    assert blue.get(link).ok

    site.participant("red", disqualified={"reason": reason})
    assert rows(blue, "rank", "participant") == [(1, "blue")]
    assert [record["score"] for record in blue.get(LEADERBOARD).json()["progress"]] == [5]
    assert blue.get(link).status_code == 404
    for path in ("/leaderboard/main", LEADERBOARD, f"{LEADERBOARD}.csv", "/api/v1/me"):
        assert not re.search(r"\bred\b|Shared", blue.get(path).text)
    assert red.get("/api/v1/me").json()["disqualified"] == reason
    assert red.get("/api/v1/submissions/red-1").json()["disqualified"] == reason
    assert "Shared &lt;b&gt;accounts" in red.get("/submit").text
    assert (rows(boss, "publicRank"), boss.get(LEADERBOARD).json()["disqualified"]) == ([(1,)], ["red"])

    site.participant("red")
    assert blue.get(LEADERBOARD).json() == before


def test_the_text_of_invalid_txt_shows_in_a_blind_phase(site):
    site.phase("main", feedback={"scores": "Never"})
    failure = {"state": "Failed", "reason": "InvalidSubmission", "message": "Ids <7> and 9 are missing.\nSend all."}
    status = failure | {"competition": "digits", "runs": [failure | {"phase": "main", "invalidFile": True}]}
    site.add(SUBMISSIONS, builders.submission(participant="red").json_dict() | {"status": status})
    client = site.participant("red")
    assert client.get("/api/v1/submissions/red-1").json()["message"] == failure["message"]
    assert "<p>Ids &lt;7&gt; and 9 are missing.</p>" in client.get("/submissions/red-1").text
