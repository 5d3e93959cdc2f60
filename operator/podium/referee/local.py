"""Runs programs on this machine, for a dry run. It does not isolate them."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from podium.contract.layouts import HOME
from podium.contract.mounts import view_mounts, working_folders
from podium.contract.plan import Plan
from podium.contract.views import Role, Slot
from podium.referee.environment import MemoryKill, RunEnvironment


class LocalRunner:
    """Runs one program as a local process group. `launcher` is a command that wraps it, such as bubblewrap."""

    has_own_home = False
    memory_kill: MemoryKill | None = None

    def __init__(self, root: str, tmp: str, launcher: list[str], env: Mapping[str, str]) -> None:
        self.root, self.tmp = root, tmp
        self._launcher, self._env = launcher, env
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def start(self, script: str) -> dict[str, int]:
        self._process = subprocess.Popen(
            [*self._launcher, "sh", "-c", "exit 130" if self._stopped else script],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **self._env},
            start_new_session=True,
        )
        pipes = {"stdout": self._process.stdout, "stderr": self._process.stderr}
        descriptors = {name: pipe.fileno() for name, pipe in pipes.items() if pipe}
        for descriptor in descriptors.values():
            os.set_blocking(descriptor, False)
        return descriptors

    def exit_code(self) -> int | None:
        code = self._process.poll() if self._process else None
        return 128 - code if code and code < 0 else code

    def wake_descriptors(self) -> list[int]:
        return []

    def stop(self) -> None:
        stopped, self._stopped = self._stopped, True
        if self._process and not stopped:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


def has_fixed_paths(plan: Plan) -> bool:
    """Returns whether the layout's programs expect their folders at an absolute path, such as /app."""
    return not plan.layout.root.startswith(HOME)


def local_environment(
    plan: Plan,
    work: Path,
    sources: Mapping[Slot, Path],
    run_folder: Path,
    env: Mapping[Role, Mapping[str, str]],
    bubblewrap: str | None,
) -> RunEnvironment:
    """Sets up a run in `work`. A pod's mounts become links or, where programs hard-code paths, bubblewrap binds."""
    for folder in working_folders(plan):
        (work / folder).mkdir(parents=True, exist_ok=True)
    runners = {}
    for role in plan.programs:
        root = work / role / "run"
        places = {
            mount.path: sources[mount.source] if isinstance(mount.source, Slot) else work / mount.source
            for mount in view_mounts(plan, role)
        }
        launcher = _bubblewrap(bubblewrap, plan.layout.root, places) if bubblewrap and has_fixed_paths(plan) else []
        for path, target in () if launcher else places.items():
            link = root / Path(path).relative_to(plan.layout.root)
            if link != target:
                link.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileNotFoundError):
                    link.rmdir()
                link.symlink_to(target)
        visible_root = plan.layout.root if launcher else str(root)
        runners[role] = LocalRunner(visible_root, str(work / role / "tmp"), launcher, env.get(role, {}))
    return RunEnvironment(work, sources, run_folder.parent, run_folder.name, runners, python=sys.executable)


def _bubblewrap(program: str, root: str, places: Mapping[str, Path]) -> list[str]:
    command = [program, "--die-with-parent"]
    for entry in Path("/").iterdir():
        if entry.is_symlink():
            command += ["--symlink", os.readlink(entry), str(entry)]
        elif entry.is_dir() and str(entry) != root and os.access(entry, os.X_OK):
            command += ["--dev-bind", str(entry), str(entry)]
    for path, target in places.items():
        command += ["--bind", str(target), path]
    return command
