"""Checks the chart's alerts with Prometheus's promtool, and that alerts and metrics are documented."""

import re
import subprocess

import pytest
import yaml

from tests.monitoring import ROOT, dashboards, rendered

LABELS = 'namespace="a",competition="c"'
HEALTHY = {
    'podium_leader{instance="one"}': "1x90",
    'podium_leader{instance="two"}': "0x90",
    f"podium_slots{{{LABELS}}}": "8x90",
    f"podium_oldest_waiting_seconds{{{LABELS}}}": "0+60x90",
    f"podium_runs_total{{{LABELS}}}": "0+1x90",
    f"podium_platform_failures_total{{{LABELS}}}": "0x90",
    f"podium_run_retries_total{{{LABELS}}}": "0x90",
    f'podium_phase_ready{{{LABELS},phase="p"}}': "1x90",
    f"podium_network_isolated{{{LABELS}}}": "1x90",
    f"podium_volume_size_bytes{{{LABELS}}}": "10e9x90",
    f"podium_volume_reserve_bytes{{{LABELS}}}": "5e8x90",
    f"podium_volume_free_bytes{{{LABELS}}}": "2e9x90",
}
CASES = [
    (None, {}),
    # No alert fires for a queue that is paused on purpose.
    (None, {f"podium_runs_total{{{LABELS}}}": "5x90", f"podium_slots{{{LABELS}}}": "0x90"}),
    ("PodiumNoLeader", {'podium_leader{instance="one"}': "0x90"}),
    ("PodiumNoLeader", {'podium_leader{instance="one"}': "1", 'podium_leader{instance="two"}': "0"}),  # not scraped
    ("PodiumQueueNotMoving", {f"podium_runs_total{{{LABELS}}}": "5x90"}),
    ("PodiumPlatformFailuresRising", {f"podium_platform_failures_total{{{LABELS}}}": "0+1x90"}),
    ("PodiumPlatformFailuresRising", {f"podium_run_retries_total{{{LABELS}}}": "0+1x90"}),
    ("PodiumPhaseNotReady", {f'podium_phase_ready{{{LABELS},phase="p"}}': "0x90"}),
    ("PodiumVolumeFilling", {f"podium_volume_free_bytes{{{LABELS}}}": "1.4e9x90"}),
    # A twentieth of a node's large disk is still plenty.
    (None, {f"podium_volume_size_bytes{{{LABELS}}}": "1e12x90", f"podium_volume_free_bytes{{{LABELS}}}": "5e10x90"}),
    ("PodiumNetworkNotIsolated", {f"podium_network_isolated{{{LABELS}}}": "0x90"}),
]


@pytest.mark.parametrize(("alert", "changes"), CASES)
def test_only_the_expected_alert_fires(tmp_path, alert, changes):
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rendered("PrometheusRule")[0]["spec"]))
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "80m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    series = [{"series": name, "values": values} for name, values in (HEALTHY | changes).items()]
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [case]}))
    result = subprocess.run(["promtool", "test", "rules", "test.yaml"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_alert_is_tested_and_has_its_section_in_the_runbook():
    alerts = {rule["alert"] for rule in rendered("PrometheusRule")[0]["spec"]["groups"][0]["rules"]}
    assert alerts == {alert for alert, _ in CASES if alert}
    assert alerts == set(re.findall(r"^## (Podium\w+)", (ROOT / "docs/admins/runbook.md").read_text(), re.MULTILINE))


def test_the_service_monitor_finds_the_service():
    (monitor,), (service,) = rendered("ServiceMonitor"), rendered("Service")
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["spec"]["endpoints"] == [{"port": service["spec"]["ports"][0]["name"], "honorLabels": True}]
    assert monitor["metadata"]["labels"]["release"] == "stack"


def test_there_are_two_dashboards():
    assert [dashboard["uid"] for dashboard in dashboards()] == ["podium-competition", "podium-operator"]


def test_every_metric_is_documented():
    source = "".join((ROOT / f"operator/podium/controller/{name}.py").read_text() for name in ("metrics", "gauges"))
    documented = re.findall(r"`(podium_\w+?)(?:_total)?`", (ROOT / "docs/admins/monitoring.md").read_text())
    assert set(re.findall(r'"(podium_\w+)"', source)) == set(documented)
