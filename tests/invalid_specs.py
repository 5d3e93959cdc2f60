"""One spec for each CEL rule of the CRDs that applies on creation: kind, spec, and the rule's message."""

SCORING = {"command": ["true"]}
FILES = {"files": {"a": "1"}}
URL = "https://example.org/a.zip"


def phase(message, **spec):
    whole = {"competition": "contest", "scoring": SCORING} | spec
    return "Phase", {key: value for key, value in whole.items() if value is not None}, message


def computed(message, function, weights=None, **column):
    formula = {"function": function, "of": ["a"]} | ({"weights": weights} if weights else {})
    return phase(message, leaderboard={"columns": [{"name": "a"}, {"name": "b", "computed": formula, **column}]})


INVALID = [
    phase("a Phase needs scoring, or children", scoring=None),
    phase("Concurrent mode needs ingestion or submissionProgram", mode="Concurrent"),
    phase("to accept code, set ingestion or submissionProgram", accepts="Code"),
    phase("endTime must be after startTime", startTime="2030-01-02T00:00:00Z", endTime="2030-01-01T00:00:00Z"),
    phase(
        "a parent only scores: put ingestion, submissionProgram and inputData on its children",
        children=[{"phase": "a"}],
        ingestion=SCORING,
    ),
    phase("set command or evaluator, not both", layout="AIcrowd", scoring=SCORING | {"evaluator": {}}),
    phase("set file, packages, or both", scoring=SCORING | {"requirements": {}}),
    phase("sortBy must name a column", leaderboard={"columns": [{"name": "a"}], "sortBy": "b"}),
    computed("Min and Max take no weights", "Min", [1]),
    computed("give one weight for each column in `of`", "Mean", [1, 2]),
    computed("a computed column has no score or phase", "Mean", score="a"),
    phase("set exactly one of files, url, upload, configMap, secret, claim", referenceData=FILES | {"url": URL}),
    phase("secretRef goes with url", referenceData=FILES | {"secretRef": {"name": "a"}}),
    phase("fromCompetition goes with upload", referenceData={"url": URL, "fromCompetition": "last-year"}),
    phase("set url or source", downloads=[{"title": "Kit"}]),
    phase("path goes with url or upload", downloads=[{"title": "Kit", "source": FILES | {"path": "a"}}]),
    ("Competition", {"pages": [{"name": "a", "content": "", "source": FILES}]}, "set content or source"),
    ("Competition", {"pages": [{"name": "a", "source": FILES | {"sha256": "0" * 64}}]}, "sha256 goes with url"),
    ("Competition", {"logo": FILES | {"filename": "a"}}, "filename goes with url or upload"),
    ("Submission", {"phase": "a", "participant": "a", "source": {}}, "set exactly one of files, url, upload"),
]
