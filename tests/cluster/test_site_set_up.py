"""Checks how a site's objects and files are set up and removed."""

import zipfile

import pytest
import yaml

from podium.kube import resources
from podium.kube.resources import COMPETITIONS, DEPLOYMENTS, INGRESSES, PHASES, SERVICES
from tests.cluster.kube import condition, until
from tests.cluster.scenario import ROOT, board
from tests.cluster.site import Site


def test_pages_need_no_api_server_and_removing_the_site_takes_it_down(scenario):
    scenario.phase(leaderboard=board("score"))
    scenario.competition(site={"ingress": {"host": "contest.example"}}, maxConcurrentRuns=0)
    site = Site(scenario)
    red = site.enrol("team-red")
    name = red.submit("main")
    # Deleting the ServiceAccount invalidates the site's token, even if the operator makes another of that name.
    scenario.delete(resources.SERVICE_ACCOUNTS, site.name)
    until(lambda: red.post(f"/api/v1/submissions/{name}/cancel").status_code == 503, "writes to fail", pause=1)
    assert name in red.everything("main", name)

    scenario.edit(COMPETITIONS, "contest", site=None)
    kinds = (DEPLOYMENTS, SERVICES, INGRESSES, resources.ROLES, resources.ROLE_BINDINGS, resources.SERVICE_ACCOUNTS)
    until(lambda: not any(scenario.get(kind, site.name) for kind in kinds), "the site's objects to go")
    scenario.wait("contest", lambda status: "site" not in status, COMPETITIONS)


def test_apply_warns_of_a_download_that_holds_the_answers(scenario, tmp_path):
    truth = {"files": {"truth": "1"}}
    phase = {"competition": "contest", "scoring": {"command": ["true"]}, "referenceData": truth}
    specs = {"Competition": {"site": {}}, "Phase": phase | {"downloads": [{"title": "Kit", "source": truth}]}}
    (tmp_path / "contest.yaml").write_text(
        yaml.safe_dump_all(
            {"apiVersion": "podium.dev/v1alpha1", "kind": kind, "metadata": {"name": "contest"}, "spec": spec}
            for kind, spec in specs.items()
        )
    )
    scenario.podium("apply", tmp_path / "contest.yaml")
    scenario.wait(
        "contest", lambda status: condition({"status": status}, "SiteConfigured")["status"] == "False", COMPETITIONS
    )
    assert "holds reference data, so it is not served" in scenario.podium("apply", tmp_path / "contest.yaml").stderr


@pytest.mark.long
def test_a_bundles_figures_formulas_and_starting_kit_reach_a_participant_unchanged(scenario, tmp_path):
    (tmp_path / "overview.md").write_text("![](figure.svg) $x^2$")
    (tmp_path / "figure.svg").write_text(figure := '<svg xmlns="http://www.w3.org/2000/svg"/>')
    with zipfile.ZipFile(tmp_path / "Kit-v2.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("train.csv", "1,2\n" * 1000)
    downloads = [{"title": "Kit", "source": {"local": "Kit-v2.zip"}}]
    specs = {
        "Competition": {"site": {}, "pages": [{"name": "overview", "source": {"local": "overview.md"}}]},
        "Phase": {"competition": "contest", "scoring": {"command": ["true"]}, "downloads": downloads},
    }
    (tmp_path / "contest.yaml").write_text(
        yaml.safe_dump_all(
            {"apiVersion": "podium.dev/v1alpha1", "kind": kind, "metadata": {"name": "contest"}, "spec": spec}
            for kind, spec in specs.items()
        )
    )
    scenario.podium("apply", tmp_path / "contest.yaml")
    red, kit = Site(scenario).enrol("team-red"), (tmp_path / "Kit-v2.zip").read_bytes()
    until(lambda: red.get("/downloads/contest/0").ok, "the kit to be mounted", pause=1)
    response = red.get("/downloads/contest/0")
    assert (response.content, "Kit-v2.zip" in response.headers["Content-Disposition"]) == (kit, True)
    assert red.get("/downloads/contest/0", headers={"Range": "bytes=10-"}).content == kit[10:]
    page = red.read("/pages/overview")["html"]
    assert "<msup>" in page and 'src="/assets/linked/figure.svg"' in page
    assert red.get("/assets/linked/figure.svg").text == figure


def test_another_competition_reuses_the_uploads(scenario):
    example = ROOT / "examples/aicrowd"
    bundle = example / "evaluator", "--ground-truth", example / "truth.yaml", "--no-requirements"
    scenario.podium("apply", *bundle, "--name", "contest")
    assert "Uploading" not in scenario.podium("apply", *bundle, "--name", "sequel", "--reuse", "contest").stderr
    assert scenario.get(PHASES, "sequel")["spec"]["referenceData"]["fromCompetition"] == "contest"
    answers = example / "submissions/answers.yaml"
    assert "score: " in scenario.podium("submit", "sequel", answers, "--participant", "team-red", "--wait").stdout
