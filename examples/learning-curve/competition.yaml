apiVersion: podium.dev/v1alpha1
kind: Competition
metadata: {name: learning-curve}
spec:
  title: Learn fast on five datasets
  description: Train a classifier against the clock. The sooner it predicts well, the more it scores.
  site: {}
  terms: Submit only code that you have the right to share.
  pages:
  - name: overview
    content: |
      ## The task

      Send a folder or a zip with a `model.py`. It is trained in rounds on five small datasets, and predicts after
      each round. The starting kit, under [Phases](/phases), holds a model to begin with.
  - name: evaluation
    content: |
      Each dataset is scored by `alc`, the area under its learning curve, and the leaderboard by their average.
      A model that is still training at the end of its budget is stopped, and keeps what it has earned.
  leaderboard:
    entry: Best
    columns:
    - {name: alc, order: Descending}
    - {name: killed, order: Ascending, precision: 0}
    - {name: iris, score: alc, phase: learning-curve-iris, order: Descending}
    - {name: wine, score: alc, phase: learning-curve-wine, order: Descending}
    - {name: breast-cancer, score: alc, phase: learning-curve-breast-cancer, order: Descending}
    - {name: digits, score: alc, phase: learning-curve-digits, order: Descending}
    - {name: diabetes, score: alc, phase: learning-curve-diabetes, order: Descending}
---
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: learning-curve}
spec:
  competition: learning-curve
  title: Five datasets
  color: teal
  downloads:
  - {title: Starting kit, source: {configMap: {name: learning-curve-kit}}}
  children:
  - {phase: learning-curve-iris}
  - {phase: learning-curve-wine}
  - {phase: learning-curve-breast-cancer}
  - {phase: learning-curve-digits}
  - {phase: learning-curve-diabetes}
  scoring:
    source: {configMap: {name: learning-curve-aggregate}}
    command: [python, $program/aggregate.py, $input, $output, "5"]
    timeLimitSeconds: 60
