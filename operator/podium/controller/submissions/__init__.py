"""Reconciles Submissions. `reconciler` calls the stages: `observe`, `decide`, record, act and `announce`."""
