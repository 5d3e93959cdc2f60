"""One program of a run: its clock, its logs and how it ended."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from podium.contract import volume
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Role
from podium.referee.environment import ProgramRunner
from podium.referee.logs import Log

_KILLED = (128 + signal.SIGTERM, 128 + signal.SIGKILL)
_NOT_RUN = (126, 127)  # the shell's codes for a command that is missing, or not executable
_READS_PER_TURN = 64  # so that a flood of output cannot hold up the clock
_ADVICE = {
    Role.INGESTION: "Check the submission against the end of its error output",
    Role.SUBMISSION: "Check the submission against the end of its error output",
    Role.SCORING: "Check that the submission has the expected form, or else tell the organiser",
}


class RunningProgram:
    def __init__(
        self, name: str, runner: ProgramRunner, script: str, time_limit: int, run_folder: Path, echo: bool
    ) -> None:
        self.time_limit = time_limit
        self.exit_code: int | None = None
        self.ended = False
        self.timed_out = False
        self.seconds = 0.0
        self._runner = runner
        self._logs = {stream: Log(run_folder / volume.log(name, stream), echo) for stream in ("stdout", "stderr")}
        self._streams = runner.start(script)
        self._started = time.monotonic()
        self._deadline: float | None = None

    def start_clock(self) -> None:
        if self._deadline is None:
            self._deadline = time.monotonic() + self.time_limit

    def descriptors(self) -> list[int]:
        return [] if self.ended else [*self._streams.values(), *self._runner.wake_descriptors()]

    def poll(self) -> None:
        if self.ended:
            return
        self._read_output()
        self.exit_code = self._runner.exit_code()
        self.timed_out = self.exit_code is None and self._deadline is not None and time.monotonic() > self._deadline
        if self.exit_code is not None or self.timed_out:
            self.close()

    def close(self) -> None:
        """Stops the program if it still runs, and completes its logs."""
        if self.ended:
            return
        self.ended = True
        self.seconds = time.monotonic() - self._started
        self._runner.stop()
        self._read_output()
        for log in self._logs.values():
            log.close()

    def last_output(self) -> str:
        """Returns the end of its error output, or else of its standard output, to quote in a message."""
        return self._logs["stderr"].end() or self._logs["stdout"].end() or "(it printed nothing)"

    def _read_output(self) -> None:
        for stream, descriptor in list(self._streams.items()):
            with suppress(BlockingIOError):
                for _ in range(_READS_PER_TURN):
                    if not (data := os.read(descriptor, 1 << 16)):
                        del self._streams[stream]
                        break
                    self._logs[stream].write(data)


def failure_of(role: Role, program: RunningProgram, may_be_killed: bool = False) -> Failure | None:
    """Returns how one of a run's programs has failed, if it has. With `may_be_killed`, scoring may have ended it."""
    name = "The submission's command" if role is Role.SUBMISSION else role.capitalize()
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
