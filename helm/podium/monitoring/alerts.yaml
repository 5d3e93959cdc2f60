# Each alert has a section of its name in docs/admins/runbook.md.
- alert: PodiumNoLeader
  expr: absent(podium_leader == 1)
  for: 2m
  labels: {severity: critical}
  annotations: {summary: "No Podium operator is acting, so nothing is admitted, started or recorded."}
- alert: PodiumQueueNotMoving
  expr: |
    max by (namespace, competition) (podium_oldest_waiting_seconds) > 3600
    and on (namespace, competition) max by (namespace, competition) (podium_slots) > 0
    unless on (namespace, competition) sum by (namespace, competition) (increase(podium_runs_total[1h])) > 0
  for: 5m
  labels: {severity: warning}
  annotations: {summary: "Submissions to {{ $labels.competition }} have waited an hour, and no run has ended."}
- alert: PodiumPlatformFailuresRising
  expr: |
    sum by (namespace, competition) (increase(podium_platform_failures_total[15m]))
    + sum by (namespace, competition) (increase(podium_run_retries_total[15m])) > 3
  for: 1m
  labels: {severity: warning}
  annotations: {summary: "Runs of {{ $labels.competition }} fail or are lost through no fault of their participants."}
- alert: PodiumPhaseNotReady
  expr: max by (namespace, competition, phase) (podium_phase_ready) == 0
  for: 15m
  labels: {severity: warning}
  annotations: {summary: "Phase {{ $labels.phase }} cannot run Submissions."}
- alert: PodiumVolumeFilling
  expr: |
    max by (namespace, competition) (
      podium_volume_free_bytes - podium_volume_reserve_bytes < clamp_max(podium_volume_size_bytes / 10, 10 * 2^30)
    )
  for: 5m
  labels: {severity: warning}
  annotations: {summary: "The volume of {{ $labels.competition }} is nearly full. Uploads and runs fail once it is."}
- alert: PodiumNetworkNotIsolated
  expr: max by (namespace, competition) (podium_network_isolated) == 0
  for: 1m
  labels: {severity: warning}
  annotations: {summary: "Submitted code in {{ $labels.competition }} found the network open."}
