"""Implements the `podium` command. Each subpackage holds a group of commands, and the modules here are shared."""
