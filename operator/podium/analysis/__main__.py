"""Runs as a Phase's analysis Job: `python -m podium.analysis PHASE JOB`. It answers the Phase's AnalysisRequest."""

import asyncio
import sys
from pathlib import Path

from podium.analysis.board import analyse, too_large
from podium.api.analysis import MAX_RESULT_BYTES, AnalysisRequest, AnalysisRequestStatus, pack, unpack_requests
from podium.contract import volume
from podium.kube.api import connect
from podium.kube.resources import ANALYSIS_REQUESTS


def answer(root: Path, boards: str) -> str:
    requests = unpack_requests(boards)
    if len(results := pack([analyse(root, request) for request in requests])) <= MAX_RESULT_BYTES:
        return results
    return pack([too_large(request, "Use fewer columns with overCases.") for request in requests])


async def main(phase: str, job: str) -> None:
    async with connect() as api:
        raw = await api.get(ANALYSIS_REQUESTS, api.default_namespace, phase)
        if not raw or (request := AnalysisRequest.model_validate(raw)).spec.job != job:
            sys.exit("Its AnalysisRequest was deleted or replaced.")
        results = await asyncio.to_thread(answer, Path(volume.MOUNT), request.spec.boards)
        patch = {
            "metadata": {"resourceVersion": request.metadata.resource_version},
            "status": AnalysisRequestStatus(job=job, results=results).json_dict(),
        }
        await api.patch(ANALYSIS_REQUESTS, api.default_namespace, phase, patch, "status")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
