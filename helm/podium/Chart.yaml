apiVersion: v2
name: podium
description: An operator that evaluates machine-learning competitions
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
