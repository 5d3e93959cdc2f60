"""Writes the folder that a new competition starts from."""
