# yaml-language-server: $schema=../../schema/podium.schema.json
apiVersion: podium.dev/v1alpha1
kind: Competition
metadata: {name: course}
spec:
  title: Who passes the exam?
  site: {}
  registration: Closed  # the class list is the only way in
  pages:
  - {name: overview, source: {local: overview.md}}
---
# yaml-language-server: $schema=../../schema/podium.schema.json
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: course}
spec:
  competition: course
  title: Assignment
  endTime: 2099-06-30T23:59:00Z
  quota: {perDay: 2, countFailed: true}
  scoring:
    metric: {name: auc, id: id, target: passed, usage: Usage}
  referenceData: {local: solution.csv}
  leaderboard:
    entry: Chosen
    choose: {count: 2, fillBy: auc}
    sortBy: private_auc
    columns: [{name: auc, label: Public AUC}, {name: private_auc, label: Private AUC}]
    uncertainty: {score: auc, level: 0.95}
  downloads:
  - {title: Data, source: {local: data}}
  - {title: Sample submission, source: {local: sample_submission.csv}}
---
# yaml-language-server: $schema=../../schema/podium.schema.json
apiVersion: podium.dev/v1alpha1
kind: Submission
metadata: {name: course-guessing}
spec:
  phase: course
  participant: Guessing
  baseline: true
  source: {local: sample_submission.csv}
