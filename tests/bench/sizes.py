"""Times runs with large data or a large submission, and compares them with tiny ones."""

import io
import os
import tarfile
import tempfile
from pathlib import Path

from podium.contract.volume import Area
from podium.kube.transfer import open_volume
from tests.bench.common import TRIVIAL, bench_scenario, comparison, interleaved, seconds_until, submission
from tests.bench.runs import after_cleanup


def write_tar(path, files, size):
    data = os.urandom(size // files)
    with tarfile.open(path, "w") as archive:
        for number in range(files):
            entry = tarfile.TarInfo(f"part-{number // 1000}-{number % 1000}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))


async def sizes(api, rounds):
    async with bench_scenario(storage={"size": "20Gi"}) as scenario:
        sources = {}
        with tempfile.TemporaryDirectory() as scratch:
            async with open_volume(api, scenario.namespace, "contest") as volume:
                for name, area, files, size in (
                    ("small-data", Area.ORGANISER, 1, 1 << 10),
                    ("large-data", Area.ORGANISER, 20_000, 2 << 30),
                    ("small", Area.SUBMISSIONS, 1, 1 << 10),
                    ("large", Area.SUBMISSIONS, 8, 2 << 30),
                ):
                    write_tar(path := Path(scratch, "files.tar"), files, size)
                    sources[name] = {"upload": (await volume.upload(area, path, path.name)).sha256}
        for name in ("small-data", "large-data"):
            scenario.phase(name, inputData=sources[name], **TRIVIAL)
            scenario.readiness(name)
        os.sync()

        def run(phase, source):
            return after_cleanup(
                scenario, lambda: seconds_until(api, scenario, [submission(phase, source=sources[source])])
            )

        measures = run("small-data", "small"), run("large-data", "small"), run("small-data", "large")
        small, large_data, large_submission = await interleaved(rounds, *measures)
        return [
            comparison("A run on 2 GiB of data in 20,000 files, beside 1 KiB", "s", large_data, small, 1.25),
            comparison("A run of a 2 GiB submission, beside 1 KiB", "s", large_submission, small, 1.25),
        ]
