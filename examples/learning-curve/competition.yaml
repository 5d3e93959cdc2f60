apiVersion: podium.dev/v1alpha1
kind: Competition
metadata: {name: learning-curve}
spec:
  title: Learn fast on five datasets
  leaderboard:
    entry: Best
    columns:
    - {name: alc, order: Descending}
    - {name: killed, order: Ascending}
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
