"""Holds the commands that check, try and apply a competition."""
