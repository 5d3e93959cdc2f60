"""Reads what a report needs from the cluster."""

from pathlib import Path

from podium.cli.phases import require_phase
from podium.cli.report.records import Records
from podium.cli.terminal import progress_bar
from podium.kube.api import Api
from podium.kube.resources import PARTICIPANTS, SUBMISSIONS
from podium.kube.transfer import open_volume


async def read_records(api: Api, ns: str, phase: str) -> Records:
    found = await require_phase(api, ns, phase)
    records = Records(found.phase, found.competition, found.phases)
    async for page in api.list_pages(SUBMISSIONS, ns):
        records.add_submissions(page["items"])
    selector = f"spec.competition={found.competition.name}"
    records.add_participants([raw async for raw in api.list(PARTICIPANTS, ns, fields=selector)])
    return records


async def copy_cases(api: Api, ns: str, competition: str, runs: list[str], dest: Path) -> None:
    """Copies the cases files of these runs' folders into `dest`, laid out like the volume."""
    if runs:
        async with open_volume(api, ns, competition) as volume:
            with progress_bar("Copying the cases") as advance:
                await volume.download_cases(runs, dest, advance)
