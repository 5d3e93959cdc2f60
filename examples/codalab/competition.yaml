title: Straight line
competition_docker_image: python:3.11-slim
force_submission_to_leaderboard: true
html:
  overview: pages/overview.html
  evaluation: pages/evaluation.html
  terms: pages/terms.html
  data: pages/data.html
phases:
  1:
    phasenumber: 1
    label: Main
    start_date: 2020-01-01
    max_submissions: 50
    execution_time_limit: 120
    is_scoring_only: false
    ingestion_program: ingestion_program.zip
    scoring_program: scoring_program.zip
    input_data: input_data.zip
    reference_data: reference_data.zip
leaderboard:
  leaderboards:
    results: &results {label: Results, rank: 1}
  columns:
    rank:
      leaderboard: *results
      label: Average rank
      sort: asc
      selection_default: 1
      computed: {operation: Avg, fields: "mean_error, worst_error"}
    mean_error: {leaderboard: *results, label: Mean error, sort: asc}
    worst_error: {leaderboard: *results, label: Worst error, sort: asc}
    ran_code: {leaderboard: *results, label: Ran code, sort: desc}
