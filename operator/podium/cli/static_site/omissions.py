"""Words what the archive lacks, and what may still change on the live site."""

from collections.abc import Iterator

from podium.cli.static_site.addresses import Kind
from podium.cli.static_site.crawl import Crawl
from podium.contract.objects import Json

_WITHHELD = {"Scores": "the scores", "Leaderboard": "the leaderboard", "PrivateScores": "the private scores"}
_UNFINISHED = {
    "Upcoming": "has not opened yet",
    "Open": "is still open",
    "Closed": "has closed but not settled",
}


def of_files(crawl: Crawl) -> Iterator[str]:
    for address, source in crawl.refused.items():
        if address.kind is not Kind.DOWNLOAD:
            yield f"Left out: {address.path}, which {source.path} links to. The site does not give it to visitors."
    for address in crawl.sanitised:
        yield f"Left out: any scripts and style sheets of {address.path}."
    for address, name in crawl.renamed.items():
        yield f"Renamed, so that no host runs it: {address.path} is {name}."


def of_phases(phases: list[Json]) -> Iterator[str]:
    """Takes the Phases as the site's API shows them to a visitor."""
    for phase in phases:
        name = phase["name"]
        for download in phase["downloads"]:
            if download["url"].startswith("/"):
                yield f'Left out: the download "{download["title"]}" of Phase {name}, which needs an account.'
        for withheld in phase["withheld"]:
            tasks = f" ({', '.join(withheld['tasks'])})" if withheld["tasks"] else ""
            yield f"Left out: {_WITHHELD[withheld['what']]} of Phase {name}{tasks}, which the site withholds."
    for phase in phases:
        if phase["acceptsSubmissions"] and (state := _UNFINISHED.get(phase["state"])):
            yield f"Warning: Phase {phase['name']} {state}, so the archive may not have its final results."
