"""Checks the API client on what only a real API server can judge."""

from contextlib import aclosing

from podium.kube.resources import CONFIG_MAPS, REVISIONS
from tests.unit.kube.servers import with_api


def test_every_kind_of_write_keeps_emoji(scenario):
    def config_map(text):
        return {"metadata": {"name": "text"}, "data": {"text": text}}

    async def write(api):
        return [
            await api.create(CONFIG_MAPS, scenario.namespace, config_map("é 🥉")),
            await api.replace(CONFIG_MAPS, scenario.namespace, config_map("é 🥈")),
            await api.patch(CONFIG_MAPS, scenario.namespace, "text", config_map("é 🥇")),
            await api.apply(CONFIG_MAPS, scenario.namespace, config_map("é 🏆")),
        ]

    assert [stored["data"]["text"] for stored in with_api(write)] == ["é 🥉", "é 🥈", "é 🥇", "é 🏆"]


def test_the_largest_revision_can_be_stored_in_any_alphabet(scenario):
    # It has 1.2 MB as UTF-8. Escaped, it would have 3.6 MB, and the server takes 3 MiB.
    revision = {"metadata": {"name": "large"}, "revision": 1, "data": {"text": "я" * 600_000}}
    assert with_api(lambda api: api.create(REVISIONS, scenario.namespace, revision))["data"] == revision["data"]


def test_a_watch_delivers_an_object_of_the_largest_size(scenario):
    revision = {"metadata": {"name": "large"}, "revision": 1, "data": {"text": "x" * 1_500_000}}

    async def watch(api):
        async with aclosing(api.watch(REVISIONS, scenario.namespace, "large")) as states:
            before = await anext(states)
            await api.create(REVISIONS, scenario.namespace, revision)
            return before, (await anext(states))["data"]

    assert with_api(watch) == (None, revision["data"])
