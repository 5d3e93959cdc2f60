"""Writes the archive of a running site, and tells the user what it lacks."""

from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from podium.cli.static_site import omissions
from podium.cli.static_site.crawl import Crawl
from podium.cli.static_site.folder import filling
from podium.cli.static_site.visitor import find_pod, visiting
from podium.cli.status import status_of
from podium.cli.terminal import progress_bar, tell
from podium.contract.objects import Json
from podium.kube.api import Api


async def write_archive(api: Api, ns: str, competition: Json, folder: Path) -> None:
    pod = await find_pod(api, ns, competition)
    host = urlsplit(status_of(competition).get("site", {}).get("url", "")).netloc.lower() or None
    notice = f"An archive, as of {datetime.now(UTC):%d %b %Y, %H:%M} UTC."
    with filling(folder) as hidden, progress_bar("Copying the site") as advance:
        async with visiting(api, ns, pod) as visitor:
            crawl = Crawl(visitor, hidden, host, advance)
            pages = (await crawl.read_json("/api/v1/competition"))["pages"]
            phases = await crawl.read_json("/api/v1/phases")
            # Nothing may link to some of these, such as the overview, whose faults the front page hides.
            starts = [f"/pages/{page['name']}" for page in pages]
            starts += [f"/leaderboard/{phase['name']}" for phase in phases if phase["hasLeaderboard"]]
            await crawl.follow(["/", *starts])
        crawl.write_pages(notice)
        (hidden / ".nojekyll").touch()  # GitHub Pages then serves the files as they are
    for line in (*omissions.of_files(crawl), *omissions.of_phases(phases)):
        tell(line)
