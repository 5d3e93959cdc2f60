"""Converts the keys of competition.yaml that concern the participants' site."""

import re
from pathlib import Path

from podium.bundles.files import Files
from podium.bundles.objects import slug
from podium.bundles.section import ConfigReader
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.pages.reading import text_of

_INLINE_BYTES = 20_000  # larger pages would make the manifests hard to read, and can outgrow an object
_DOWNLOADS = {"starting_kit": "Starting kit", "public_data": "Public data"}
_COLOURS = {"white": "lightgray", "yellow": "gold"}  # the site draws the colour as a stripe on a white card


def codalab_competition(top: ConfigReader, files: Files) -> Json:
    html = top.section("html")
    pages = [_page(html, key, key.replace("_", " ").capitalize(), files) for key in html.values]
    return _competition_fields(top, files, pages) | {
        "registration": "Approval" if top.flag("has_registration") else "Open",
        "admins": top.words("admin_names") or None,
    }


def codabench_competition(top: ConfigReader, files: Files) -> Json:
    pages = [_page(section, "file", section.text("title") or "Page", files) for section in top.sections("pages")]
    if terms := _page(top, "terms", "Terms", files):
        pages = [*(page for page in pages if page and page["name"] != "terms"), terms]
    if (first := next(filter(None, pages), None)) and first is not terms:
        first["name"] = "overview"  # Codabench opens on its first page
    return _competition_fields(top, files, pages) | {
        "registration": "Open" if top.flag("registration_auto_approve") else "Approval"
    }


def codalab_phase(top: ConfigReader, section: ConfigReader, files: Files) -> Json:
    colour = (section.text("color") or "").lower()
    links = []
    for dataset in section.sections("datasets"):
        url, title, description = dataset.text("url"), dataset.text("name"), dataset.text("description")
        if url and re.fullmatch(r"(https?|ftp)://\S{1,4000}", url):
            links.append({"title": (title or url)[:200], "url": url, "description": description and description[:2000]})
        else:
            dataset.warn("url", "This is not a web address, so the site has no link to the dataset.")
    blind = (section.text("leaderboard_management_mode") or "").lower() == "hide_results"
    return _phase_fields(
        top, section, "label", links + _downloads(section, files), {"scores": "Never"} if blind else {}
    ) | {"color": _COLOURS.get(colour, colour) if colour.isascii() and colour.isalpha() else None}


def codabench_phase(top: ConfigReader, section: ConfigReader, files: Files, input_data: list[tuple[str, Json]]) -> Json:
    hides_all, *hides_one = map(section.flag, ("hide_output", "hide_prediction_output", "hide_score_output"))
    withheld = ["logs", "outputs", "detailedResults"] if hides_all else ["outputs"] if any(hides_one) else []
    boards = [reader for reader in top.inner if re.fullmatch(r"leaderboards\.[^.]+", reader.path)]
    if boards and boards[0].flag("hidden"):
        withheld.append("leaderboard")
    downloads = _downloads(section, files)
    if top.flag("make_input_data_available"):
        downloads += [{"title": f"Input data: {label}"[:200], "source": source} for label, source in input_data]
    return _phase_fields(top, section, "name", downloads, dict.fromkeys(withheld, "Never"))


def _competition_fields(top: ConfigReader, files: Files, pages: list[Json | None]) -> Json:
    page_by_name: dict[str, Json] = {}
    for number, page in enumerate(filter(None, pages), 1):
        name = f"{page['name']}-{number}" if page["name"] in page_by_name else page["name"]
        files.page_files[name] = page.pop("file")
        page_by_name[name] = page | {"name": name}
    assets = files.lookup("assets")
    return {
        "description": (top.text("description") or "")[:20000] or None,
        "logo": _source(top, "image", files),
        "pages": list(page_by_name.values()) or None,
        "assets": files.source(assets) if assets and assets.is_dir() and any(assets.iterdir()) else None,
        "visibility": None if top.flag("published", True) else "Draft",
        "site": _site(top, files),
    }


def _site(top: ConfigReader, files: Files) -> Json | None:
    if not files.with_site:
        return None
    return {"anonymous": True} if top.flag("anonymous_leaderboard") else {}


def _phase_fields(
    top: ConfigReader, section: ConfigReader, title_key: str, downloads: list[Json], feedback: Json
) -> Json:
    if not top.flag("enable_detailed_results"):
        feedback["detailedResults"] = "Never"
    return {
        "title": (section.text(title_key) or "")[:200] or None,
        "description": (section.text("description") or "")[:20000] or None,
        "downloads": downloads[:50] or None,
        "feedback": feedback or None,
    }


def _downloads(section: ConfigReader, files: Files) -> list[Json]:
    sources = {title: _source(section, key, files) for key, title in _DOWNLOADS.items()}
    return [{"title": title, "source": source} for title, source in sources.items() if source]


def _find(section: ConfigReader, key: str, files: Files) -> Path | None:
    """Returns the file that `key` names. A missing one is only a warning, because scoring does not need the site."""
    value = section.text(key)
    if value and not (path := files.lookup(value)):
        section.warn(key, f"The bundle has no {value}, so the site goes without it.")
    return path if value else None


def _source(section: ConfigReader, key: str, files: Files) -> Json | None:
    try:
        return files.source(path) if (path := _find(section, key, files)) else None
    except Failure as failure:
        section.warn(key, f"The site goes without it. {failure.message}")
        return None


def _page(section: ConfigReader, key: str, title: str, files: Files) -> Json | None:
    if not (path := _find(section, key, files)) or not path.is_file():
        return None
    is_html = path.suffix.lower() in (".html", ".htm")
    page = {
        "name": slug(title, 50) or "page",
        "title": title[:200],
        "format": "HTML" if is_html else None,
        "file": path,
    }
    if path.stat().st_size > _INLINE_BYTES:
        return page | {"source": files.source(path)}
    text = text_of(path)
    if "\N{REPLACEMENT CHARACTER}" in text:
        section.warn(key, f"{path.name} is not all UTF-8, so some of its characters are lost. Save it as UTF-8.")
    return page | {"content": text}
