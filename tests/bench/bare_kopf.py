"""Loads a namespace's Submissions with Kopf and nothing else, then prints its peak memory in MB."""

import os
import re
import sys
from pathlib import Path

import kopf

namespace, remaining = sys.argv[1], int(sys.argv[2])


@kopf.on.event("podium.dev", "v1alpha1", "submissions")
async def count(**_):
    global remaining
    if not (remaining := remaining - 1):
        # Read /proc, because getrusage inherits its peak from the parent process.
        print(int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000, flush=True)
        os._exit(0)


kopf.on.login()(kopf.login_with_kubeconfig)
kopf.run(standalone=True, namespaces=[namespace])
