apiVersion: podium.dev/v1alpha1
kind: Competition
metadata: {name: pi}
spec:
  title: The closest value of pi
  leaderboard:
    columns: [{name: error, order: Ascending}]
---
apiVersion: podium.dev/v1alpha1
kind: Phase
metadata: {name: pi}
spec:
  competition: pi
  scoring:
    command: [python, $program/score.py, $predictions, $output]
    source:
      files:
        score.py: |
          import json, math, pathlib, sys

          predictions, output = map(pathlib.Path, sys.argv[1:])
          try:
              answer = float((predictions / "answer.txt").read_text(encoding="utf-8-sig"))
          except (OSError, ValueError):
              sys.exit("Submit a file named answer.txt that holds one number, such as 3.14")
          (output / "scores.json").write_text(json.dumps({"error": abs(answer - math.pi)}))
---
apiVersion: podium.dev/v1alpha1
kind: Submission
metadata: {name: pi-red-1}
spec:
  phase: pi
  participant: team-red
  source:
    files: {answer.txt: "3.14"}
