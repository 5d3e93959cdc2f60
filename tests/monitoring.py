"""The chart's alerts and dashboards, as Helm renders them."""

import json
import subprocess
from functools import cache
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


@cache
def rendered(kind):
    switches = ",".join(f"monitoring.{name}=true" for name in ("serviceMonitor", "alerts", "dashboards"))
    command = ["helm", "template", "podium", ROOT / "helm/podium", "--set", f"{switches},crds.install=false"]
    text = subprocess.check_output([*command, "--kube-version=1.34.0", "--set", "monitoring.labels.release=stack"])
    return [found for found in yaml.safe_load_all(text) if found and found["kind"] == kind]


def dashboards():
    return [json.loads(text) for found in rendered("ConfigMap") for text in found["data"].values()]
