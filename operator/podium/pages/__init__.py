"""Reads organisers' pages: the site shows the result, and `podium validate` reports what was lost."""
