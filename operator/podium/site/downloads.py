"""Describes the downloads that a Phase offers."""

from podium.api.phase import Phase
from podium.site.context import RequestContext
from podium.site.schemas.pages import DownloadView


def download_views(context: RequestContext, phase: Phase) -> list[DownloadView]:
    return [
        DownloadView(
            title=download.title,
            description=download.description,
            url=download.url or f"/downloads/{phase.name}/{number}",
        )
        for number, download in enumerate(phase.spec.downloads)
    ]
