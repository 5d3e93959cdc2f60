"""Starts and stops a run's programs by role, and explains how one has failed."""

import signal
from collections.abc import Callable, Iterable
from contextlib import suppress

from podium.contract import memory
from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Role, Slot
from podium.referee.environment import MemoryKill, RunEnvironment
from podium.referee.image_script import image_script
from podium.referee.programs import RunningProgram
from podium.referee.script import Commands, script
from podium.referee.waiting import PeriodicTask, wait_until

_KILLED = (128 + signal.SIGTERM, 128 + signal.SIGKILL)
_NOT_RUN = (126, 127)  # the shell's codes for a command that is missing, or not executable
_ADVICE = {
    Role.INGESTION: "Check the submission against the end of its error output",
    Role.SUBMISSION: "Check the submission against the end of its error output",
    Role.SCORING: "Check that the submission has the expected form, or else tell the organiser",
}


class OutOfMemory(Failure):
    """Ends a run whose program was killed for memory. `died` names its container if that was only inferred."""

    def __init__(self, role: Role, program: RunningProgram) -> None:
        super().__init__(Reason.OUT_OF_MEMORY, f"{program.memory_message()} {memory.ADVICE}")
        self.died = str(role) if program.memory_kill is MemoryKill.INFERRED else ""


class RunPrograms:
    """Holds the commands of a run's programs, and those programs that have started."""

    def __init__(self, plan: Plan, environment: RunEnvironment) -> None:
        self._plan, self._environment = plan, environment
        self._commands: dict[Role, Commands] = {}
        self.started: dict[Role, RunningProgram] = {}
        self.tasks: list[PeriodicTask] = []  # these run during every wait

    @property
    def untrusted_roles(self) -> list[Role]:
        return [role for role in self._commands if not role.trusted]

    def assign(self, commands: dict[Role, Commands]) -> None:
        """Sets the programs' commands, and stops the containers that have none."""
        self._commands = commands
        for role in self._environment.runners.keys() - commands.keys():
            self._environment.runners[role].stop()

    def start(self, role: Role) -> RunningProgram:
        environment, limit = self._environment, self._plan.programs[role].time_limit
        runner, text = environment.runners[role], self._script(role)
        self.started[role] = RunningProgram(role, runner, text, limit, environment.run_folder, environment.echo_logs)
        return self.started[role]

    def _script(self, role: Role) -> str:
        plan, runner, sources = self._plan, self._environment.runners[role], self._environment.sources
        if plan.image and not role.trusted:
            return image_script(plan.image)
        return script(
            self._commands[role],
            plan.layout.views[role],
            runner.root,
            runner.tmp,
            plan.layout.variables_inside_words,
            [str(sources[slot]) for slot in Slot.all_packages(role) if slot in sources],
            runner.has_own_home,
        )

    def wait_until(self, done: Callable[[], bool], extra_tasks: Iterable[PeriodicTask] = ()) -> None:
        wait_until(done, self.started.values(), [*self.tasks, *extra_tasks])

    def stop_all(self) -> None:
        for role, runner in self._environment.runners.items():
            if role in self.started:
                self.started[role].close()
            else:
                runner.stop()


def failure_of(role: Role, program: RunningProgram, may_be_killed: bool = False) -> Failure | None:
    """Returns how one of a run's programs has failed, if it has. With `may_be_killed`, scoring may have ended it."""
    name = "The submission's command" if role is Role.SUBMISSION else role.capitalize()
    if program.memory_kill:
        return OutOfMemory(role, program)
    if program.timed_out:
        return Failure(
            Reason.TIME_LIMIT_EXCEEDED,
            f"{name} was stopped at its time limit of {program.time_limit} s. "
            "Make it faster, or ask the organiser to raise timeLimitSeconds.",
        )
    code = program.exit_code
    if not code or (may_be_killed and code in _KILLED):
        return None
    if role.trusted and code in _NOT_RUN:
        summary = "Scoring's command cannot be run in its image. The organiser should correct it."
        return Failure(Reason.INVALID_PROGRAM, f"{summary}\n{program.last_output()}")
    how = f"exited with code {code}"
    with suppress(ValueError):
        how = f"was killed by {signal.Signals(code - 128).name} (exit code {code})"
    reason = Reason.SCORING_FAILED if role.trusted else Reason.INGESTION_FAILED
    return Failure(reason, f"{name} {how}. {_ADVICE[role]}.\n{program.last_output()}")
