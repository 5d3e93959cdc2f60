"""Tests a class's way in through the site, and the download of what it submitted."""

import csv
import io

from tests.cluster.scenario import board
from tests.cluster.site import Site

LIST = "\ufeffFirst name;Surname;E-mail;Group;Number\r\nStudent;One;one@example.org;team-red;00417\r\n"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_listed_person_signs_in_and_submits_and_their_files_come_back(scenario, tmp_path):
    scenario.competition(site={}, terms="Work alone.", visibility="Draft", registration="Closed")
    scenario.phase(leaderboard=board("score"))
    site, listed, tokens = Site(scenario), tmp_path / "class.csv", tmp_path / "tokens.csv"
    for text in (LIST, LIST + "Student;Two;two@example.org;team-red;00418\r\nStudent;Three;;;00419\r\n"):
        listed.write_text(text, "utf-8")
        scenario.podium("participant", "import", str(listed), "--tokens", str(tokens), "--address", f"{site.url}/")
    one, two, _ = rows_of(tokens.read_text("utf-8"))

    browser = site.visitor()
    assert browser.get(one["site"].removeprefix(site.url)).ok
    assert browser.post("/sign-in", data={"csrf": browser.csrf(), "token": one["token"]}).ok
    assert "team-red" in browser.get("/account").text
    member = site.signed_in(two["token"])
    assert member.upload("main").json()["reason"] == "TermsNotAccepted"
    assert member.post("/api/v1/me/accept-terms").ok
    uploaded = member.submit("main", "score: 2")
    (tmp_path / "model").mkdir()
    (tmp_path / "model/answer").write_text("score: 1")
    scenario.scores(scenario.podium("submit", "main", str(tmp_path / "model"), "--participant", "guest").stdout.strip())
    member.sees(uploaded, "Succeeded")
    shown = member.everything("main", uploaded) + member.get("/account").text + member.get("/api/v1/me").text
    assert [private for private in ("Student One", "one@example.org", ">00417<", '"00417"') if private in shown] == []

    scenario.podium("download", "--source", "--phase", "main", "-d", str(top := tmp_path / "top"))
    assert {path.relative_to(top).as_posix(): path.read_text() for path in top.rglob("answer")} == {
        "1-team-red/answer": "score: 2",
        "2-guest/model/answer": "score: 1",
    }
    scenario.podium("participant", "disqualify", "contest", "guest", "--reason", "Not in the class")
    roster = rows_of(scenario.podium("leaderboard", "main", "--roster", "-o", "csv").stdout)
    assert [(row["name"], row["Number"], row["rank"], row["submissions"], row["status"]) for row in roster] == [
        ("Student One", "00417", "1", "1", "Ranked"),
        ("Student Two", "00418", "1", "1", "Ranked"),
        ("guest", "", "", "1", "Disqualified"),
        ("Student Three", "00419", "", "0", "Nothing sent"),
    ]
