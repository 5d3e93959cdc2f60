"""Builds the Kubernetes objects that Podium creates, with pure functions."""
