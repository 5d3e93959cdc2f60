"""Renders the chart with Helm, for the tests of its alerts and dashboards."""

import json
import subprocess
from functools import cache
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


@cache
def rendered(kind):
    """Returns the chart's objects of this kind, with all monitoring switched on."""
    switches = ",".join(f"monitoring.{name}=true" for name in ("serviceMonitor", "alerts", "dashboards"))
    command = ["helm", "template", "podium", ROOT / "helm/podium", "--set", f"{switches},crds.install=false"]
    text = subprocess.check_output([*command, "--kube-version=1.34.0", "--set", "monitoring.labels.release=stack"])
    return [manifest for manifest in yaml.safe_load_all(text) if manifest and manifest["kind"] == kind]


def dashboards():
    return [json.loads(text) for config_map in rendered("ConfigMap") for text in config_map["data"].values()]
