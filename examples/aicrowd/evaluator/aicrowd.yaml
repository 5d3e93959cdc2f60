challenge:
  name: Capitals
  template: simple-evaluator
  version: "0.1"
