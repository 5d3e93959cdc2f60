"""Provides `Scenario`, a namespace for one test, and short ways to write programs and leaderboards."""

import itertools
import uuid
from pathlib import Path

from podium.kube.resources import COMPETITIONS, EVENTS, JOBS, PHASES, PODS, SUBMISSIONS
from tests.cluster import kube
from tests.cluster.kube import NAMESPACES, condition, until

ROOT = Path(__file__).parents[2]
FINAL = ("Succeeded", "Failed", "Rejected", "Cancelled")


def sh(script, **fields):
    return {"command": ["sh", "-ec", script], **fields}


def python(code, **fields):
    return {"source": {"files": {"main.py": code}}, "command": ["python", "main.py"], **fields}


def board(*columns, **fields):
    return {"columns": [{"name": column} if isinstance(column, str) else column for column in columns], **fields}


# Scoring that copies the submitted file to the scores file.
ECHO = sh("cp $input/res/answer $output/scores.txt")
# Scoring that takes the submitted file as cases.csv, and gives each column's mean.
CASES = python(
    """
import csv, json, os, shutil, statistics
output = os.environ["PODIUM_OUTPUT"]
shutil.copyfile(os.environ["PODIUM_INPUT"] + "/res/answer", output + "/cases.csv")
rows = list(csv.DictReader(open(output + "/cases.csv")))
keys = [key for key in rows[0] if key != "case"]
scores = {key: statistics.fmean(float(row[key]) for row in rows if row[key]) for key in keys}
json.dump(scores, open(output + "/scores.json", "w"))
"""
)
# Ingestion that runs the submitted shell script.
RUN_SUBMISSION = sh(". $submission_program/run.sh")
# A shell command that blocks until the test calls `Scenario.release`.
HOLD = "until [ -e /tmp/go ]; do sleep 0.2; done"


class Scenario:
    """Makes a new namespace, creates Podium's objects in it, and waits for their status."""

    def __init__(self, prefix="test"):
        self.namespace = f"{prefix}-{uuid.uuid4().hex[:8]}"
        self._numbers = itertools.count(1)
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        kube.request("POST", NAMESPACES.path(None), {"metadata": {"name": self.namespace, "labels": labels}})

    def close(self):
        kube.request("DELETE", NAMESPACES.path(None, self.namespace))

    def create(self, resource, name, **fields):
        metadata = {"name": name, **fields.pop("metadata", {})}
        body = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, **fields}
        return kube.request("POST", resource.path(self.namespace), body)

    def get(self, resource, name):
        return kube.request("GET", resource.path(self.namespace, name))

    def list(self, resource, labels=""):
        return kube.request("GET", resource.path(self.namespace), labelSelector=labels)["items"]

    def edit(self, resource, name, **spec):
        return kube.request("PATCH", resource.path(self.namespace, name), {"spec": spec})

    def edit_status(self, resource, name, **status):
        return kube.request("PATCH", resource.path(self.namespace, name, "status"), {"status": status})

    def delete(self, resource, name):
        kube.request("DELETE", resource.path(self.namespace, name), {"propagationPolicy": "Background"})

    def competition(self, name="contest", **spec):
        return self.create(COMPETITIONS, name, spec=spec)

    def phase(self, name="main", competition="contest", **spec):
        default = {} if "children" in spec else {"scoring": ECHO}
        return self.create(PHASES, name, spec={"competition": competition, **default, **spec})

    def submit(self, answer="score: 1", phase="main", participant="team-red", name=None, script=None, **spec):
        """Creates a Submission of one file, `run.sh` if a script is given or else `answer`, and returns its name."""
        name = name or f"entry-{next(self._numbers):03}"
        source = {"files": {"run.sh": script} if script else {"answer": answer}}
        self.create(SUBMISSIONS, name, spec={"phase": phase, "participant": participant, "source": source, **spec})
        return name

    def submit_image(self, image, **spec):
        return self.submit(source={"image": image}, **spec)

    def status(self, name, resource=SUBMISSIONS):
        return (self.get(resource, name) or {}).get("status", {})

    def wait(self, name, check, resource=SUBMISSIONS):
        """Waits until the object's status passes `check`, and returns that status."""

        def reached():
            status = self.status(name, resource)
            return status if status and check(status) else None

        return until(reached, lambda: f"{name}, whose status is {self.status(name, resource)}")

    def finished(self, name):
        return self.wait(name, lambda status: status.get("state") in FINAL)

    def scores(self, name):
        """Waits for the Submission to end, checks that it succeeded, and returns its scores."""
        status = self.finished(name)
        assert status["state"] == "Succeeded", status
        return status.get("scores")

    def failure(self, name, reason, state="Failed"):
        """Waits for the Submission to end, checks its state and reason, and returns its message."""
        status = self.finished(name)
        assert (status["state"], status["reason"]) == (state, reason), status
        return status["message"]

    def running(self, name):
        status = self.wait(name, lambda status: status.get("reason") == "Running" or status.get("state") in FINAL)
        assert status["state"] == "Running", status
        return status

    def readiness(self, name="main", reason="Ready", resource=PHASES):
        """Waits until the `Ready` condition has this reason, and returns its message."""
        status = self.wait(
            name, lambda status: condition({"status": status}, "Ready").get("reason") == reason, resource
        )
        return condition({"status": status}, "Ready")["message"]

    def standings(self, expected, phase="main", key="submission"):
        """Waits until the leaderboard's rows have exactly these values of `key`, in order, and returns the rows."""
        status = self.wait(phase, lambda status: [row[key] for row in status["leaderboard"]] == expected, PHASES)
        return status["leaderboard"]

    def jobs(self, submission):
        return self.list(JOBS, f"podium.dev/submission={submission}")

    def pods(self, submission):
        return self.list(PODS, f"podium.dev/submission={submission}")

    def events(self, name):
        return [event for event in self.list(EVENTS) if event["involvedObject"]["name"] == name]

    def kubectl(self, *arguments, **options):
        return kube.run("kubectl", "-n", self.namespace, *arguments, **options)

    def podium(self, *arguments, **options):
        return kube.run("podium", "-n", self.namespace, *arguments, **options)

    def pod_of(self, submission, step):
        """Waits until the pod of the Submission's only run is running this step, Predict or Score, and returns it."""

        def is_there(status):
            assert status.get("state") not in FINAL, status
            return any((run.get("step"), run["state"]) == (step, "Running") for run in status.get("runs", []))

        return self.get(PODS, self.wait(submission, is_there)["runs"][0]["pod"])

    def release(self, submission, container="scoring", phase=None):
        """Unblocks the Submission's program that is waiting in HOLD."""

        def pod():
            runs = [run for run in self.status(submission).get("runs", []) if phase in (None, run["phase"])]
            return next((run["pod"] for run in runs if run["state"] == "Running"), None)

        name = until(pod, lambda: f"a pod of {self.status(submission)}")
        # The container may end before the exec that woke it has returned.
        self.kubectl("exec", name, "-c", container, "--", "touch", "/tmp/go", check=False)
