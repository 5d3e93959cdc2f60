"""Computes what a leaderboard needs from scores for each case: mean ranks, and intervals for ranks and scores."""
