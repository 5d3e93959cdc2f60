# The template makes a Grafana dashboard of this. SELECTED stands for the chosen namespaces and competitions.
title: Podium operator
panels:
- {title: Leader, legend: "{{instance}}", expr: podium_leader}
- title: Memory
  unit: bytes
  legend: "{{instance}}"
  expr: process_resident_memory_bytes and on (job, instance) podium_leader
- title: Reconcile time, 95th percentile
  unit: s
  legend: "{{kind}}"
  expr: histogram_quantile(0.95, sum by (kind, le) (rate(podium_reconcile_duration_seconds_bucket[$__rate_interval])))
- title: Event to Job, 95th percentile
  unit: s
  legend: delay
  expr: histogram_quantile(0.95, sum by (le) (rate(podium_job_delay_seconds_bucket[$__rate_interval])))
- {title: API writes a second, legend: "{{resource}}", expr: "sum by (resource) (rate(podium_api_writes_total[$__rate_interval]))"}
- {title: API errors a second, legend: "{{code}}", expr: "sum by (code) (rate(podium_api_errors_total[$__rate_interval]))"}
- {title: Slots in use, legend: "{{namespace}}", expr: "sum by (namespace) (podium_slots_in_use{SELECTED})"}
- title: Start-up overhead, median
  unit: s
  legend: "{{namespace}}"
  expr: histogram_quantile(0.5, sum by (namespace, le) (rate(podium_run_overhead_seconds_bucket{SELECTED}[$__rate_interval])))
- title: Lost runs retried a minute
  legend: "{{namespace}}"
  expr: 60 * sum by (namespace) (rate(podium_run_retries_total{SELECTED}[$__rate_interval]))
- title: Platform failures a minute
  legend: "{{namespace}}"
  expr: 60 * sum by (namespace) (rate(podium_platform_failures_total{SELECTED}[$__rate_interval]))
- {title: Time spent staging, unit: s, legend: "{{reason}}", expr: "sum by (reason) (podium_staging_duration_seconds_sum{SELECTED})"}
- {title: Network isolated, legend: "{{namespace}}", expr: "min by (namespace) (podium_network_isolated{SELECTED})"}
