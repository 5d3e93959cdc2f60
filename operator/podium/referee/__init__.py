"""Implements the referee, the trusted process of a run. It lays out folders, keeps time and reads the scores."""
