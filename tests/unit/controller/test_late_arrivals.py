"""Runs the operator while an upload that ended in time is still being stored."""

import pytest

from podium.api.common import stamp
from podium.controller.sites import Sites
from podium.kube.resources import PHASES, SUBMISSIONS
from tests.unit.builders import after

END = 1000


@pytest.mark.parametrize(
    ("participant", "submitted", "moved"),
    [("red", END - 1, ["blue", "late"]), ("green", END - 1, ["blue", "late", "red"]), ("red", END, ["blue", "red"])],
)
def test_a_migration_that_is_over_still_takes_what_was_submitted_in_time(
    migrating_contest, participant, submitted, moved
):
    def submit(name, participant, answer, **spec):
        contest.answers[name] = answer
        spec |= {"phase": "main", "participant": participant, "source": {"files": {"a": "1"}}}
        server.create(SUBMISSIONS, {"metadata": {"name": name}, "spec": spec})
        contest.run_to_the_end()

    def copies():
        contest.run_to_the_end()
        contest.work_without_faults(rounds=2)
        specs = [one["spec"] for one in server.objects[SUBMISSIONS].values() if one["spec"]["phase"] == "final"]
        return sorted(spec["migratedFrom"] for spec in specs if not spec.get("excluded"))

    contest, server = migrating_contest, migrating_contest.server
    server.patch(PHASES, "main", {"spec": {"endTime": stamp(after(END))}})
    final = {"competition": "digits", "children": [{"phase": "a"}], "migrateFrom": {"phase": "main"}}
    server.create(PHASES, {"metadata": {"name": "final"}, "spec": final})
    submit("red", "red", 1)
    submit("blue", "blue", 2)
    assert contest.loop.time() < END
    while contest.loop.time() < END + 30:
        contest.work_without_faults(rounds=1)
    assert copies() == ["blue", "red"] and server.get(PHASES, "final")["status"]["migration"]["complete"]

    submit("late", participant, 3, submittedAt=stamp(after(submitted)))
    assert copies() == moved
    migration = server.get(PHASES, "final")["status"]["migration"]
    assert (migration["complete"], migration["migrated"]) == (True, len(moved))


@pytest.mark.parametrize(("last_byte", "state"), [(99, "Closed"), (100, "Settled")])
def test_a_phase_and_its_children_settle_only_once_the_site_stores_nothing_that_was_in_time(
    contest, monkeypatch, last_byte, state
):
    async def ask(*_):
        return arriving

    def states_after(seconds):
        while contest.loop.time() < seconds:
            contest.work_without_faults(rounds=1)
        return {phase["status"]["state"] for phase in contest.server.objects[PHASES].values()}

    arriving = {"main": after(last_byte)}
    monkeypatch.setattr(Sites, "ask", ask)
    contest.server.patch(PHASES, "main", {"spec": {"endTime": stamp(after(100))}})
    assert states_after(200) == {state}
    arriving.clear()
    assert states_after(240) == {"Settled"}
