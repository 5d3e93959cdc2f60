"""Lists a case for each CEL rule and list key of the CRDs that applies on creation.

The offline check (tests/unit/bundles/test_validate.py) and a real API server (tests/cluster/test_api.py) get the same
cases. Both must refuse the same manifests with the same message, and accept the near misses.
"""

from dataclasses import dataclass

PROGRAM = {"command": ["true"]}
SHA256 = "0" * 64
FILES = {"files": {"a": "1"}}
URL = {"url": "https://example.org/a.zip"}
UPLOAD = {"upload": SHA256}
IMAGE = {"image": "registry.example.org/red/model:1"}
CHILDREN = [{"phase": "a"}]
METRIC_FILE = {"file": "a.py", "order": "Ascending"}
NOON = "2030-01-01T12:00:00Z"


@dataclass(frozen=True)
class RuleCase:
    """Holds manifests that break only this CEL rule, and near misses that break none."""

    message: str
    expression: str  # A test compares it with the CRD's, so whoever changes the rule has to review this case.
    refused: list[dict]
    accepted: list[dict]


@dataclass(frozen=True)
class ListKeyCase:
    """Holds manifests that repeat a key in one list, and near misses that do not."""

    message: str
    refused: list[dict]
    accepted: list[dict]


def manifest(kind, spec, name="one"):
    return {"apiVersion": "podium.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def competition(name="one", **spec):
    return manifest("Competition", spec, name)


def phase(name="one", **spec):
    return manifest("Phase", {"competition": "contest", "scoring": PROGRAM} | spec, name)


def submission(source, name="one", **spec):
    return manifest("Submission", {"phase": "a", "participant": "a", "source": source, **spec}, name)


def participant(*members, name="one"):
    spec = {"competition": "contest", "members": [{"name": member, "tokenHash": SHA256} for member in members]}
    return manifest("Participant", spec, name)


def board(*columns, **fields):
    return phase(leaderboard={"columns": [{"name": "a"}, *columns], **fields})


def computed(function, weights=None, **column):
    of_a = {"function": function, "of": ["a"]} | ({} if weights is None else {"weights": weights})
    return board({"name": "b", "computed": of_a, **column})


MEAN_RANK_ON_A = {"name": "b", "phase": "a", "computed": {"function": "MeanRank", "overCases": "dice"}}


def formula(function="MeanRank", **fields):
    return board({"name": "b", "computed": {"function": function, **fields}})


def metric(source=None, **fields):
    return phase(scoring={"metric": fields, "source": source}, referenceData=URL)


def question(**fields):
    return phase(form=[{"name": "a", **fields}])


def page(name="a", **fields):
    return {"name": name, **fields}


def download(**fields):
    return phase(downloads=[{"title": "Kit", **fields}])


def in_every_place(source):
    """Returns one manifest for each field that takes an organiser's source."""
    return [
        *(phase(**{field: source}) for field in ("inputData", "referenceData")),
        *(phase(**{role: PROGRAM | {"source": source}}) for role in ("ingestion", "scoring")),
        download(source=source),
        *(competition(**{field: source}) for field in ("logo", "assets")),
        competition(pages=[page(source=source)]),
    ]


def of_every_kind(name):
    return [competition(name), phase(name), submission(FILES, name), participant(name=name)]


RULES = [
    RuleCase(
        "Choice and Choices need options, and no other type takes them",
        "has(self.options) == (self.type in ['Choice', 'Choices'])",
        [question(type="Choice"), question(type="Choices"), question(options=["x"])],
        [question(), question(type="Choice", options=["x"]), question(type="Choices", options=["x"])],
    ),
    RuleCase(
        "maxLength goes with Text, LongText or URL",
        "!has(self.maxLength) || self.type in ['Text', 'LongText', 'URL']",
        [question(type="Checkbox", maxLength=5), question(type="Choice", options=["x"], maxLength=5)],
        [question(maxLength=5), question(type="LongText", maxLength=5), question(type="URL", maxLength=50)],
    ),
    RuleCase(
        "a name has at most 63 characters",
        "size(self.metadata.name) <= 63",
        of_every_kind("x" * 64),
        of_every_kind("x" * 63),
    ),
    RuleCase(
        "a Phase needs scoring, or children",
        "has(self.scoring) || (has(self.children) && size(self.children) > 0) || has(self.extends)",
        [phase(scoring=None), phase(scoring=None, children=[])],
        [phase(), phase(scoring=None, extends="a"), phase(children=[]), phase(scoring=None, children=CHILDREN)],
    ),
    RuleCase(
        "Concurrent mode needs ingestion or submissionProgram",
        "self.mode != 'Concurrent' || has(self.ingestion) || has(self.submissionProgram) || has(self.extends)",
        [phase(mode="Concurrent"), phase(mode="Concurrent", children=CHILDREN)],
        [
            phase(mode="Concurrent", **way)
            for way in ({"ingestion": PROGRAM}, {"submissionProgram": {}}, {"extends": "a"})
        ],
    ),
    RuleCase(
        "to accept code, set ingestion or submissionProgram",
        "!has(self.accepts) || self.accepts == 'Results' || has(self.ingestion) || has(self.submissionProgram) || "
        "has(self.submissionImages) || (has(self.children) && size(self.children) > 0) || has(self.extends)",
        [phase(accepts="Code"), phase(accepts="Either", children=[])],
        [
            phase(accepts="Results"),
            phase(accepts="Code", extends="a"),
            phase(accepts="Code", ingestion=PROGRAM),
            phase(accepts="Either", submissionProgram={}),
            phase(accepts="Code", children=CHILDREN),
            phase(accepts="Either", submissionImages={}),
        ],
    ),
    RuleCase(
        "SeparatePods and submissionImages need Sequential mode",
        "self.mode != 'Concurrent' || (self.isolation != 'SeparatePods' && !has(self.submissionImages))",
        [
            phase(mode="Concurrent", ingestion=PROGRAM, **apart)
            for apart in ({"isolation": "SeparatePods"}, {"submissionImages": {}})
        ],
        [
            phase(mode="Concurrent", ingestion=PROGRAM, isolation="SharedPod"),
            phase(ingestion=PROGRAM, isolation="SeparatePods", submissionImages={}),
        ],
    ),
    RuleCase(
        "endTime must be after startTime",
        "!has(self.startTime) || !has(self.endTime) || self.startTime < self.endTime",
        [phase(startTime=NOON, endTime=end) for end in ("2030-01-01T11:59:59Z", NOON, "2030-01-01T13:00:00+02:00")],
        [
            phase(startTime=NOON),
            phase(endTime=NOON),
            *(phase(startTime=NOON, endTime=end) for end in ("2030-01-01T12:00:00.5Z", "2030-01-01T11:00:00-02:00")),
        ],
    ),
    RuleCase(
        "a parent only scores: put ingestion, submissionProgram and inputData on its children",
        "!(has(self.children) && size(self.children) > 0) || !(has(self.ingestion) || has(self.submissionProgram) "
        "|| has(self.inputData))",
        [
            phase(children=CHILDREN, ingestion=PROGRAM),
            phase(children=CHILDREN, submissionProgram={}),
            phase(children=CHILDREN, inputData=FILES),
        ],
        [phase(children=CHILDREN, referenceData=FILES), phase(children=[], ingestion=PROGRAM, inputData=FILES)],
    ),
    RuleCase(
        "set command or evaluator, not both",
        "!(has(self.command) && has(self.evaluator))",
        [phase(layout="AIcrowd", scoring=PROGRAM | {"evaluator": {}})],
        [phase(layout="AIcrowd", scoring={"source": URL, "evaluator": {}})],
    ),
    RuleCase(
        "set name or file",
        "has(self.name) != has(self.file)",
        [metric(), metric(URL, name="auc", **METRIC_FILE)],
        [metric(name="auc", target="a"), metric(name="rmse", target=["a", "b"]), metric(URL, **METRIC_FILE)],
    ),
    RuleCase(
        "a metric file needs order, and a built-in metric has its own",
        "has(self.order) == has(self.file)",
        [metric(URL, file="a.py"), metric(name="auc", order="Ascending")],
        [metric(URL, file="a.py", order="Descending")],
    ),
    RuleCase(
        "keywords goes with file",
        "!has(self.keywords) || has(self.file)",
        [metric(name="auc", keywords={"a": 1})],
        [metric(URL, keywords={"a": 1}, **METRIC_FILE)],
    ),
    RuleCase(
        "group goes with name",
        "!has(self.group) || has(self.name)",
        [metric(URL, group="patient", **METRIC_FILE)],
        [metric(name="auc", group="patient")],
    ),
    RuleCase(
        "a metric needs no command or evaluator",
        "!has(self.metric) || !(has(self.command) || has(self.evaluator))",
        [phase(scoring={"metric": {"name": "auc"}} | other) for other in (PROGRAM, {"evaluator": {}})],
        [phase(scoring={"metric": {"name": "auc"}, "timeLimitSeconds": 5}, referenceData=URL)],
    ),
    RuleCase(
        "a metric file needs a source, and a built-in metric takes none",
        "!has(self.metric) || has(self.metric.file) == has(self.source)",
        [metric(**METRIC_FILE), metric(URL, name="auc")],
        [metric(URL, **METRIC_FILE)],
    ),
    RuleCase(
        "set file, packages, or both",
        "has(self.file) || has(self.packages)",
        [
            phase(scoring=PROGRAM | {"requirements": {}}),
            phase(ingestion=PROGRAM | {"requirements": {"ignorePins": True}}),
            phase(submissionProgram={"requirements": {}}),
        ],
        [
            phase(scoring=PROGRAM | {"source": URL, "requirements": requirements})
            for requirements in ({"file": "a.txt"}, {"packages": []}, {"file": "a.txt", "packages": ["numpy"]})
        ],
    ),
    RuleCase(
        "sortBy must name a column",
        "!has(self.sortBy) || self.columns.exists(c, c.name == self.sortBy)",
        [board(sortBy="b"), competition(leaderboard={"columns": [{"name": "a", "score": "b"}], "sortBy": "b"})],
        [board(), board({"name": "b"}, sortBy="b")],
    ),
    RuleCase(
        "choose goes with entry: Chosen",
        "!has(self.choose) || self.entry == 'Chosen'",
        [board(choose={"fillBy": "a"}), board(entry="Last", choose={"fillBy": "a"})],
        [board(entry="Chosen"), board(entry="Chosen", choose={"fillBy": "a"})],
    ),
    RuleCase(
        "choose.fillBy must name a column",
        "!has(self.choose) || self.columns.exists(c, c.name == self.choose.fillBy)",
        [board(entry="Chosen", choose={"fillBy": "b"})],
        [board({"name": "b"}, entry="Chosen", choose={"count": 2, "fillBy": "b"})],
    ),
    RuleCase(
        "set test or baseline, not both",
        "!(self.test && self.baseline)",
        [submission(FILES, test=True, baseline=True)],
        [submission(FILES, test=True), submission(FILES, baseline=True)],
    ),
    RuleCase(
        "Min and Max take no weights",
        "!has(self.weights) || !(self.function in ['Min', 'Max'])",
        [computed("Min", [1]), computed("Max", [1])],
        [computed("Min"), computed("Sum", [1])],
    ),
    RuleCase(
        "give one weight for each column in `of`",
        "!has(self.weights) || has(self.of) && size(self.weights) == size(self.of)",
        [computed("Mean", [1, 2]), computed("Mean", []), formula(overCases="a", weights=[1])],
        [computed("Mean"), computed("Mean", [0.5])],
    ),
    RuleCase(
        "set of or overCases",
        "has(self.of) != has(self.overCases)",
        [formula(), formula(of=["a"], overCases="a")],
        [formula(of=["a"]), formula(overCases="a")],
    ),
    RuleCase(
        "overCases goes with MeanRank",
        "!has(self.overCases) || self.function == 'MeanRank'",
        [formula("Mean", overCases="a")],
        [formula(overCases="a", ties="Average")],
    ),
    RuleCase(
        "caseOrder goes with overCases",
        "!has(self.caseOrder) || has(self.overCases)",
        [formula(of=["a"], caseOrder="Ascending")],
        [formula(overCases="a", caseOrder="Ascending")],
    ),
    RuleCase(
        "a computed column has no score or phase",
        "!has(self.computed) || !(has(self.score) || has(self.phase) && !has(self.computed.overCases))",
        [computed("Mean", score="a"), computed("Mean", phase="a")],
        [
            computed("Mean", label="a"),
            phase(children=CHILDREN, leaderboard={"columns": [MEAN_RANK_ON_A]}),
            phase(children=CHILDREN, leaderboard={"columns": [{"name": "b", "score": "a", "phase": "a"}]}),
        ],
    ),
    RuleCase(
        "set exactly one of files, url, upload, configMap, secret, claim",
        "[has(self.files), has(self.url), has(self.upload), has(self.configMap), has(self.secret), "
        "has(self.claim)].exists_one(set, set) || has(self.local)",
        [*in_every_place(FILES | URL), phase(inputData={})],
        [phase(inputData={origin: {"name": "a"}}) for origin in ("configMap", "secret", "claim")],
    ),
    RuleCase(
        "set exactly one of files, url, upload, image",
        "[has(self.files), has(self.url), has(self.upload), has(self.image)].exists_one(set, set) || has(self.local)",
        [submission({}), submission(URL | UPLOAD), submission(FILES | IMAGE)],
        [submission(source) for source in (FILES, URL, UPLOAD, IMAGE)],
    ),
    RuleCase(
        "sha256 goes with url",
        "!has(self.sha256) || has(self.url)",
        [*in_every_place(UPLOAD | {"sha256": SHA256}), submission(FILES | {"sha256": SHA256})],
        [*in_every_place(URL | {"sha256": SHA256}), submission(URL | {"sha256": SHA256})],
    ),
    RuleCase(
        "filename goes with url or upload",
        "!has(self.filename) || has(self.url) || has(self.upload) || has(self.local)",
        [competition(logo=FILES | {"filename": "a"}), submission(FILES | {"filename": "a"})],
        [competition(logo=URL | {"filename": "a"}), submission(UPLOAD | {"filename": "a"})],
    ),
    RuleCase(
        "secretRef goes with url",
        "!has(self.secretRef) || has(self.url)",
        [phase(referenceData=UPLOAD | {"secretRef": {"name": "a"}})],
        [phase(referenceData=URL | {"secretRef": {"name": "a"}})],
    ),
    RuleCase(
        "fromCompetition goes with upload",
        "!has(self.fromCompetition) || has(self.upload)",
        [phase(referenceData=URL | {"fromCompetition": "last-year"})],
        [phase(referenceData=UPLOAD | {"fromCompetition": "last-year"})],
    ),
    RuleCase(
        "path goes with url or upload",
        "!has(self.path) || has(self.url) || has(self.upload) || has(self.local)",
        [download(source=FILES | {"path": "a"}), download(source={"claim": {"name": "a"}, "path": "a"})],
        [
            download(source=source)
            for source in (URL | {"path": "a"}, UPLOAD | {"path": "a"}, {"claim": {"name": "a", "path": "a"}})
        ],
    ),
    RuleCase(
        "set url or source",
        "has(self.url) != has(self.source)",
        [download(), download(source=FILES, **URL)],
        [download(**URL), download(source=FILES)],
    ),
    RuleCase(
        "set content or source",
        "has(self.content) != has(self.source)",
        [competition(pages=[page()]), competition(pages=[page(content="", source=FILES)])],
        [competition(pages=[page(content="")]), competition(pages=[page(source=FILES)])],
    ),
]

# Only the API server refuses these. `podium` resolves them first.
LOCAL = RuleCase(
    "the cluster cannot read a local file; use `podium apply`, or put here the source that `podium upload` prints",
    "!has(self.local)",
    [*in_every_place({"local": "a"}), phase(inputData={"local": "a.zip", "path": "b"}), submission({"local": "a"})],
    [],
)

# The cases for lists whose entries must differ in a key, by the list's field. The API server words this error itself.
LIST_KEYS = {
    "children": ListKeyCase(
        "two entries have the phase 'a'",
        [phase(children=[{"phase": "a"}, {"phase": "a", "folder": "b"}])],
        [phase(children=[{"phase": "a"}, {"phase": "b"}])],
    ),
    "pages": ListKeyCase(
        "two entries have the name 'a'",
        [competition(pages=[page(content="1"), page(content="2")])],
        [competition(pages=[page(content="1"), page("b", content="1")])],
    ),
    "form": ListKeyCase(
        "two entries have the name 'a'",
        [phase(form=[{"name": "a"}, {"name": "a", "type": "URL"}])],
        [phase(form=[{"name": "a"}, {"name": "b"}])],
    ),
    "members": ListKeyCase("two entries have the name 'a'", [participant("a", "a")], [participant("a", "A")]),
    "columns": ListKeyCase("two columns have one name", [board({"name": "a"})], [board({"name": "A"})]),
}
