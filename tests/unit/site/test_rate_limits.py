"""Tests the rate limits that a Competition sets, through the API."""

import pytest

from tests.unit.site.serving import Browser


def test_by_default_500_register_from_one_address_with_one_write_each_and_no_read(site, api):
    site.competition(registration="Open")
    for number in range(500):
        token = Browser(site.url).post("/api/v1/participants", json={"name": f"Team {number}"}).json()["token"]
    assert site.client(token).get("/api/v1/me").ok
    assert (sum(kind == "Participant" for kind, _ in api.objects), api.reads) == (500, [])


@pytest.mark.parametrize(
    ("field", "path", "token", "usual"),
    [
        ("registrationsPerHour", "/api/v1/participants", "red", 409),
        ("wrongTokensPerMinute", "/api/v1/me/accept-terms", "wrong", 401),
        ("uploadsPerMinute", "/api/v1/phases/main/submissions?filename=a", "red", 201),
        ("changesPerMinute", "/api/v1/submissions/red-1/choose", "red", 200),
    ],
)
def test_each_limit_is_a_field_that_applies_at_once(site, field, path, token, usual):
    site.participant("red")
    site.scored("red-1", 1, participant="red")
    for count in (1, 2):
        site.competition(registration="Open", site={"rateLimits": {field: count}})
        statuses = [site.client(token).post(path, json={"name": "red"}).status_code for _ in range(count + 1)]
        assert statuses == [usual] * count + [429]
