"""Tests the site's HTML sanitising and rate limits."""

from types import SimpleNamespace

import pytest

from podium.site import rate_limit
from podium.site.content import render
from podium.site.mounts import only_file
from podium.site.rate_limit import RateLimit
from podium.site.refusals import Refused


@pytest.mark.parametrize("markdown", [True, False])
@pytest.mark.parametrize(
    "html",
    [
        "<script>act()</script>",
        '<img src="a.png" onerror="act()">',
        '<a href=" JavaScript:act()">link</a>',
        '<a href="java&#9;script:act()">link</a>',
        '<a href="data:text/html,act()">link</a>',
        '<svg onload="act()"></svg>',
        '<iframe srcdoc="act()"></iframe>',
        '<form action="/act"><button>Go</button></form>',
        '<meta http-equiv="refresh" content="0;/act">',
        '<base href="/act">',
        "<style>body { background: url(/act) }</style>",
        '<p style="position: fixed; background: url(/act)">text</p>',
    ],
)
def test_scripts_forms_and_other_active_content_are_removed(html, markdown):
    shown = render(f"<p>Rules</p>{html}", markdown)
    assert "<p>Rules</p>" in shown
    assert "act" not in shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Rules", "<h1>Rules</h1>"),
        ("| a |\n|---|\n| 1 |", "<td>1</td>"),
        ("`<b>`", "<code>&lt;b&gt;</code>"),
        ("![](plot.png)", 'src="/assets/plot.png"'),
        ("![](./assets/plot.png)", 'src="/assets/plot.png"'),
        ('<img src="{{ ASSET_BASE_URL }}/plot.png">', 'src="/assets/plot.png"'),
        ('<img src="data:image/png;base64,AAAA">', 'src="data:image/png;base64,AAAA"'),
        ("[data](https://example.org/a.zip)", 'href="https://example.org/a.zip"'),
        ("[top](#top)", 'href="#top"'),
        ('<a href="http://[">broken</a>', ">broken</a>"),
        ('<p style="text-align: center">x</p>', "text-align:center"),
    ],
)
def test_formatting_links_and_images_are_kept(text, expected):
    assert expected in render(text)


def test_html_is_not_read_as_markdown():
    assert render("    <p>*a*</p>", False).strip() == "<p>*a*</p>"


def test_a_folders_only_file_may_not_be_a_link_out_of_it(tmp_path):
    folder = tmp_path / "logo"
    (folder / "..data").mkdir(parents=True)
    for target, expected in ((folder / "..data/logo.png", folder / "logo.png"), (tmp_path / "outside", None)):
        target.touch()
        (folder / "logo.png").unlink(missing_ok=True)
        (folder / "logo.png").symlink_to(target)
        assert only_file(folder) == expected


def test_a_rate_limit_allows_a_burst_for_each_key_and_then_a_steady_rate(monkeypatch):
    clock = SimpleNamespace(now=1000, monotonic=lambda: clock.now)
    monkeypatch.setattr(rate_limit, "time", clock)
    limit = RateLimit("uploads", 3, 60)
    for pause, allowed in ((0, 3), (20, 1), (40, 2), (10_000, 3)):
        clock.now += pause
        for _ in range(allowed):
            limit.spend("red")
        with pytest.raises(Refused, match="Too many uploads") as refused:
            limit.spend("red")
        assert (refused.value.status, refused.value.headers) == (429, {"Retry-After": "20"})
        limit.spend("blue")
