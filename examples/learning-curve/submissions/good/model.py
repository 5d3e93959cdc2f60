"""Softmax regression by gradient descent. It predicts early, then improves."""

import numpy as np


def learn(features, labels, test_features):
    mean, spread = features.mean(axis=0), features.std(axis=0)
    spread[spread == 0] = 1
    train, test = (np.c_[(rows - mean) / spread, np.ones(len(rows))] for rows in (features, test_features))
    targets = np.eye(labels.max() + 1)[labels]
    weights = np.zeros((train.shape[1], targets.shape[1]))
    for steps in (1, 4, 16, 64, 128):
        for _ in range(steps):
            logits = train @ weights
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            weights -= 0.3 * train.T @ (odds / odds.sum(axis=1, keepdims=True) - targets) / len(train)
        yield (test @ weights).argmax(axis=1)
