apiVersion: podium.dev/v1alpha1
kind: Competition
metadata: {name: segmentation}
spec:
  title: Find the lesion
  site: {}
  registration: Approval  # a name decides whose images a participant may run
  pages:
  - {name: overview, source: {local: overview.md}}
  pod:
    imagePullSecrets: [{name: registry}]  # a login that can pull every participant's images
---
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: segmentation}
spec:
  competition: segmentation
  title: Test set
  quota: {perDay: 3}
  submissionImages:
    allowed: ["registry.example.org/segmentation/{participant}/"]
    maxSize: 1Gi
    timeLimitSeconds: 60
    # resources: {limits: {nvidia.com/gpu: 1}}
  inputData: {local: test/scans}
  referenceData: {local: test/masks}
  scoring:
    source: {local: scoring}
    command: [python3, score.py, $hidden, $predictions, $output]
  leaderboard:
    columns:
    - {name: mean_rank, label: Mean rank, precision: 2, computed: {function: MeanRank, overCases: dice}}
    - {name: dice, label: Dice}
    - {name: worst_dice, label: Worst Dice}
    uncertainty: {score: dice}
  downloads:
  - {title: Sample scans and masks, source: {local: sample}}
