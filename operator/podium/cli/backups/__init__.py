"""Holds the commands that export, restore and clean a competition."""
