"""The referee's plan for one run of a Submission."""

from pathlib import PurePosixPath

from podium.api.common import stamp
from podium.api.programs import Program
from podium.api.revision import Revision
from podium.api.sources import Source
from podium.api.submission import State, Submission
from podium.contract import plan
from podium.contract.plan import Entrant, Plan, SourceKind
from podium.contract.views import Slot


def plan_for(submission: Submission, revision: Revision, phase: str) -> Plan:
    spec, status = revision.run(phase), submission.status
    sources = {slot: _kind(source) for slot, source in spec.sources().items()}
    children = None
    if revision.children and phase == revision.phase:
        children = {
            revision.run(run.phase).folder or run.phase: PurePosixPath(run.results).name
            for run in status.runs
            if run.phase != phase and run.state is State.SUCCEEDED and run.results
        }
    else:
        sources[Slot.SUBMISSION] = "upload" if status.source else "projected"
    return Plan(
        phase=phase,
        layout_name=spec.layout,
        mode=spec.mode,
        accepts=spec.accepted,
        programs={
            role: plan.Program(found.command if isinstance(found, Program) else None, found.time_limit_seconds)
            for role, found in spec.containers().items()
        },
        sources=sources,
        entrant=Entrant(
            name=submission.name,
            participant=submission.spec.participant,
            submitted_at=stamp(submission.submitted),
            filename=status.source.filename if status.source else None,
            lift_top_folder=spec.top_folder == "Lift",
        ),
        scratch_bytes=spec.pod.scratch_bytes,
        start_timeout=spec.pod.start_timeout,
        score_after_failure=spec.on_ingestion_failure == "Score",
        columns=spec.columns,
        required=spec.required,
        children=children,
    )


def _kind(source: Source) -> SourceKind:
    return "staged" if source.needs_staging else "claim" if source.claim else "projected"
