"""Scores a CSV file of predictions against a solution file.

The referee copies this package into the scoring container, which has no Podium. So it imports nothing else from
Podium, and its own modules only relatively.
"""
