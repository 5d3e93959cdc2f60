title: Square roots
competition_docker_image: python:3.11-slim
force_submission_to_leaderboard: true
html: {overview: overview.html, evaluation: overview.html, terms: overview.html, data: overview.html}
phases:
  1:
    phasenumber: 1
    label: All
    start_date: 2020-01-01
    is_parallel_parent: true
    is_scoring_only: true
    scoring_program: parent_program.zip
    hidden_columns: score
  2:
    phasenumber: 2
    label: Small
    input_data: small.zip
    <<: &child
      parent_phasenumber: 1
      start_date: 2020-01-01
      is_scoring_only: true
      ingestion_program_only_during_scoring: true
      execution_time_limit: 120
      ingestion_program: ingestion_program.zip
      scoring_program: scoring_program.zip
      reference_data: solutions.zip
      hidden_columns: ave_score, set1_score, set2_score
  3:
    phasenumber: 3
    label: Large
    input_data: large.zip
    <<: *child
leaderboard:
  leaderboards:
    results: &results {label: Results, rank: 1}
  columns:
    ave_score:
      leaderboard: *results
      label: Average rank
      sort: asc
      selection_default: 1
      computed: {operation: Avg, fields: "set1_score, set2_score"}
    set1_score: {leaderboard: *results, label: Small, sort: desc}
    set2_score: {leaderboard: *results, label: Large, sort: desc}
    score: {leaderboard: *results, label: Area under the curve, sort: desc}
