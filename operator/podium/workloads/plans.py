"""Builds the referee's plan for one run."""

from dataclasses import replace
from pathlib import PurePosixPath

from podium.api.common import stamp
from podium.api.programs import Metric, Program
from podium.api.revision import Revision, RunSpec
from podium.api.sources import Source
from podium.api.submission import State, Submission
from podium.contract import plan
from podium.contract.objects import Json
from podium.contract.plan import Plan, PlannedImage, SourceKind, SubmissionInfo
from podium.contract.views import Slot


def plan_for(submission: Submission, revision: Revision, phase: str) -> Plan:
    spec, status = revision.pod_spec(submission.status, phase), submission.status
    info = SubmissionInfo(
        name=submission.name,
        participant=submission.spec.participant,
        submitted_at=stamp(submission.submitted),
        filename=status.source.filename if status.source else None,
        lift_top_folder=spec.top_folder == "Lift",
        number=status.number or 1,
        migrated=submission.spec.migrated_from is not None,
        auto_top_folder=spec.top_folder == "Auto",
        second_try=any(run.first_failure for run in status.runs if run.phase == phase),
    )
    if revision.children and phase == revision.phase:
        children = {
            revision.run(run.phase).folder or run.phase: PurePosixPath(run.results).name
            for run in status.runs
            if run.phase != phase and run.state is State.SUCCEEDED and run.results
        }
        return _plan(spec, info, children)
    run_plan, run = _with_submission(_plan(spec, info), spec, submission, revision), status.run(phase)
    if run and (earlier := run.prediction_pod):
        return replace(
            run_plan,
            reuse=PurePosixPath(earlier.results).name if earlier.has_predictions else None,
            excused=[earlier.reason, earlier.message or ""] if earlier.reason else None,
        )
    if not (reused := run and run.predictions):
        return run_plan
    # The operator cannot see inside these sources, so the referee checks that they have not changed.
    mutable = revision.whole_spec(status, phase).mutable_prediction_sources()
    return replace(
        run_plan,
        sources=run_plan.sources | {slot: source_kind(source) for slot, source in mutable.items()},
        reuse=PurePosixPath(reused.results).name,
        reuse_digests={slot: (reused.digests or {}).get(slot, "unknown") for slot in mutable},
    )


def standby_plan(revision: Revision, spec: RunSpec) -> Plan:
    """Returns the plan of a pod that has no Submission yet. It has all that the pod's mounts depend on."""
    is_parent = bool(revision.children) and spec.phase == revision.phase
    return _plan(spec, SubmissionInfo("", "", ""), {} if is_parent else None)


def submission_kind(submission: Submission) -> SourceKind:
    return "upload" if submission.status.source else "projected"


def size_limit(submission: Submission, revision: Revision) -> int | None:
    """Returns the submitted file's limit in bytes. A test, a migrated or a rescored Submission has none."""
    exempt = submission.spec.test or submission.spec.migrated_from or submission.status.previous
    return None if exempt else revision.max_submission_bytes


def unpacked_limit(submission: Submission, revision: Revision) -> int | None:
    """Returns how much the submitted archive may unpack to. A test or a migrated Submission has no limit."""
    return None if submission.spec.test or submission.spec.migrated_from else revision.unpacked_limit


def _with_submission(run_plan: Plan, spec: RunSpec, submission: Submission, revision: Revision) -> Plan:
    """Adds the submitted image, or else the submitted files and the packages that they asked for."""
    status = submission.status
    if image := status.image:
        return replace(run_plan, image=PlannedImage(image.command, image.user or "", image.env or []))
    has_requirements = bool(status.packages and spec.submission_requirements)
    sources = run_plan.sources | {Slot.SUBMISSION: submission_kind(submission)}
    if has_requirements and run_plan.runs_submitted_code:
        sources[Slot.SUBMITTED_PACKAGES] = "staged"
    return replace(
        run_plan,
        sources=sources,
        max_submission_bytes=size_limit(submission, revision),
        max_unpacked_bytes=None if status.previous else unpacked_limit(submission, revision),
        has_requirements=has_requirements,
    )


def _plan(spec: RunSpec, info: SubmissionInfo, children: dict[str, str] | None = None) -> Plan:
    packages: dict[Slot, SourceKind] = dict.fromkeys(spec.installations(), "staged")
    evaluator = spec.scoring.evaluator if spec.scoring else None
    return Plan(
        phase=spec.phase,
        phase_number=1 if spec.order is None else spec.order,
        layout_name=spec.layout,
        mode=spec.mode,
        accepts=spec.accepted,
        programs={
            role: plan.PlannedProgram(
                program.command if isinstance(program, Program) else None, program.time_limit_seconds
            )
            for role, program in spec.containers().items()
        },
        sources={slot: source_kind(source) for slot, source in spec.sources().items()} | packages,
        entrant=info,
        scratch_bytes=spec.pod.scratch_bytes,
        start_timeout=spec.pod.start_timeout,
        on_ingestion_failure=spec.on_ingestion_failure,
        columns=spec.columns,
        required=spec.columns if spec.required and spec.on_missing_score == "RankLast" else spec.required,
        cases=spec.cases,
        children=children,
        evaluator=evaluator.json_dict() if evaluator else None,
        metric=_metric_settings(spec.scoring.metric) if spec.scoring and spec.scoring.metric else None,
    )


def _metric_settings(metric: Metric) -> Json:
    keys = {"key": metric.key, "privateKey": metric.private_key}
    return {"metric": metric.json_dict(), **keys, "ascending": metric.ascending}


def source_kind(source: Source) -> SourceKind:
    return "staged" if source.needs_staging else "claim" if source.claim else "projected"
