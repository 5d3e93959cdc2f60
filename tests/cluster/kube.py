"""A small client for the test cluster, and ways to wait on it."""

import json
import os
import subprocess
import time
from functools import cache

import requests
from kubernetes import client, config

from podium.kube import resources

TIMEOUT = 240
NAMESPACES = resources.Resource("", "v1", "namespaces", "Namespace")
SECRETS = resources.Resource("", "v1", "secrets", "Secret")


class Refused(Exception):
    pass


@cache
def connection():
    if "PODIUM_TEST_HOST" not in os.environ:
        raise RuntimeError("These tests need the throwaway cluster: run `make up`, then `source .local/env`.")
    found = client.Configuration()
    config.load_kube_config(client_configuration=found)
    session = requests.Session()
    session.trust_env = False
    session.verify = found.ssl_ca_cert
    session.cert = (found.cert_file, found.key_file) if found.cert_file else None
    if token := next(iter(found.api_key.values()), None):
        session.headers["Authorization"] = token
    return found.host, session


def request(method, path, body=None, **query):
    host, session = connection()
    media = "application/merge-patch+json" if method == "PATCH" else "application/json"
    query |= {"fieldValidation": "Strict"} if method in ("POST", "PATCH") else {}
    response = session.request(
        method, host + path, json=body, params=query, headers={"Content-Type": media}, timeout=60
    )
    if response.status_code == 404 and method in ("GET", "DELETE"):
        return None
    if not response.ok:
        raise Refused(response.text)
    return response.json() if "json" in response.headers.get("Content-Type", "") else response.text


def watch(path):
    """Each object as it is, and then its changes, for up to a minute."""
    host, session = connection()
    with session.get(host + path, params={"watch": 1, "timeoutSeconds": 60}, stream=True, timeout=70) as response:
        response.raise_for_status()
        yield from map(json.loads, response.iter_lines(chunk_size=None))


def until(check, what="the condition", timeout=TIMEOUT, pause=0.25):
    """The first true result of `check`. `what` may be a function that describes the state, for the failure."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(pause)
    return result


def run(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert not check or done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done


def condition(found, kind):
    return next((one for one in found.get("status", {}).get("conditions", []) if one["type"] == kind), {})
