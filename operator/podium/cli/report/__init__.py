"""Writes the results paper of a Phase: one HTML page, and its tables and figures."""
