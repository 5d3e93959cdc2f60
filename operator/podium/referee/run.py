"""Referees one run: it prepares the folders, runs the prediction step and scoring, and reports."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace

from podium.contract import volume
from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.report import PREDICTED, Report, size_limit
from podium.contract.views import Folder, Role
from podium.referee import cases, invalid_file, metric, scores, unused_files
from podium.referee.disclosure import Disclosure
from podium.referee.disk_limit import CHECK_SECONDS, DiskLimit
from podium.referee.environment import RunEnvironment
from podium.referee.errors import as_failure
from podium.referee.folders import RunFolders
from podium.referee.prediction import PredictionStep
from podium.referee.results import RunResults, discard_results, media_in, saved_bytes, write_report
from podium.referee.run_programs import OutOfMemory, RunPrograms, failure_of
from podium.referee.waiting import PeriodicTask
from podium.store import space

_NOT_SAVED = "Its output was not saved, because the Competition's volume is full."
_NOT_ITS_USER = (
    "An image runs as neither root nor its USER: let all users read its files, and write to /output and /tmp."
)


def termination_message(plan: Plan, environment: RunEnvironment) -> str:
    """Referees the run, and returns as much of its report as the kubelet would pass on."""
    return referee(plan, environment).packed(size_limit(len(plan.programs) + 1), plan.columns).dumps()


def referee(plan: Plan, environment: RunEnvironment) -> Report:
    """Referees the run and returns its report. A run that scored still fails if its results cannot be saved."""
    with closing(RunFolders(plan, environment)) as folders:
        run = _Run(plan, environment, folders)
        report = _report_of(run.execute)
        after_saving = _report_of(lambda: run.finish(report))
        if report.succeeded or report.predicted:
            report = after_saving
        if Reason.VOLUME_FULL in (report.reason, after_saving.reason):
            report = run.without_results(report)
        return run.with_details(report)


def _report_of(stage: Callable[[], Report]) -> Report:
    try:
        return stage()
    except Exception as error:
        failure = as_failure(error)
        died = failure.died if isinstance(failure, OutOfMemory) else ""
        is_invalid = isinstance(failure, invalid_file.InvalidFile)
        return Report(failure.reason, failure.message, died=died, invalid_file=is_invalid)


class _Run:
    """Holds the state of one run, so that a failure at any stage can still be saved and reported."""

    def __init__(self, plan: Plan, environment: RunEnvironment, folders: RunFolders) -> None:
        self._plan, self._environment, self._folders = plan, environment, folders
        self._programs = RunPrograms(plan, environment)
        self._start_time: float | None = None  # None until the folders are ready
        self._seconds = 0.0
        self._predictions_saved = False
        self._network_isolated: bool | None = None
        self._revealed_score = False
        self._excused = Failure(Reason(plan.excused[0]), plan.excused[1]) if plan.excused else None

    def execute(self) -> Report:
        """Runs the programs and returns the scores, or raises a Failure."""
        self._prepare()
        self._start_time = time.monotonic()
        excused = self._excused = self._predict() or self._excused
        if self._plan.scores:
            return self._score(excused)
        return Report(PREDICTED, excused.message, excused=excused.reason) if excused else Report(PREDICTED)

    def finish(self, report: Report) -> Report:
        """Stops the programs that still run, and saves the results and the report."""
        self._programs.stop_all()
        if self._environment.guard:
            self._environment.guard.disarm()
        if self._start_time is not None:
            self._seconds = round(time.monotonic() - self._start_time, 3)
            # This is set for a run that scored too, because saving can still fail it.
            is_live = self._plan.mode == "Concurrent"
            self._revealed_score = report.succeeded or self._disclosure.has_shown(self._plan.columns, is_live)
            if report.reason not in (Reason.OUT_OF_DISK, Reason.VOLUME_FULL):
                if self._plan.scores:
                    self._results.save_output(self._programs.started.get(Role.SCORING))
                if not self._predictions_saved:
                    self._results.save_raw_predictions()
        report = replace(report, seconds=self._seconds)
        write_report(report, self._environment.run_folder)
        return report

    def without_results(self, report: Report) -> Report:
        """Removes what was saved before the volume was full, and says so unless that is why the run failed."""
        discard_results(self._environment.run_folder)
        self._predictions_saved = False
        if report.reason != Reason.VOLUME_FULL and not report.invalid_file:
            summary, newline, quote = report.message.partition("\n")
            report = replace(report, message=f"{summary} {_NOT_SAVED}{newline}{quote}")
        with suppress(Failure, OSError):  # there may have been no room even for its folder
            write_report(replace(report, seconds=self._seconds), self._environment.run_folder)
        return report

    def with_details(self, report: Report) -> Report:
        """Adds the details that the operator needs however the run ended."""
        measured = space.measure(self._environment.run_folder)
        report = replace(
            report,
            saved_bytes=saved_bytes(self._environment.run_folder),
            space=list(measured) if measured else None,
            seconds=self._seconds,
            predictions_saved=self._predictions_saved,
            network_isolated=self._network_isolated,
            digests=self._folders.digests,
        )
        if content := self._folders.submission:
            report = replace(
                report,
                lifted_folder=content.lifted_folder,
                kept_folder=content.kept_folder,
                has_second_try=content.has_second_try,
            )
            if self._excused or not (report.succeeded or report.predicted):
                unused = unused_files.find(content, self._plan.has_requirements, self._plan.accepts == "Either")
                report = replace(report, unused=unused)
        if report.succeeded or report.predicted:
            return report
        summary, newline, quote = report.message.partition("\n")
        if self._folders.copier.linked and report.reason in (Reason.INGESTION_FAILED, Reason.SCORING_FAILED):
            summary = f"{summary} {self._folders.copier.links_warning()}"
        if self._plan.image and report.reason == Reason.INGESTION_FAILED and "ermission denied" in quote:
            summary = f"{summary} {_NOT_ITS_USER}"
        message = f"{summary}{newline}{quote}"
        return replace(report, message=message, revealed="score" if self._revealed_score else "nothing")

    def _prepare(self) -> None:
        environment, folders = self._environment, self._folders
        try:
            (environment.run_folder / volume.LOGS).mkdir(parents=True, exist_ok=True)
        finally:  # a referee that ended while the others start would make their start fail, and hide its reason
            if environment.guard:
                environment.guard.await_containers()
        commands = folders.prepare()
        if folders.copier.linked:
            environment.warn(folders.copier.links_warning())
        self._programs.assign(commands)
        work = folders.open_path(environment.work)
        self._disk_limit = DiskLimit(work, self._plan.scratch_bytes, folders.copier.large_bytes)
        self._output = folders.open(Folder.OUTPUT)
        predictions = folders.open(Folder.PREDICTIONS) if self._programs.untrusted_roles else None
        self._disclosure = Disclosure(self._output, has_predictions=predictions is None)
        self._results = RunResults(self._plan, environment.run_folder, self._output, predictions, self._disk_limit)
        self._programs.tasks += [
            PeriodicTask(CHECK_SECONDS, self._disk_limit.check),
            PeriodicTask(0.1, self._results.page.save),
        ]

    def _predict(self) -> Failure | None:
        """Runs the untrusted programs, if there are any. Returns their failure if the Phase scores in spite of it."""
        folders, programs, guard = self._folders, self._programs, self._environment.guard
        step = PredictionStep(self._plan, folders, programs, self._disk_limit, self._disclosure)
        excused = None
        if programs.untrusted_roles:
            self._network_isolated = guard.network_is_closed() if guard else None
            excused = step.run(guard)
        if Role.SCORING not in programs.started and not self._plan.reuse:
            step.write_status()
            if programs.untrusted_roles:
                self._results.save_for_rescoring(folders)
                self._predictions_saved = True
        return excused

    def _score(self, excused: Failure | None) -> Report:
        """Runs scoring to its end and reads the scores. If that fails, an `excused` failure is the likelier cause."""
        scoring = self._programs.started.get(Role.SCORING) or self._programs.start(Role.SCORING)
        scoring.start_clock()
        self._programs.wait_until(lambda: scoring.ended)
        if not scoring.memory_kill and (invalid := invalid_file.read(self._output)):
            self._programs.stop_all()
            invalid_file.discard_scores(self._output)
            raise excused or invalid
        if failure := failure_of(Role.SCORING, scoring):
            raise failure if scoring.memory_kill else excused or self._reported_failure() or failure
        self._disk_limit.check()
        try:
            values = scores.read(self._output, self._plan.columns, self._plan.required)
            means, note = cases.check(self._plan, self._output, values)
        except Failure as no_scores:
            raise excused or no_scores from None
        message = f"Scored what was written before this: {excused.message}" if excused else "Scored."
        if self._plan.metric is not None:
            note = metric.read_notes(self._folders.path(Folder.SCORING_INPUT))
        return Report(Reason.SCORED, f"{message} {note}".rstrip(), values | means, media=media_in(self._output))

    def _reported_failure(self) -> Failure | None:
        """Returns the failure that a metric or an evaluator left, if any."""
        if self._plan.metric is not None:
            return metric.read_failure(self._folders.path(Folder.SCORING_INPUT))
        if self._plan.evaluator is None:
            return None
        from podium.referee import evaluator

        return evaluator.read_failure(self._folders.scoring_temp)
