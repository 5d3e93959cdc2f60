"""Tests organisers' pages as the site serves them and Chromium shows them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from cachetools import LRUCache

from podium.api.public import public_key
from podium.api.sources import Source
from podium.site import content
from tests.unit.site.serving import Browser

FIGURE = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40"><path d="M0 0L90 40" stroke="black"/></svg>'
# The contrast of an element's text with the nearest background, as WCAG defines it.
CONTRAST = """element => {
  const luminance = colour => {
    const canvas = document.createElement("canvas").getContext("2d");
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => ((v / 255 + .055) / 1.055) ** 2.4);
    return .2126 * r + .7152 * g + .0722 * b + .05;
  };
  let behind = element;
  while (getComputedStyle(behind).backgroundColor == "rgba(0, 0, 0, 0)") behind = behind.parentElement;
  const ratio = luminance(getComputedStyle(element).color) / luminance(getComputedStyle(behind).backgroundColor);
  return Math.max(ratio, 1 / ratio);
}"""


def mounted(site, files):
    """Mounts inline files as the site's pod would have them, and returns their source."""
    folder = site.state.public / public_key(Source(files=files))
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    return {"files": files}


def test_formulas_are_typeset_without_scripts_or_other_hosts_and_wide_ones_scroll(site, open_page):
    wide = " + ".join(f"x_{{{n}}}" for n in range(40))
    text = f"$\\frac{{a}}{{b}}$ costs $5 and $10.\n\n$${wide}$$"
    site.competition(description=r"Minimise \(e^2\).", terms="$t$", pages=[{"name": "overview", "content": text}])
    page, requested = open_page(java_script_enabled=False, viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/")
    above, below = (page.locator("mfrac > mi").nth(n).bounding_box() for n in (0, 1))
    assert above["y"] + above["height"] <= below["y"]
    assert "costs $5 and $10." in page.inner_text("article")
    assert page.locator(".lead msup").count() == 1
    block = page.locator("math[display=block]")
    assert block.evaluate("math => (math.scrollLeft = 100, math.scrollLeft)") == 100
    assert block.evaluate("math => (math.scrollLeft = 0, math.querySelector('mi').getBoundingClientRect().left)") > 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert all(url.startswith(site.url) for url in requested)
    assert "<math>" in Browser(site.url).get("/api/v1/pages/terms").json()["html"]


def test_a_bar_is_drawn_and_a_numbered_equation_that_fits_does_not_scroll(site, open_page):
    site.competition(pages=[{"name": "overview", "content": r"\begin{equation} \overline{AB} \end{equation}"}])
    page = open_page()
    page.goto("/")
    assert page.locator("mover").evaluate("bar => getComputedStyle(bar).borderTopWidth") == "1px"
    assert page.locator("math").evaluate("math => math.scrollWidth - math.clientWidth") == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_and_transparent_figures_are_legible(site, open_page, scheme):
    colours = ["black", "white", "red", "yellow", "navy", "lime", "#888"]
    styles = [f"color: {ink}; background: {paper}" for ink in ["inherit", *colours] for paper in ["none", *colours]]
    text = "".join(f'<span style="{style}">text</span> ' for style in styles) + '<img src="figure.svg">'
    site.competition(assets=mounted(site, {"figure.svg": FIGURE}), pages=[{"name": "overview", "content": text}])
    page = open_page(color_scheme=scheme)
    page.goto("/")
    spans = page.locator("article span")
    contrasts = dict(zip(styles, spans.evaluate_all(f"spans => spans.map({CONTRAST})"), strict=True))
    assert {style: contrast for style, contrast in contrasts.items() if contrast < 4.5} == {}
    assert len(set(spans.evaluate_all("spans => spans.map(span => getComputedStyle(span).color)"))) >= len(colours)
    width, background = page.locator("article img").evaluate(
        "i => [i.naturalWidth, getComputedStyle(i).backgroundColor]"
    )
    assert (width, background == "rgb(255, 255, 255)") == (90, scheme == "dark")


def test_a_link_to_a_pages_file_or_name_leads_to_that_page(site, open_page):
    pages = [
        {"name": "overview", "content": "[one](data.html#size) [two](docs/the_rules.md) [three](missing.html)"},
        {"name": "dataset", "source": mounted(site, {"data.html": "Rows"})},
        {"name": "the-rules", "content": "Be fair"},
    ]
    site.competition(pages=pages)
    page = open_page()
    for link, address, text in (("one", "dataset#size", "Rows"), ("two", "the-rules", "Be fair")):
        page.goto("/")
        page.get_by_role("link", name=link, exact=True).click()
        page.wait_for_url(f"**/pages/{address}")
        assert page.inner_text("article").strip() == text
    assert Browser(site.url).get("/assets/missing.html").status_code == 404


def test_the_front_page_opens_while_its_overview_is_being_prepared(site):
    site.competition(pages=[{"name": "overview", "source": {"url": "https://example.org/overview.md"}}])
    response = Browser(site.url).get("/")
    assert (response.status_code, "This page is still being prepared" in response.text) == (200, True)


def test_a_page_is_rendered_once_while_the_site_goes_on_answering(site, monkeypatch):
    started, finish, texts, read = threading.Event(), threading.Event(), [], content.read

    def held(text, markdown):
        texts.append(text)
        started.set()
        assert finish.wait(60)
        return read(text, markdown)

    monkeypatch.setattr(content, "read", held)
    site.competition(pages=[{"name": "long", "source": (source := mounted(site, {"long.md": "First"}))}])
    with ThreadPoolExecutor(3) as pool:
        responses = [pool.submit(Browser(site.url).get, "/pages/long") for _ in range(3)]
        assert started.wait(60)
        assert Browser(site.url).get("/healthz").ok
        finish.set()
    assert all("<p>First</p>" in response.result().text for response in responses)
    (site.state.public / public_key(Source(**source)) / "long.md").write_text("Edited")
    assert "<p>Edited</p>" in Browser(site.url).get("/pages/long").text
    assert texts == ["First", "Edited"]


def test_the_cache_of_pages_is_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(content, "_RENDERED", cache := LRUCache(50_000, content._RENDERED.getsizeof))
    for length in (*range(10_000, 10_020), 60_000):
        assert content.render("x" * length, False) == "x" * length
    assert 0 < sum(map(len, cache.values())) <= 50_000
