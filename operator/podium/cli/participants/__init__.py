"""Holds the commands that manage participants and their site, and the client of that site."""
