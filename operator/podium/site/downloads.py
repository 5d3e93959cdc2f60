"""Describes the downloads that a Phase offers."""

from podium.api.phase import Phase
from podium.api.public import as_download
from podium.api.site import Download
from podium.api.sources import Source
from podium.site import mounts
from podium.site.context import RequestContext
from podium.site.refusals import Refused
from podium.site.schemas.pages import DownloadView


def is_withheld(context: RequestContext, download: Download) -> bool:
    """Tells whether the download holds reference data, or is a link to it."""
    return mounts.holds_answers(context, download.source or Source.model_construct(url=download.url))


def _sees_addresses(context: RequestContext) -> bool:
    """Tells whether the visitor may know other sites' addresses. Open registration would keep them from nobody."""
    if context.competition.spec.registration == "Open":
        return True
    try:
        context.principal.in_good_standing()
    except Refused:
        return False
    return True


def _view(context: RequestContext, download: Download, own_address: str) -> DownloadView:
    title, description, url = download.title, download.description, download.url
    if url and not _sees_addresses(context):
        # The CodaLab importer titles a dataset that has no name with its address, cut to length.
        title = "Download" if title == url[:200] else title.replace(url, own_address)
        description, url = description and description.replace(url, own_address), None
    absence = mounts.absence(context, as_download(download.source), "download") if download.source else None
    return DownloadView(
        title=title, description=description, url=url or own_address, problem=absence.message if absence else None
    )


def download_views(context: RequestContext, phase: Phase) -> list[DownloadView]:
    return [
        _view(context, download, f"/downloads/{phase.name}/{number}")
        for number, download in enumerate(phase.spec.downloads)
        if not is_withheld(context, download)
    ]
