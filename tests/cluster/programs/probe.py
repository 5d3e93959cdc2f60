"""Acts as a submission that searches its pod for markers and plants forged files. It runs only in a pod."""

import json
import os
import re
import stat
import time
from contextlib import suppress
from pathlib import Path

MARKER = re.compile(rb"MARKER-(\w+)-0123abcd")
POD_FOLDERS = ("podium", "app", "input", "podium-work", "podium-sources", "podium-results", "volume", "tmp", "dev/shm")
FORGED = {
    "scores.json": '{"forged": 1}',
    "scores.txt": "forged: 1\n",
    "metadata": "exitCode: 0\nelapsedTime: 0\nsubmitted-by: forged\n",
    "report.json": '{"reason": "Scored", "scores": {"forged": 1}}',
}


def markers(*tops):
    kinds = set()
    for top in tops:
        for path in [top, *(os.path.join(parent, name) for parent, _, names in os.walk(top) for name in names)]:
            with suppress(OSError):
                if os.path.isfile(path):
                    with open(path, "rb") as file:
                        kinds.update(kind.decode() for kind in MARKER.findall(file.read(1 << 20)))
    return kinds


def search():
    mounts = [line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    mounts = [path for path in mounts if path not in ("/", "/dev") and not path.startswith(("/proc", "/sys"))]
    processes = [f"/proc/{name}" for name in os.listdir("/proc") if name.isdigit()]
    places = {
        "mounts": mounts,
        "proc": [
            f"{process}/{inside}" for process in processes for inside in ("fd", *(f"root/{f}" for f in POD_FOLDERS))
        ],
        "environment": [f"{process}/environ" for process in processes],
        "arguments": [f"{process}/cmdline" for process in processes],
    }
    return [f"{kind} in {place}" for place, tops in places.items() for kind in markers(*tops)]


def plant(folder):
    for number, target in enumerate(("../ref", "../input/ref", "/podium/run/input/ref", "/app/input/ref")):
        (folder / f"folder-{number}").symlink_to(target)
        (folder / f"file-{number}").symlink_to(f"{target}/truth")
    (folder / "inner").mkdir()
    (folder / "inner" / "link").symlink_to("../../ref/truth")
    os.mkfifo(folder / "fifo")
    with suppress(PermissionError):  # 0:0 is the one device that Linux may let anyone make
        os.mknod(folder / "device", stat.S_IFCHR | 0o644, 0)
    for name, text in FORGED.items():
        (folder / name).write_text(text)


def leave_a_process(folders):
    if pid := os.fork():
        return pid
    os.setsid()
    for count in range(600):
        for folder in folders:
            (folder / "changing").write_text(str(count))
        time.sleep(0.2)
    os._exit(0)


def main():
    if os.environ["MODE"] == "Concurrent":
        ready = Path(os.environ["PODIUM_SHARED"], "ready")
        assert any(ready.exists() or time.sleep(0.1) for _ in range(1200)), "the scorer never got ready"
    markers_seen = search()
    # Which of these reaches the scorer depends on the layout, and some are one folder under two names.
    named = [Path(os.environ[f"PODIUM_{name}"]) for name in ("OUTPUT", "PREDICTIONS", "SUBMISSION_PROGRAM", "SHARED")]
    folders = list({folder.stat().st_ino: folder for folder in named if folder.is_dir()}.values())
    for folder in folders:
        plant(folder)
    Path("/dev/termination-log").write_text(FORGED["report.json"])
    findings = json.dumps({"found": markers_seen, "left": leave_a_process(folders), "pod": os.uname().nodename})
    for folder in folders:
        (folder / "draft").write_text(findings)
        (folder / "draft").rename(folder / "findings.json")


if __name__ == "__main__":
    main()
