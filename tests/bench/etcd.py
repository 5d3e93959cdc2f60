"""Copies a finished Submission inside etcd, or removes the copies. Runs on the native cluster's first node.

Through the API server, storing 100,000 and deleting them again would take most of an hour.
"""

import argparse
import base64
import json
import random
import urllib.request
import uuid

BATCH = 128  # the most operations that etcd takes in one transaction
PARTICIPANTS = 1000


def call(path, body):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:2379/v3/kv/{path}", json.dumps(body).encode(), timeout=120) as response:
        return json.load(response)


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def copy_of(stored, number):
    submission = json.loads(stored)
    submission["metadata"] |= {"name": f"copy-{number}", "uid": str(uuid.uuid4())}
    submission["spec"]["participant"] = f"team-{number % PARTICIPANTS}"
    for part in (submission["status"], *submission["status"]["runs"]):
        part["scores"] = {"score": random.Random(number).random()}
    return json.dumps(submission, separators=(",", ":"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["copy", "remove"])
    parser.add_argument("namespace")
    parser.add_argument("name", help="of the Submission")
    parser.add_argument("first", type=int, help="the first copy's number")
    parser.add_argument("end", type=int, help="the number after the last copy's")
    arguments = parser.parse_args()
    prefix = f"/registry/podium.dev/submissions/{arguments.namespace}/"
    stored = base64.b64decode(call("range", {"key": encoded(prefix + arguments.name)})["kvs"][0]["value"])

    def operation(number):
        key = encoded(f"{prefix}copy-{number}")
        if arguments.action == "remove":
            return {"requestDeleteRange": {"key": key}}
        return {"requestPut": {"key": key, "value": encoded(copy_of(stored, number))}}

    numbers = range(arguments.first, arguments.end)
    for start in range(0, len(numbers), BATCH):
        call("txn", {"success": [operation(number) for number in numbers[start : start + BATCH]]})


if __name__ == "__main__":
    main()
