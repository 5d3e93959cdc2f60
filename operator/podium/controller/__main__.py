"""Starts Kopf in the operator's pod, with the handlers of `handlers`."""

import logging
import os
import signal
import threading
import time

import kopf

from podium.controller import handlers, logs  # noqa: F401 (importing the handlers registers them)
from podium.controller.environment import Environment
from podium.controller.replica import RESTART_DELAY_SECONDS, restart_process

_LIVENESS_URL = "http://*:8081/healthz"  # * is every address, in IPv4 and IPv6

log = logging.getLogger("podium.controller")


def main() -> None:
    settings = Environment.read().settings
    logs.configure(settings.log_level)
    # Exit on SIGTERM until Kopf sets its own handler. PID 1 ignores a signal that has none.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    started = threading.Event()
    try:
        kopf.run(
            namespaces=settings.watch_namespaces,
            clusterwide=not settings.watch_namespaces,
            liveness_endpoint=_LIVENESS_URL,
            ready_flag=started,
        )
    except Exception:
        if not started.is_set():
            raise
        log.exception("Kopf stopped; starting again")
        time.sleep(RESTART_DELAY_SECONDS)
        restart_process()


main()
