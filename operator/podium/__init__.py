"""Podium evaluates machine-learning competitions on Kubernetes."""
