"""Always the most common class."""

import numpy as np


def learn(features, labels, test_features):
    yield np.full(len(test_features), np.bincount(labels).argmax())
