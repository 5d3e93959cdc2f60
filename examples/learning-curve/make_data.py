"""Rewrite data/ from the datasets that ship with scikit-learn. README.md credits their sources."""

from pathlib import Path

from sklearn import datasets
from sklearn.model_selection import train_test_split

MAX_ROWS = 600  # keeps every dataset well inside a ConfigMap


def load():
    yield "iris", *datasets.load_iris(return_X_y=True, as_frame=True)
    yield "wine", *datasets.load_wine(return_X_y=True, as_frame=True)
    yield "breast-cancer", *datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    yield "digits", *datasets.load_digits(return_X_y=True, as_frame=True)
    features, progression = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    yield "diabetes", features, (progression > progression.median()).astype(int)


def main():
    for name, features, labels in load():
        table = features.assign(label=labels).sample(min(len(labels), MAX_ROWS), random_state=0)
        train, test = train_test_split(table, test_size=0.3, stratify=table["label"], random_state=0)
        folder = Path(__file__).parent / "data" / name
        folder.mkdir(parents=True, exist_ok=True)
        for file, part in {"train": train, "test": test.drop(columns="label"), "labels": test["label"]}.items():
            part.to_csv(folder / f"{file}.csv", index=False, float_format="%g", lineterminator="\n")


if __name__ == "__main__":
    main()
