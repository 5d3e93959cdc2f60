"""Holds the commands that show a leaderboard and decide what stands on it."""
