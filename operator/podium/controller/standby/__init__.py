"""Keeps pods started for the next runs of a Phase, and gives each to one Submission."""
