"""Runs in the site's pod, and asks the site for each address that it reads from stdin, with no cookie or token.

Its text is sent as a command, so it imports only the standard library. Each answer is a line of JSON, and then the body
in chunks. A line with its length comes before each chunk, and the last is empty.
"""

import json
import signal
import sys
from contextlib import closing
from http.client import HTTPConnection

_CHUNK_BYTES = 1 << 18
_IDLE_SECONDS = 600  # it must not outlive a CLI that was killed


def _relay(port: int, address: str) -> None:
    out = sys.stdout.buffer
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("GET", address)
        response = connection.getresponse()
        headers = {name.lower(): value for name, value in response.getheaders()}
        out.write(json.dumps({"status": response.status, "headers": headers}).encode() + b"\n")
        while chunk := response.read(_CHUNK_BYTES):
            signal.alarm(_IDLE_SECONDS)
            out.write(b"%d\n%b" % (len(chunk), chunk))
        if response.length:
            raise ConnectionError("The answer was cut short.")
        out.write(b"0\n")
        out.flush()


def main() -> None:
    signal.alarm(_IDLE_SECONDS)
    while address := sys.stdin.readline().strip():
        signal.alarm(_IDLE_SECONDS)
        _relay(int(sys.argv[1]), address)
