"""Reconciles Competitions: their volume, their site, and the staging of their sources."""
