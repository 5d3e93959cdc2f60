"""Checks that the manual agrees with the code, and that its links lead somewhere."""

import re
from pathlib import Path

import pytest
import yaml

from podium.api.common import API_VERSION, GROUP
from podium.api.crds import KINDS
from podium.contract.reasons import Reason

ROOT = Path(__file__).parents[3]
README, INDEX = ROOT / "README.md", ROOT / "docs/README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [README, *MANUAL, *sorted((ROOT / "examples").rglob("README.md"))]
AUDIENCES = {
    "organisers": "Organisers",
    "participants": "Participants",
    "admins": "Cluster admins",
    "reference": "Reference",
    "contributors": "Contributors",
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def row_names(text):
    """Returns the code spans in the first column of the tables."""
    return [name for cell in re.findall(r"^\|(.*?)\|", text, re.MULTILINE) for name in re.findall("`(.+?)`", cell)]


def value_names(values, prefix=""):
    """Yields the dotted names of the chart's values. A block of requests and limits counts as one value."""
    for key, value in values.items():
        if isinstance(value, dict) and value and not key.lower().endswith("resources"):
            yield from value_names(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if not re.match(r"\w+:", link)]


def manifests(page):
    for language, block in FENCED.findall(page.read_text("utf-8")):
        for document in yaml.safe_load_all(block) if language == "yaml" else ():
            if isinstance(document, dict) and document.get("apiVersion", "").startswith(GROUP):
                yield pytest.param(document, id=f"{page.name}-{document['metadata']['name']}")


MANIFESTS = [manifest for page in PAGES for manifest in manifests(page)]


def test_every_reason_has_one_row():
    assert sorted(row_names(prose(ROOT / "docs/reference/reasons.md"))) == sorted(Reason)


def test_every_chart_value_has_one_row():
    section = prose(ROOT / "docs/admins/installation.md").partition("## Chart values")[2].partition("\n## ")[0]
    values = yaml.safe_load((ROOT / "helm/podium/values.yaml").read_text("utf-8"))
    assert sorted(row_names(section)) == sorted(value_names(values))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_the_index():
    assert INDEX in {ROOT / link for link in links(README)}


def test_the_index_links_to_every_page():
    assert set(MANUAL) - {INDEX.parent / link for link in links(INDEX)} == {INDEX}


@pytest.mark.parametrize(("folder", "heading"), AUDIENCES.items())
def test_the_index_lists_each_page_under_its_audience(folder, heading):
    section = prose(INDEX).partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    names = [page.name for page in MANUAL if page.parent.name == folder]
    assert names
    assert [name for name in names if f"]({folder}/{name})" not in section] == []


def test_every_page_that_the_chart_or_the_source_names_exists():
    files = [*(ROOT / "helm").rglob("*.yaml"), *(ROOT / "operator/podium").rglob("*.py")]
    paths = {path for file in files for path in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_test_file_that_the_docs_name_exists():
    paths = {path for page in PAGES for path in re.findall(r"\btests/[\w/]+\.py", page.read_text("utf-8"))}
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_module_that_the_contributors_pages_name_exists():
    text = "".join(prose(ROOT / "docs" / page) for page in ("architecture.md", "contributors/tour.md"))
    paths = set(re.findall(r"`((?!tests/)\w+/[\w/]+\.py)`", text))
    assert paths
    assert [path for path in paths if not (ROOT / "operator/podium" / path).exists()] == []


def test_the_docs_show_every_kind():
    assert {manifest.values[0]["kind"] for manifest in MANIFESTS} == {kind.__name__ for kind in KINDS}


@pytest.mark.parametrize("manifest", MANIFESTS)
def test_manifests_are_valid(manifest):
    assert manifest["apiVersion"] == API_VERSION
    kind = {kind.__name__: kind for kind in KINDS}[manifest["kind"]]
    body = {key: value for key, value in manifest.items() if key not in ("apiVersion", "kind")}
    # Validation ignores a misspelt field, but the round trip loses it.
    assert kind.model_validate(body).model_dump(mode="json", by_alias=True, exclude_unset=True) == body
