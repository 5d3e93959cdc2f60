"""Fits a straight line."""

from statistics import linear_regression


def fit(points):
    slope, intercept = linear_regression(*zip(*points, strict=True))
    return lambda x: slope * x + intercept
