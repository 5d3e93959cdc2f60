"""Talks to the Kubernetes API, caches its objects, and moves files through it."""
