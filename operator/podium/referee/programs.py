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


class Running:
    def __init__(
        self, role: Role, seat: ProgramRunner, script: str, time_limit: int, run_folder: Path, echo: bool
    ) -> None:
        self.role, self.time_limit = role, time_limit
        self.exit_code: int | None = None
        self.ended = False
        self.timed_out = False
        self.seconds = 0.0
        self._seat = seat
        self._logs = {stream: Log(run_folder / volume.log(role, stream), echo) for stream in ("stdout", "stderr")}
        self._streams = seat.start(script)
        self._started = time.monotonic()
        self._deadline: float | None = None

    def start_clock(self) -> None:
        if self._deadline is None:
            self._deadline = time.monotonic() + self.time_limit

    def descriptors(self) -> list[int]:
        return [] if self.ended else [*self._streams.values(), *self._seat.wake_descriptors()]

    def poll(self) -> None:
        if self.ended:
            return
        self._read_output()
        self.exit_code = self._seat.exit_code()
        self.timed_out = self.exit_code is None and self._deadline is not None and time.monotonic() > self._deadline
        if self.exit_code is not None or self.timed_out:
            self.stop()

    def stop(self) -> None:
        if self.ended:
            return
        self.ended = True
        self.seconds = time.monotonic() - self._started
        self._seat.stop()
        self._read_output()
        for log in self._logs.values():
            log.close()

    def failure(self, may_be_killed: bool = False) -> Failure | None:
        name = "The submission's command" if self.role is Role.SUBMISSION else self.role.capitalize()
        if self.timed_out:
            return Failure(
                Reason.TIME_LIMIT_EXCEEDED,
                f"{name} was stopped at its time limit of {self.time_limit} s. "
                "Make it faster, or ask the organiser to raise timeLimitSeconds.",
            )
        if not self.exit_code or (may_be_killed and self.exit_code in _KILLED):
            return None
        how = f"exited with code {self.exit_code}"
        with suppress(ValueError):
            how = f"was killed by {signal.Signals(self.exit_code - 128).name} (exit code {self.exit_code})"
        reason = Reason.SCORING_FAILED if self.role.trusted else Reason.INGESTION_FAILED
        quote = self._logs["stderr"].end() or self._logs["stdout"].end() or "(it printed nothing)"
        if self.role.trusted and self.exit_code in _NOT_RUN:
            message = f"Scoring's command cannot be run in its image. The organiser should correct it.\n{quote}"
            return Failure(Reason.INVALID_PROGRAM, message)
        return Failure(reason, f"{name} {how}. {_ADVICE[self.role]}.\n{quote}")

    def _read_output(self) -> None:
        for stream, descriptor in list(self._streams.items()):
            with suppress(BlockingIOError):
                for _ in range(_READS_PER_TURN):
                    if not (data := os.read(descriptor, 1 << 16)):
                        del self._streams[stream]
                        break
                    self._logs[stream].write(data)
