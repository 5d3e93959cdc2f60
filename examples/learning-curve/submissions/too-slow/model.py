"""A quick guess from the nearest of 20 training rows, then a second round that outlasts the budget."""

import time

import numpy as np


def learn(features, labels, test_features):
    distances = np.linalg.norm(test_features[:, None] - features[:20], axis=2)
    yield labels[distances.argmin(axis=1)]
    time.sleep(3600)
