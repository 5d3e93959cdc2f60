"""Holds the commands that make, read and change Submissions."""
