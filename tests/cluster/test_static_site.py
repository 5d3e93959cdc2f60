"""Checks that `podium export --site` leaves a site that outlives its Competition."""

from podium.kube.resources import COMPETITIONS
from tests.archives import dead_links, everything, files
from tests.cluster.kube import until
from tests.cluster.scenario import board, sh
from tests.cluster.site import Site
from tests.cluster.test_doctor import as_organiser

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1"/></svg>'
SCORER = sh(
    "cp $input/res/answer $output/scores.txt; echo A-LOG; mkdir $output/media; cp $program/image.svg $output/media",
    source={"files": {"image.svg": PICTURE}},
)


def test_an_organiser_exports_what_visitors_see_and_it_outlives_the_competition(scenario, tmp_path):
    downloads = [{"title": "Kit", "source": {"files": {"kit.txt": "THE-KIT"}}}]
    scenario.phase(scoring=SCORER, leaderboard=board("score", "private_score"), downloads=downloads)
    scenario.phase("blind", leaderboard=board("score"), feedback={"scores": "AfterEnd"})
    scenario.competition(
        site={"anonymous": True},
        logo={"files": {"logo.svg": PICTURE}},
        assets={"files": {"figure.svg": PICTURE, "notes.txt": "Public notes"}},
        pages=[{"name": "overview", "content": "![A figure](figure.svg) [Notes](notes.txt)"}],
    )
    scenario.submit("score: 0.25\nprivate_score: 0.4862", participant="real-name")
    blind = scenario.submit("score: 0.7319", "blind", participant="real-name")
    site, out = Site(scenario), tmp_path / "site"
    scenario.scores(blind)
    until(lambda: site.visitor().read("/phases/main/leaderboard")["rows"], "the score on the site")

    told = scenario.podium("export", "contest", "--site", out, env=as_organiser(scenario, tmp_path), cwd=tmp_path)
    scenario.delete(COMPETITIONS, "contest")

    assert 'the download "Kit"' in told.stderr and "Phase main is still open" in told.stderr
    assert not (tmp_path / "contest").exists()
    expected = {"index.html", "phases.html", "assets/logo.svg", "assets/figure.svg", "assets/notes.txt"}
    assert expected | {"leaderboard/main.html", "leaderboard/main.csv", "media/image.svg"} <= files(out)
    assert dead_links(out) == []
    assert "0.25" in (out / "leaderboard/main.html").read_text()
    text, withheld = everything(out), ("real-name", "0.486", "0.73", "THE-KIT", "A-LOG", "anyone.", site.key)
    assert [secret for secret in withheld if secret in text] == []
