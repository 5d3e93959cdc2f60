"""Tests that the site and the CLI give the same queue positions, and that slots are given out in that order."""

import json

from podium.kube.resources import COMPETITIONS
from tests.cluster.kube import until
from tests.cluster.scenario import HOLD, sh
from tests.cluster.site import Site


def test_the_site_and_the_cli_give_the_slot_that_each_submission_gets(scenario):
    for child in ("a", "b"):
        scenario.phase(child, acceptsSubmissions=False, scoring=sh(HOLD))
    scenario.phase(children=[{"phase": "a"}, {"phase": "b"}])
    scenario.competition(site={}, maxConcurrentRuns=0)
    site = Site(scenario)
    red, blue = site.enrol("red"), site.enrol("blue")
    for name in ("entry-1-red", "entry-2-red", "entry-3-blue"):
        scenario.submit(name=name, participant=name.rpartition("-")[2])

    def on_the_site():
        views = red.read("/submissions") + blue.read("/submissions")
        return {view["name"]: view["queuePosition"] for view in views if view["queuePosition"]}

    def in_the_cli():
        rows = json.loads(scenario.podium("queue", "contest", "-o", "json").stdout)
        return {row["submission"]: row["position"] for row in rows if row["position"]}

    until(lambda: len(on_the_site()) == 3, "the site to show three queued Submissions")
    # Each Submission needs two slots, and blue's turn comes before red's second one.
    assert on_the_site() == in_the_cli() == {"entry-1-red": 1, "entry-3-blue": 3, "entry-2-red": 5}
    assert "Number 3 in the queue" in blue.get("/submissions/entry-3-blue").text

    scenario.edit(COMPETITIONS, "contest", maxConcurrentRuns=3)
    scenario.wait("entry-3-blue", lambda status: any(run.get("job") for run in status["runs"]))
    scenario.wait("entry-1-red", lambda status: all(run.get("job") for run in status["runs"]))
    assert in_the_cli() == {"entry-3-blue": 1, "entry-2-red": 2}
    until(lambda: on_the_site().get("entry-2-red") == 2, lambda: f"position 2 on the site, which has {on_the_site()}")
