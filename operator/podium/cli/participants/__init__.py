"""The commands that manage participants, and the client of their site."""
