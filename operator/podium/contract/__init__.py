"""Defines what the operator, the pods and the CLI agree on. It uses only the standard library."""
