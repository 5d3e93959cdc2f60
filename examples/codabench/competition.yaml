version: 2
title: Counting
docker_image: python:3.11-slim
image: logo.svg
terms: terms.md
pages:
- {title: Overview, file: overview.md}
tasks:
- index: 0
  name: Words
  ingestion_program: ingestion_program
  scoring_program: scoring_program
  input_data: input_data
  reference_data: words
- index: 1
  name: Letters
  ingestion_program: ingestion_program
  scoring_program: scoring_program
  input_data: input_data
  reference_data: letters
solutions:
- {index: 0, tasks: [0, 1], path: solution}
phases:
- index: 0
  name: Main
  start: 2020-01-01
  execution_time_limit: 120
  tasks: [0, 1]
leaderboards:
- title: Results
  key: results
  submission_rule: Force_Best
  primary_index: 0
  columns:
  - {index: 0, key: overall, title: Overall, sorting: desc, computation: avg, computation_indexes: [1, 2]}
  - {index: 1, key: exact, title: Exact, sorting: desc}
  - {index: 2, key: close, title: Within one, sorting: desc}
