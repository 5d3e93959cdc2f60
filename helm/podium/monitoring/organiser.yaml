# The template makes a Grafana dashboard of this. SELECTED stands for the chosen namespaces and competitions.
title: Podium competition
panels:
- {title: Submissions, legend: "{{phase}} {{state}}", expr: "sum by (phase, state) (podium_submissions{SELECTED}) > 0"}
- {title: Phases ready, legend: "{{phase}}", expr: "max by (phase) (podium_phase_ready{SELECTED})"}
- {title: Slots in use, legend: "{{competition}}", expr: "sum by (competition) (podium_slots_in_use{SELECTED})"}
- {title: Runs waiting, legend: "{{competition}}", expr: "sum by (competition) (podium_runs_waiting{SELECTED})"}
- title: Longest wait now
  unit: s
  legend: "{{competition}}"
  expr: max by (competition) (podium_oldest_waiting_seconds{SELECTED})
- title: Wait for a slot, 95th percentile
  unit: s
  legend: "{{competition}}"
  expr: histogram_quantile(0.95, sum by (competition, le) (rate(podium_queue_wait_seconds_bucket{SELECTED}[$__rate_interval])))
- title: Runs ended a minute
  legend: "{{reason}}"
  expr: 60 * sum by (reason) (rate(podium_runs_total{SELECTED}[$__rate_interval]))
- title: Run time, median
  unit: s
  legend: "{{phase}}"
  expr: histogram_quantile(0.5, sum by (phase, le) (rate(podium_run_duration_seconds_bucket{SELECTED}[$__rate_interval])))
- title: Programs running, on average
  legend: "{{phase}}"
  expr: sum by (phase) (rate(podium_compute_seconds_total{SELECTED}[$__rate_interval]))
- title: Free space above the reserve
  unit: bytes
  legend: "{{competition}}"
  expr: min by (competition) (podium_volume_free_bytes{SELECTED} - podium_volume_reserve_bytes{SELECTED})
- {title: Sources, legend: "{{state}}", expr: "sum by (state) (podium_sources{SELECTED})"}
