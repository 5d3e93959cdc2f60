"""Checks finals, a baseline and a disqualification in the operator and the CLI, through a migration and a restore."""

import json
from datetime import UTC, datetime

from podium.api.common import stamp
from podium.kube.resources import PARTICIPANTS, PHASES, SUBMISSIONS
from tests.cluster.kube import condition, until
from tests.cluster.scenario import Scenario, board

FINALS = board("auc", "private_auc", entry="Chosen", choose={"count": 2, "fillBy": "auc"}, sortBy="private_auc")


def answer(public, private):
    return f"auc: {public}\nprivate_auc: {private}\n"


def ranks(rows):
    return [(row.get("rank"), row.get("publicRank")) for row in rows]


def test_finals_a_baseline_and_a_disqualification_hold_through_a_migration_and_a_restore(scenario, tmp_path):
    scenario.competition()
    scenario.phase(leaderboard=FINALS, quota={"total": 3})
    first, second, third = (scenario.submit(answer(10 - number, number)) for number in (1, 2, 4))
    blue = scenario.submit(answer(5, 3), participant="team-blue")
    (tmp_path / "answer").write_text(answer(99, 99))
    submit = ("submit", "main", str(tmp_path / "answer"), "--participant", "team-red")
    scenario.podium(*submit, "--baseline", "--name", "best")
    for name in (first, third):
        scenario.scores(name)
    assert ranks(scenario.standings(["best", blue, second])) == [(None, None), (1, 2), (2, 1)]
    assert scenario.kubectl("get", "phase", "main").stdout.split()[-3:-1] == ["2", "team-blue"]
    assert condition(scenario.get(PHASES, "main"), "SelectsByPublicScores")["status"] == "True"

    for name in (first, second):
        scenario.podium("choose", name)
    assert f"has picked {first}, {second}" in scenario.podium("choose", third, check=False).stderr
    scenario.podium("choose", second, "--undo")
    scenario.podium("choose", third)
    scenario.standings(["best", third, blue])

    manifest = {"apiVersion": PARTICIPANTS.api_version, "kind": "Participant", "metadata": {"name": "red"}}
    manifest["spec"] = {"competition": "contest", "name": "Team-Red"}
    (applied := tmp_path / "participant.json").write_text(json.dumps(manifest))
    scenario.kubectl("apply", "-f", str(applied))
    scenario.edit(PARTICIPANTS, "red", disqualified={"reason": "Shared accounts"})
    scenario.kubectl("apply", "-f", str(applied))
    assert ranks(scenario.standings(["best", blue])) == [(None, None), (1, 1)]

    scenario.edit(PHASES, "main", endTime=stamp(datetime.now(UTC)))
    scenario.phase(
        "final", migrateFrom={"phase": "main"}, leaderboard=board("auc", "private_auc", sortBy="private_auc")
    )
    scenario.wait("final", lambda status: status.get("migration", {}).get("complete"), PHASES)
    copies = {raw["spec"].get("migratedFrom"): raw["metadata"]["name"] for raw in scenario.list(SUBMISSIONS)}
    assert copies.keys() == {None, "best", third, blue}
    scenario.scores(copies[third])
    assert scenario.standings([copies["best"], copies[blue]], "final")[0]["baseline"]
    until(lambda: "BestOfPrivateScores" in [event["reason"] for event in scenario.events("final")], "the warning")

    scenario.podium("export", "contest", "-d", str(export := tmp_path / "export"))
    assert ranks(json.loads((export / "boards/main.json").read_text())) == [(None, None), (1, 1)]
    restored = Scenario()
    try:
        restored.kubectl("apply", "-f", str(applied))
        restored.podium("restore", str(export))
        restored.standings([copies["best"], copies[blue]], "final")
        printed = json.loads(restored.podium("leaderboard", "main", "-o", "json").stdout)
        assert [row["submission"] for row in printed] == ["best", blue]
        restored.edit(PARTICIPANTS, "red", disqualified=None)
        restored.standings([copies["best"], copies[third], copies[blue]], "final")
        restored.standings(["best", third, blue])
    finally:
        restored.close()
