"""Turns CodaLab, AutoDL, Codabench and AIcrowd bundles, and Podium's own manifests, into checked objects.

Start at `load.load`. It recognises the format (importers.py lists them), converts the bundle, applies the options,
and checks the result.
"""
