"""Provides a tiny bundle in each format, and short ways to read an import's result."""

CODALAB = """
title: Tiny
phases:
  1: {phasenumber: 1, label: Dev, start_date: 2020-1-5, scoring_program: scorer.zip, reference_data: truth.zip}
  2: {phasenumber: 2, label: Final, start_date: 2020-02-05, scoring_program: scorer, reference_data: truth,
      is_scoring_only: false, ingestion_program: ingest, input_data: inputs, auto_migration: true, max_submissions: 0}
leaderboard:
  columns:
    error: {rank: 2, sort: asc}
    speed: {rank: 3}
    rank: {rank: 1, sort: asc, computed: {operation: Avg, fields: "error, speed", weights: "2, 1"}}
"""
CODABENCH = """
version: 2
title: Tiny
tasks:
- {index: 0, name: A, scoring_program: scorer/, ingestion_program: ingest/, reference_data: truth}
- {index: 1, name: B, scoring_program: scorer/, reference_data: truth}
solutions: [{index: 0, tasks: [0, 1], path: solution}]
phases: [{name: All, start: 2-1-2020, tasks: [0, 1], max_submissions: 0}]
leaderboards:
- submission_rule: Force_Best
  columns: [{key: error, index: 0, sorting: asc}, {key: speed, index: 1, sorting: desc}]
"""
EVALUATOR = "class Judge:\n    def _evaluate(self, payload, context):\n        return {%r: 1}\n"


def specs(imported, kind="Phase"):
    """Returns the specs of this kind by name, and fails if the import had errors."""
    assert errors(imported) == {}
    return {manifest["metadata"]["name"]: manifest["spec"] for manifest in imported.of_kind(kind)}


def errors(imported):
    """Returns each error's message by its key."""
    return {problem.key: problem.message for problem in imported.problems if problem.severity == "error"}


def warnings(imported):
    """Returns all the warnings as one text."""
    return "\n".join(str(problem) for problem in imported.problems if problem.severity == "warning")
