"""A site's objects and files, from `podium apply` to its removal."""

import yaml

from podium.kube import resources
from podium.kube.resources import COMPETITIONS, DEPLOYMENTS, INGRESSES, PHASES, SERVICES
from tests.cluster.arena import ROOT, board
from tests.cluster.kube import condition, until
from tests.cluster.site import Site


def test_pages_need_no_api_server_and_removing_the_site_takes_it_down(arena):
    arena.phase(leaderboard=board("score"))
    arena.competition(site={"ingress": {"host": "contest.example"}}, maxConcurrentRuns=0)
    site = Site(arena)
    red = site.enrol("team-red")
    name = red.submit("main")
    # Its token dies with the account, even if the operator makes another of that name.
    arena.delete(resources.SERVICE_ACCOUNTS, site.name)
    until(lambda: red.post(f"/api/v1/submissions/{name}/cancel").status_code == 503, "writes to fail", pause=1)
    assert name in red.everything("main", name)

    arena.edit(COMPETITIONS, "contest", site=None)
    kinds = (DEPLOYMENTS, SERVICES, INGRESSES, resources.ROLES, resources.ROLE_BINDINGS, resources.SERVICE_ACCOUNTS)
    until(lambda: not any(arena.get(kind, site.name) for kind in kinds), "the site's objects to go")
    arena.wait("contest", lambda status: "site" not in status, COMPETITIONS)


def test_apply_warns_of_a_download_that_holds_the_answers(arena, tmp_path):
    truth = {"files": {"truth": "1"}}
    phase = {"competition": "contest", "scoring": {"command": ["true"]}, "referenceData": truth}
    specs = {"Competition": {"site": {}}, "Phase": phase | {"downloads": [{"title": "Kit", "source": truth}]}}
    (tmp_path / "contest.yaml").write_text(
        yaml.safe_dump_all(
            {"apiVersion": "podium.dev/v1alpha1", "kind": kind, "metadata": {"name": "contest"}, "spec": spec}
            for kind, spec in specs.items()
        )
    )
    arena.podium("apply", tmp_path / "contest.yaml")
    arena.wait(
        "contest", lambda status: condition({"status": status}, "SiteConfigured")["status"] == "False", COMPETITIONS
    )
    assert "holds reference data, so it is not served" in arena.podium("apply", tmp_path / "contest.yaml").stderr


def test_another_competition_reuses_the_uploads(arena):
    example = ROOT / "examples/aicrowd"
    bundle = example / "evaluator", "--ground-truth", example / "truth.yaml", "--no-requirements"
    arena.podium("apply", *bundle, "--name", "contest")
    assert "Uploading" not in arena.podium("apply", *bundle, "--name", "sequel", "--reuse", "contest").stderr
    assert arena.get(PHASES, "sequel")["spec"]["referenceData"]["fromCompetition"] == "contest"
    answers = example / "submissions/answers.yaml"
    assert "score: " in arena.podium("submit", "sequel", answers, "--participant", "team-red", "--wait").stdout
