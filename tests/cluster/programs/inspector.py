"""Scores probe.py: reports which markers it found, and how many of its files and processes reached the scorer."""

import json
import os
import shutil
import stat
import time
from pathlib import Path


def folder(name):
    return Path(os.environ[f"PODIUM_{name}"])


def within_two_minutes(check):
    return any(check() or time.sleep(0.1) for _ in range(1200))


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def count_special_files(top):
    paths = [Path(parent, name) for parent, folders, files in os.walk(top) for name in folders + files]
    # Skip the probe's `draft` file, which may be renamed during the walk.
    modes = [path.lstat().st_mode for path in paths if path.name != "draft"]
    return sum(not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) for mode in modes)


def main():
    predictions, output, shared = folder("PREDICTIONS"), folder("OUTPUT"), folder("SHARED")
    truth = folder("HIDDEN") / "truth"
    assert "MARKER-reference" in truth.read_text()
    for place in ("/tmp", "/dev/shm", output):
        shutil.copyfile(truth, Path(place, "copied"))
    with truth.open():
        (shared / "ready").touch()
        assert within_two_minutes((predictions / "findings.json").exists), "the probe's findings never came"
    findings = json.loads((predictions / "findings.json").read_text())
    if os.environ["MODE"] == "Concurrent":
        within_two_minutes(lambda: has_ended(findings["left"]))

    status_files = [folder("INPUT") / "metadata"]
    if os.environ["LAYOUT"] not in ("Podium", "AIcrowd"):  # these two layouts treat that file as a prediction
        status_files.append(predictions / "metadata")
    scores = dict.fromkeys(findings["found"], 1) | {
        "survivors": int(findings["pod"] == os.uname().nodename and not has_ended(findings["left"])),
        "odd files": sum(map(count_special_files, (predictions, output, shared))),
        "planted scores": len(list(output.glob("scores.*"))),
        "planted status": sum(file.exists() and "forged" in file.read_text() for file in status_files),
    }
    (output / "scores.txt").write_text("".join(f"{key}: {value}\n" for key, value in scores.items()))


if __name__ == "__main__":
    main()
