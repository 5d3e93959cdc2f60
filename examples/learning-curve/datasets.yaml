# One child Phase for each dataset. The time limits are a backstop: score.py enforces the 10 s budget.
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: learning-curve-iris}
spec:
  title: Iris
  competition: learning-curve
  acceptsSubmissions: false
  mode: Concurrent
  ingestion:
    source: {configMap: {name: learning-curve-ingestion}}
    command: [python, $program/ingest.py, $input, $output, $submission_program]
    timeLimitSeconds: 120
  scoring:
    source: {configMap: {name: learning-curve-scoring}}
    command: [python, $program/score.py, $input, $output]
    timeLimitSeconds: 60
  inputData: {configMap: {name: learning-curve-iris-input}}
  referenceData: {configMap: {name: learning-curve-iris-reference}}
---
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: learning-curve-wine}
spec:
  title: Wine
  competition: learning-curve
  extends: learning-curve-iris
  inputData: {configMap: {name: learning-curve-wine-input}}
  referenceData: {configMap: {name: learning-curve-wine-reference}}
---
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: learning-curve-breast-cancer}
spec:
  title: Breast cancer
  competition: learning-curve
  extends: learning-curve-iris
  inputData: {configMap: {name: learning-curve-breast-cancer-input}}
  referenceData: {configMap: {name: learning-curve-breast-cancer-reference}}
---
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: learning-curve-digits}
spec:
  title: Digits
  competition: learning-curve
  extends: learning-curve-iris
  inputData: {configMap: {name: learning-curve-digits-input}}
  referenceData: {configMap: {name: learning-curve-digits-reference}}
---
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: learning-curve-diabetes}
spec:
  title: Diabetes
  competition: learning-curve
  extends: learning-curve-iris
  inputData: {configMap: {name: learning-curve-diabetes-input}}
  referenceData: {configMap: {name: learning-curve-diabetes-reference}}
