"""Referees one run, from empty folders to a report."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from podium.contract import volume
from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.report import Report, size_limit
from podium.contract.views import Folder, Role, Slot
from podium.referee import disk_limit, notes, scores
from podium.referee.disclosure import Disclosure
from podium.referee.disk_limit import DiskLimit
from podium.referee.environment import RunEnvironment
from podium.referee.errors import as_failure
from podium.referee.folders import Commands, RunFolders
from podium.referee.mirror import Mirror, synchronise
from podium.referee.programs import RunningProgram, failure_of
from podium.referee.results import LivePage, media_in
from podium.referee.script import script
from podium.referee.trees import Parts, Tree
from podium.referee.waiting import TICK_SECONDS, PeriodicTask, wait_until


def termination_message(plan: Plan, environment: RunEnvironment) -> str:
    """Referees the run, and returns as much of its report as the kubelet would pass on."""
    return referee(plan, environment).packed(size_limit(len(plan.programs) + 1), plan.columns).dumps()


def referee(plan: Plan, environment: RunEnvironment) -> Report:
    with ExitStack() as cleanup:
        run = _Run(plan, environment, cleanup)
        report = _reporting(run.play)
        ending = _reporting(lambda: run.finish(report))
        return run.with_facts(ending if report.succeeded else report)


def _reporting(step: Callable[[], Report]) -> Report:
    try:
        return step()
    except Exception as error:
        failure = as_failure(error)
        return Report(failure.reason, failure.message)


class _Run:
    def __init__(self, plan: Plan, environment: RunEnvironment, cleanup: ExitStack) -> None:
        self._plan, self._venue, self._cleanup = plan, environment, cleanup
        self._furnisher = RunFolders(plan, environment)
        self._concurrent = plan.mode == "Concurrent"
        self._commands: dict[Role, Commands] = {}
        self._running: dict[Role, RunningProgram] = {}
        self._chores: list[PeriodicTask] = []
        self._started: float | None = None
        self._mirrors_back: set[Mirror] = set()
        self._revealed = False
        self.seconds = 0.0
        self.predictions_saved = False
        self.network_isolated: bool | None = None

    def with_facts(self, report: Report) -> Report:
        """Adds what holds however the run ended."""
        report = replace(
            report,
            seconds=self.seconds,
            predictions_saved=self.predictions_saved,
            network_isolated=self.network_isolated,
            digests=self._furnisher.digests,
        )
        if sent := self._furnisher.submission:
            report = replace(
                report,
                lifted_folder=sent.lifted_folder,
                kept_folder=sent.kept_folder,
                has_second_try=sent.has_second_try,
            )
        if report.succeeded:
            return report
        headline, newline, quote = report.message.partition("\n")
        if self._furnisher.copier.linked and report.reason in (Reason.INGESTION_FAILED, Reason.SCORING_FAILED):
            headline = f"{headline} {self._furnisher.copier.links_warning()}"
        return replace(report, message=f"{headline}{newline}{quote}", revealed="score" if self._revealed else "nothing")

    def play(self) -> Report:
        self._prepare()
        self._started = time.monotonic()
        excused = self._predict()
        if Role.SCORING not in self._running and not self._plan.reuse:
            self._note_prediction_step()
            self._save_for_rescoring()
        scoring = self._running.get(Role.SCORING) or self._start(Role.SCORING)
        scoring.start_clock()
        self._wait(lambda: scoring.ended)
        if failure := failure_of(Role.SCORING, scoring):
            raise excused or self._complaint() or failure
        self._disk_limit.check()
        try:
            found = scores.read(self._output, self._plan.columns, self._plan.required)
        except Failure as missing:
            raise excused or missing from None
        note = f"Scored what was written before this: {excused.message}" if excused else "Scored."
        return Report(Reason.SCORED, note, found, media=media_in(self._output))

    def finish(self, report: Report) -> Report:
        """Stops what still runs, and saves what there is."""
        for role, runner in self._venue.runners.items():
            self._running[role].close() if role in self._running else runner.stop()
        if self._venue.guard:
            self._venue.guard.disarm()
        folder = self._venue.run_folder
        if self._started is not None:
            self.seconds = round(time.monotonic() - self._started, 3)
            # One that has succeeded may yet fail in saving.
            self._revealed = report.succeeded or self._disclosure.has_shown(self._plan.columns, self._concurrent)
            if report.reason not in (Reason.OUT_OF_DISK, Reason.VOLUME_FULL):
                self._page.save(final=True)
                self._disk_limit.save(self._output, folder / volume.OUTPUT)
                if self._plan.layout.status_file != "Never" and (scoring := self._running.get(Role.SCORING)):
                    notes.write_status(folder / volume.OUTPUT, scoring.seconds, scoring.exit_code, None, None)
                if self._predictions and not self.predictions_saved:
                    self._disk_limit.save(self._predictions, folder / volume.PREDICTIONS)
        report = replace(report, seconds=self.seconds)
        partial = folder / f"{volume.REPORT}.partial"
        partial.write_text(report.dumps(), "utf-8")
        os.replace(partial, folder / volume.REPORT)
        return report

    def _prepare(self) -> None:
        environment = self._venue
        (environment.run_folder / volume.LOGS).mkdir(parents=True, exist_ok=True)
        if environment.guard:
            environment.guard.await_containers()
        self._commands = self._furnisher.prepare_folders()
        if self._furnisher.copier.linked:
            environment.warn(self._furnisher.copier.links_warning())
        for role in environment.runners.keys() - self._commands.keys():
            environment.runners[role].stop()
        self._disk_limit = DiskLimit(
            self._tree(environment.work), self._plan.scratch_bytes, self._furnisher.copier.large_bytes
        )
        self._output = self._folder(Folder.OUTPUT)
        self._predictions = self._folder(Folder.PREDICTIONS) if len(self._commands) > 1 else None
        self._disclosure = Disclosure(self._output, has_predictions=self._predictions is None)
        self._page = LivePage(self._output, environment.run_folder)
        self._chores = [
            PeriodicTask(disk_limit.CHECK_SECONDS, self._disk_limit.check),
            PeriodicTask(0.1, self._page.save),
        ]

    def _predict(self) -> Failure | None:
        """Runs the untrusted programs to their end. Returns their failure, if the phase scores in spite of it."""
        roles = [role for role in self._commands if not role.trusted]
        if not roles:
            return None
        guard, mirrors = self._venue.guard, self._mirrors()
        chores = [PeriodicTask(TICK_SECONDS, lambda: self._mirror(mirrors))] if self._concurrent else []
        if guard:
            self.network_isolated = guard.network_is_closed()
            guard.arm(max(self._plan.programs[role].time_limit for role in roles))
            chores.append(PeriodicTask(0.1, guard.inspect))
        scoring = self._start(Role.SCORING) if self._concurrent else None
        programs = [self._start(role) for role in roles]
        for program in programs:
            program.start_clock()

        def failure() -> Failure | None:
            failures = (failure_of(role, self._running[role], may_be_killed=self._concurrent) for role in roles)
            return next((found for found in failures if found), None)

        self._wait(
            lambda: all(program.ended for program in programs) or bool(failure() or (scoring and scoring.ended)), chores
        )
        for program in programs:
            program.poll()
            program.close()
        if guard:
            guard.inspect()
            guard.disarm()
        self._disk_limit.check()
        policy = self._plan.on_ingestion_failure
        timed_out = any(program.timed_out for program in programs)
        if (found := failure()) and (policy == "Fail" or (policy == "ScoreCrash" and timed_out)):
            raise found
        self._mirror(mirrors)
        return found

    def _mirror(self, mirrors: list[Mirror]) -> None:
        before = None if self._disclosure.has_predictions else self._disclosure.versions()
        if synchronise(mirrors) - self._mirrors_back and before is not None:
            self._disclosure.note_first_prediction(before)

    def _save_for_rescoring(self) -> None:
        """Before scoring starts, since it may change what it is given."""
        if self._predictions:
            self._disk_limit.save(self._folder(Folder.CHECKED_PREDICTIONS), self._venue.run_folder / volume.PREDICTIONS)
            if (shared := self._folder(Folder.SCORING_SHARED)).scan():
                self._disk_limit.save(shared, self._venue.run_folder / volume.SHARED)
            self.predictions_saved = True

    def _note_prediction_step(self) -> None:
        plan, when = self._plan, self._plan.layout.status_file
        if plan.children is None and (when == "Always" or (when == "AfterPrediction" and plan.accepts != "Results")):
            ingestion, own = self._running.get(Role.INGESTION), self._running.get(Role.SUBMISSION)
            notes.write_status(
                self._furnisher.path(Folder.CHECKED_PREDICTIONS),
                max((program.seconds for program in self._running.values()), default=0),
                own.exit_code if own else None,
                ingestion.exit_code if ingestion else None,
                ingestion.seconds if ingestion else None,
            )

    def _complaint(self) -> Failure | None:
        if self._plan.evaluator is None:
            return None
        from podium.referee import evaluator

        return evaluator.complaint(self._furnisher.scoring_temp)

    def _mirrors(self) -> list[Mirror]:
        (self._venue.work / "checkpoint").mkdir(exist_ok=True)
        checkpoint = self._tree(self._venue.work / "checkpoint")
        mirrors = []
        for wanted in self._plan.layout.mirrors:
            source, target = self._folder(wanted.source), self._folder(wanted.target)
            carried: dict[Parts, int] = {}
            mirrors.append(Mirror(source, target, checkpoint, carried, wanted.reserved))
            if wanted.both_ways and self._concurrent:
                mirrors.append(Mirror(target, source, checkpoint, carried))
                self._mirrors_back.add(mirrors[-1])
        return mirrors

    def _start(self, role: Role) -> RunningProgram:
        runner, environment = self._venue.runners[role], self._venue
        layout, packages = self._plan.layout, environment.sources.get(Slot.packages(role))
        text = script(
            self._commands[role],
            layout.views[role],
            runner.root,
            runner.tmp,
            layout.variables_inside_words,
            str(packages) if packages else None,
            runner.has_own_home,
        )
        limit = self._plan.programs[role].time_limit
        self._running[role] = RunningProgram(role, runner, text, limit, environment.run_folder, environment.echo_logs)
        return self._running[role]

    def _wait(self, done: Callable[[], bool], extra: Iterable[PeriodicTask] = ()) -> None:
        wait_until(done, self._running.values(), [*self._chores, *extra])

    def _folder(self, folder: Folder) -> Tree:
        return self._tree(self._furnisher.path(folder))

    def _tree(self, path: Path) -> Tree:
        tree = Tree(path)
        self._cleanup.callback(tree.close)
        return tree
