"""Reads a bundle's pages, terms and descriptions as the site will, and reports what it cannot show."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from podium.api.phase import Phase
from podium.api.site import Page
from podium.api.sources import Source
from podium.bundles import answers
from podium.bundles.files import Files, visible
from podium.bundles.objects import phases_in
from podium.bundles.offline_sources import lay_out
from podium.bundles.page_files import Gate, location
from podium.bundles.page_links import Links, Warn
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.pages.reading import MAX_PAGE_BYTES, read, text_of
from podium.store.archive import is_archive
from podium.store.disk import temporary_folder
from podium.store.limits import readable_size


@dataclass(frozen=True)
class _Text:
    """Locates a page, the terms or a description in its manifest."""

    manifest: Json
    label: str
    holder: Json  # the map that has the text or its source
    field: str
    markdown: bool = True
    file: Path | None = None  # where the author wrote it, if that is not the manifest


def settle(files: Files, file_of: Callable[[Json], str], manifests: set[Path]) -> None:
    """Goes through each Competition's texts. Call it after the checks for answers, since it may repack the assets."""
    imported = files.imported
    all_phases = phases_in(imported.objects)
    gate = Gate(files, all_phases, manifests)
    for competition in imported.of_kind("Competition"):
        phases = [phase for phase in all_phases if phase.spec.competition == competition["metadata"]["name"]]
        texts = list(_texts(files, competition))
        links = Links(files, competition, phases, gate, {text.file: text.holder["name"] for text in texts if text.file})
        for text in texts:
            key = f"{text.manifest['kind']}/{text.manifest['metadata']['name']} {text.label}"
            warn = partial(imported.warn, file_of(text.manifest), key)
            try:
                if (written := _written(files, text, phases, warn)) is not None:
                    _settle(files, text, written, links, warn)
            except Failure as failure:
                warn(f"It could not be checked. {failure.message}")
        links.pack_assets()


def _texts(files: Files, competition: Json) -> Iterator[_Text]:
    for page in competition["spec"].get("pages") or []:
        model = Page.model_validate(page)
        file = files.page_files.get(model.name) or location(files, model.source)
        if file and file.is_dir():
            file = next(iter(visible(file)), None)
        if file and (not file.is_file() or is_archive(file, file.name)):
            file = None
        field = "source" if model.source else "content"
        yield _Text(competition, f"page {model.name}", page, field, model.format == "Markdown", file)
    name = competition["metadata"]["name"]
    phases = [phase for phase in files.imported.of_kind("Phase") if phase["spec"]["competition"] == name]
    fields = [(competition, "terms"), *((owner, "description") for owner in (competition, *phases))]
    yield from (_Text(owner, field, owner["spec"], field) for owner, field in fields if owner["spec"].get(field))


def _written(files: Files, text: _Text, phases: list[Phase], warn: Warn) -> str | None:
    """Returns the text, or None if it is not on this machine or would not be served."""
    if text.field != "source":
        return str(text.holder.get(text.field) or "")
    if answers.holds_answers(files.imported, text.holder["source"], phases):
        warn("It holds reference data. Give it a source of its own.")
        return None
    source = Source.model_validate(text.holder["source"])
    if not (found := lay_out(files.imported, source, "data", files.scratch) or text.file):
        return None
    inside = list(found.iterdir()) if found.is_dir() else [found]
    if len(inside) != 1 or not inside[0].is_file():
        warn("Its source is not one file, so the site cannot show it. Name the file with `path`.")
        return None
    if inside[0].stat().st_size > MAX_PAGE_BYTES:
        warn(f"The site shows only its first {readable_size(MAX_PAGE_BYTES)}. Split it, or link to its figures.")
    if "\N{REPLACEMENT CHARACTER}" in (written := text_of(inside[0])):
        warn(f"{inside[0].name} is not all UTF-8, so some of its characters are lost. Save it as UTF-8.")
    return written


def _settle(files: Files, text: _Text, written: str, links: Links, warn: Warn) -> None:
    reading = read(written, text.markdown)
    for fault in reading.faults:
        warn(fault)
    if reading.dropped:
        warn(f"The site leaves out: {', '.join(reading.dropped)}.")
    if text.markdown and text.file and text.file.suffix.lower() in (".html", ".htm"):
        warn(f"{text.file.name} is read as Markdown, which takes indented lines for code. Add `format: HTML`.")
    led = links.led(written, reading.addresses, text.file.parent if text.file else files.root, warn)
    if led == written:
        return
    if text.field != "source":
        text.holder[text.field] = led
    elif files.url:
        warn("It is too large to have its links changed in a hosted bundle. Import it without --from-url.")
    else:
        copy = temporary_folder(files.scratch) / (text.file.name if text.file else "page.txt")
        copy.write_text(led, "utf-8", newline="")
        text.holder["source"] = files.source(copy)
