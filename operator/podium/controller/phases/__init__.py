"""Reconciles Phases: their readiness, schedule, migration and leaderboard."""
