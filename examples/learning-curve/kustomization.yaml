apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [competition.yaml, datasets.yaml]
generatorOptions: {disableNameSuffixHash: true}
configMapGenerator:
- {name: learning-curve-kit, files: [submissions/weak/model.py]}
- {name: learning-curve-ingestion, files: [programs/ingest.py]}
- {name: learning-curve-scoring, files: [programs/score.py, programs/plot.py]}
- {name: learning-curve-aggregate, files: [programs/aggregate.py]}
- {name: learning-curve-iris-input, files: [data/iris/train.csv, data/iris/test.csv]}
- {name: learning-curve-iris-reference, files: [data/iris/labels.csv]}
- {name: learning-curve-wine-input, files: [data/wine/train.csv, data/wine/test.csv]}
- {name: learning-curve-wine-reference, files: [data/wine/labels.csv]}
- {name: learning-curve-breast-cancer-input, files: [data/breast-cancer/train.csv, data/breast-cancer/test.csv]}
- {name: learning-curve-breast-cancer-reference, files: [data/breast-cancer/labels.csv]}
- {name: learning-curve-digits-input, files: [data/digits/train.csv, data/digits/test.csv]}
- {name: learning-curve-digits-reference, files: [data/digits/labels.csv]}
- {name: learning-curve-diabetes-input, files: [data/diabetes/train.csv, data/diabetes/test.csv]}
- {name: learning-curve-diabetes-reference, files: [data/diabetes/labels.csv]}
