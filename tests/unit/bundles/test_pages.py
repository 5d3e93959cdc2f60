"""Tests what an import does with the figures and links of pages, and what it says of them."""

import shutil

import pytest
import yaml

from podium.api.sources import Source
from podium.bundles.load import Options, load
from podium.bundles.offline_sources import lay_out
from tests.unit.builders import PARTS
from tests.unit.bundles.samples import CODABENCH, CODALAB, specs, warnings

CODALAB_PAGES = CODALAB + "html: {overview: pages/intro.html, get_data: pages/data.html}\n"
CODABENCH_PAGES = (
    CODABENCH + "pages: [{title: Intro, file: pages/intro.html}, {title: Get data, file: pages/data.html}]"
)
SCORING = {"source": {"local": "scorer"}}


def native(phase=None, **spec):
    pages = [
        {"name": name, "format": "HTML", "source": {"local": f"pages/{file}.html"}}
        for name, file in (("overview", "intro"), ("get-data", "data"))
    ]
    phase = {"competition": "tiny", "scoring": SCORING, "referenceData": {"local": "truth"}} | (phase or {})
    return yaml.safe_dump_all(
        {"apiVersion": "podium.dev/v1alpha1", "kind": kind, "metadata": {"name": "tiny"}, "spec": body}
        for kind, body in (("Competition", {"site": {}, "pages": pages} | spec), ("Phase", phase))
    )


def bundle(config, intro, **more):
    name = "contest.yaml" if "apiVersion" in config else "competition.yaml"
    return {name: config, **PARTS, "pages/intro.html": intro, "pages/data.html": "Data", **more}


@pytest.fixture
def published(tmp_path):
    """Returns a function that gives an import's front page, and its assets' contents by path."""

    def files_of(imported, source):
        found = lay_out(imported, Source.model_validate(source), "data", tmp_path)
        return {path.relative_to(found).as_posix(): path.read_text() for path in found.rglob("*") if path.is_file()}

    def read(imported):
        (spec,) = specs(imported, "Competition").values()
        page = spec["pages"][0]
        (text,) = [page["content"]] if "content" in page else files_of(imported, page["source"]).values()
        return text, files_of(imported, spec["assets"]) if "assets" in spec else {}

    return read


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("padding", ["", " " * 30_000], ids=["small", "large"])
@pytest.mark.parametrize("config", [CODALAB_PAGES, CODABENCH_PAGES, native()], ids=["CodaLab", "Codabench", "Podium"])
def test_a_page_gets_its_figures_and_links_and_nothing_else_is_published(
    import_bundle, published, config, padding, zipped
):
    intro = '<img src="Figure%201.png"><img src=../top.png><a href="data.html#size">x</a><img src="logo.png">'
    more = {"pages/figure 1.png": "one", "top.png": "top", "pages/notes.txt": "private", "assets/logo.png": "logo"}
    config = native(assets={"local": "assets"}) if "apiVersion" in config else config
    imported = import_bundle(bundle(config, intro + padding, **more), zipped=zipped)
    text, assets = published(imported)
    assert text.strip() == (
        '<img src="/assets/linked/pages/figure%201.png"><img src=/assets/linked/top.png>'
        '<a href="/pages/get-data#size">x</a><img src="logo.png">'
    )
    assert assets == {"linked/pages/figure 1.png": "one", "linked/top.png": "top", "logo.png": "logo"}
    assert "page overview" not in warnings(imported)


def test_markdown_and_descriptions_get_their_figures_too(import_bundle, published):
    text = "![a](a.png 'A') ![b][b] `a.png`\n\n[b]: <b c.png>"
    config = native({"description": "![](a.png)"}, pages=[{"name": "overview", "content": text}])
    imported = import_bundle(bundle(config, "", **{"a.png": "a", "b c.png": "b"}))
    assert published(imported) == (
        "![a](/assets/linked/a.png 'A') ![b][b] `a.png`\n\n[b]: </assets/linked/b%20c.png>",
        {"linked/a.png": "a", "linked/b c.png": "b"},
    )
    assert specs(imported)["tiny"]["description"] == "![](/assets/linked/a.png)"


def test_a_linked_html_file_brings_its_own_figures(import_bundle, published):
    more = {"pages/more.html": '<img src="a.png"><a href="more.html"></a>', "pages/a.png": "a"}
    imported = import_bundle(bundle(native(registration="Approval"), '<a href="more.html">x</a>', **more))
    assert published(imported)[1] == {
        "linked/pages/more.html": '<img src="/assets/linked/pages/a.png"><a href="/assets/linked/pages/more.html"></a>',
        "linked/pages/a.png": "a",
    }
    assert "more.html is published for anyone to read" in warnings(imported)


def test_a_link_to_a_download_leads_through_the_sites_own_gate(import_bundle, published):
    config = native({"downloads": [{"title": "Kit", "source": {"local": "kit"}}]})
    imported = import_bundle(bundle(config, '<a href="../kit.zip">x</a>', **{"kit/run.py": "run"}))
    assert published(imported) == ('<a href="/downloads/tiny/0">x</a>', {})


@pytest.mark.parametrize(
    "config", [CODALAB_PAGES, native({"inputData": {"local": "inputs"}})], ids=["CodaLab", "Podium"]
)
@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("../truth/answers.txt", "is not published, because it is reference data"),
        ("../truth/mask.png", "is not published, because it is reference data"),
        ("copy.txt", "is not published, because it is reference data, or holds a copy"),
        ("../scorer/score.py", "is not published, because it is part of a program"),
        (
            "../inputs/test.png",
            "is not published, because it is part of a program, a solution, a download or the input",
        ),
        ("../.env", "is not published, because it is one of the bundle's settings"),
        ("../../outside.png", "which is no page, asset or file of the bundle"),
        ("spare", "which is no page, asset or file of the bundle"),
        ("spare.zip", "is not published, because it could not be compared with the reference data"),
        ("missing.png", "which is no page, asset or file of the bundle"),
        ("../truth", "which is no page, asset or file of the bundle"),
    ],
)
def test_what_may_not_be_published_is_named(import_bundle, published, tmp_path, config, address, said):
    (tmp_path / "outside.png").write_text("outside")
    more = {"truth/mask.png": "mask", "pages/copy.txt": "1", ".env": "secret", "inputs/test.png": "test"}
    more["pages/spare.zip"] = "no archive"
    imported = import_bundle(bundle(config, f'<a href="{address}">x</a>', **more))
    assert published(imported)[1] == {}
    assert address in warnings(imported)
    assert said in warnings(imported)


def test_links_archives_and_manifests_do_not_get_the_answers_published(import_bundle, published, tmp_path):
    intro = '<a href="all.zip">x</a><img src="link.png"><img src="out.png"><a href="../contest.yaml">x</a>'
    import_bundle(bundle(native(), intro))
    root = tmp_path / "bundle"
    (tmp_path / "outside.png").write_text("outside")
    shutil.make_archive(root / "pages/all", "zip", root, "truth")
    (root / "pages/link.png").symlink_to(root / "truth/answers.txt")
    (root / "pages/out.png").symlink_to(tmp_path / "outside.png")
    imported = load(root, Options(), tmp_path / "scratch")
    assert published(imported) == (intro, {})
    assert all(name in warnings(imported) for name in ("all.zip", "link.png", "out.png", "contest.yaml is not"))


def test_assets_that_hold_the_answers_are_not_repacked_past_the_operator(import_bundle):
    config = CODALAB_PAGES.replace("reference_data: truth.zip", "reference_data: assets")
    imported = import_bundle(bundle(config, '<img src="a.png">', **{"pages/a.png": "a", "assets/key.txt": "key"}))
    assert specs(imported, "Competition")["tiny"]["assets"] == specs(imported)["tiny-dev"]["referenceData"]
    assert "a.png is not published" in warnings(imported)


def test_a_hosted_bundle_leads_its_links_and_names_its_figures(import_bundle):
    intro = '<img src="a.png"><img src="b.png"><a href="data.html">x</a>'
    files = bundle(CODALAB_PAGES, intro, **{"pages/a.png": "a", "assets/b.png": "b"})
    imported = import_bundle(files, zipped=True, from_url="https://example.org/bundle.zip")
    assert 'href="/pages/get-data"' in specs(imported, "Competition")["tiny"]["pages"][0]["content"]
    assert "a.png is not published, because a hosted bundle publishes only its assets/ folder" in warnings(imported)
    assert ("b.png" in warnings(imported), imported.uploads) == (False, {})


def test_the_same_bundle_gives_the_same_uploads(import_bundle):
    files = bundle(native(), '<img src="a.png">', **{"pages/a.png": "a"})
    assert import_bundle(files).objects == import_bundle(files).objects


def test_what_the_site_leaves_out_is_named(import_bundle):
    intro = r"""<script>x</script><iframe src="https://example.org/video"></iframe>
    <p onclick="x" class="c" style="color: red; position: fixed">$\nonsense x$</p>"""
    said = warnings(import_bundle(bundle(CODALAB_PAGES, intro)))
    assert (
        "Competition/tiny page overview: The site leaves out: <script>, <iframe> (a link takes its place), "
        "the attribute onclick, the style position."
    ) in said
    assert r'The formula $\nonsense x$ is shown as its source. Unknown command "\nonsense".' in said
