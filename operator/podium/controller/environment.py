"""Reads the operator's environment variables. The chart sets them in a pod, and `.local/env` in a checkout."""

import os
import socket
from dataclasses import dataclass
from typing import Self

import kopf

from podium.api.settings import VARIABLE, Settings

_REQUIRED = (VARIABLE, "POD_NAMESPACE", "LEASE_NAME")


@dataclass(frozen=True)
class Environment:
    """The chart's values, the Lease to compete for, and this process's name."""

    settings: Settings
    lease_namespace: str
    lease_name: str
    identity: str  # what the Lease calls this process
    in_pod: bool

    @classmethod
    def read(cls) -> Self:
        if missing := [name for name in _REQUIRED if not os.environ.get(name)]:
            raise kopf.PermanentError(f"Set {', '.join(missing)}. In a checkout: make up, then source .local/env")
        pod_name = os.environ.get("POD_NAME")
        return cls(
            settings=Settings.model_validate_json(os.environ[VARIABLE]),
            lease_namespace=os.environ["POD_NAMESPACE"],
            lease_name=os.environ["LEASE_NAME"],
            identity=pod_name or f"{socket.gethostname()}-{os.getpid()}",
            in_pod=bool(pod_name),
        )
