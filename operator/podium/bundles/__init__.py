"""Turns CodaLab, AutoDL, Codabench and AIcrowd bundles into Podium objects."""
