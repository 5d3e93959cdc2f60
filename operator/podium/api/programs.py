"""Defines the settings of programs and of their pods."""

from typing import Annotated, Literal, Self

from pydantic import Field, WithJsonSchema, model_validator

from podium.api.common import Model, Passthrough, Quantity, Size, amount, rules
from podium.api.sources import InnerPath, Named, Source
from podium.contract.metrics import FILE_SCORE, LOWER_IS_BETTER, PRIVATE_PREFIX, MetricName

Image = Annotated[str, Field(min_length=1, max_length=512, pattern=r"^\S+$")]
IndexUrl = Annotated[str, Field(pattern=r"^https?://\S+$", max_length=2000)]
TimeLimit = Annotated[int, Field(ge=1, le=30 * 86400)]


class Resources(Model):
    """Sets a container's requests and limits."""

    requests: dict[str, Quantity] = {}
    """What the container is promised, as in a Pod."""
    limits: dict[str, Quantity] = {}
    """What it may use at most, as in a Pod. GPUs go here: `nvidia.com/gpu: 1`."""

    @model_validator(mode="after")
    def _check_requests_fit_limits(self) -> Self:
        for name in self.requests.keys() & self.limits.keys():
            if amount(self.requests[name]) > amount(self.limits[name]):
                raise ValueError(f"the {name} request is above its limit")
        return self


class Variable(Model):
    """Sets one environment variable."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=200)]
    """The variable's name."""
    value: str | None = None
    """Its value, taken literally."""
    value_from: Passthrough | None = None
    """Where to get the value, as in a Pod."""


class Requirements(Model):
    """Lists the Python packages to install for a program."""

    model_config = rules(("has(self.file) || has(self.packages)", "set file, packages, or both"))

    file: InnerPath | None = None
    """A pip requirements file in the program's source."""
    packages: Annotated[list[Annotated[str, Field(pattern=r"^[^\n]+$")]], Field(max_length=200)] | None = None
    """Further requirements, one each, as pip takes them."""
    ignore_pins: bool = False
    """Drops versions, for pins that no longer install."""
    index_url: IndexUrl | None = None
    """The package index. Default: the chart's `packageIndexUrl`, or else pip's own."""


class Evaluator(Model):
    """Names the AIcrowd evaluator class to call, and its arguments."""

    module: Annotated[str, Field(min_length=1, max_length=300)] = "evaluator"
    """The module, such as `evaluator` or `task1.evaluate`, or its file's path in the source."""
    class_: Annotated[str, Field(min_length=1, max_length=200, alias="class")] = "AIcrowdEvaluator"
    """The class with the `_evaluate` method."""
    ground_truth_path: InnerPath | None = None
    """Within the reference data, or else the source. Default: the reference data's only file, or its folder."""
    keywords: Passthrough | None = None
    """Further arguments for the constructor."""


Heading = Annotated[str, Field(min_length=1, max_length=200)]
# The schema leaves this untyped, because it cannot say "a string or a list".
Headings = Annotated[
    Heading | Annotated[list[Heading], Field(min_length=1, max_length=10000)],
    WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True}),
]


class Metric(Model):
    """Scores a CSV file of predictions against the one in the reference data."""

    model_config = rules(
        ("has(self.name) != has(self.file)", "set name or file"),
        ("has(self.order) == has(self.file)", "a metric file needs order, and a built-in metric has its own"),
        ("!has(self.keywords) || has(self.file)", "keywords goes with file"),
        ("!has(self.group) || has(self.name)", "group goes with name"),
    )

    name: MetricName | None = None
    """A built-in metric. Its score has the same name."""
    file: InnerPath | None = None
    """A Kaggle metric file in `source`, with a `score` function. Its score is named `score`."""
    order: Literal["Ascending", "Descending"] | None = None
    """With `file`: Ascending means that lower is better."""
    keywords: Passthrough | None = None
    """With `file`: further arguments for `score`."""
    id: Heading | None = None
    """The column that names each row. Default: the solution's column `id`, or else its first."""
    target: Headings | None = None
    """The column to predict, or a list of them. Default: all others."""
    usage: Heading | None = None
    """The solution's column of Public, Private and Ignored. Private rows give `private_<score>`. Default: a column
    named Usage, if there is one, but then the default leaderboard has no private column."""
    group: Heading | None = None
    """With `name`: the solution's column, such as the patient, whose rows are resampled as one for confidence
    intervals. Default: each row by itself."""

    @model_validator(mode="after")
    def _check_group_has_name(self) -> Self:
        if self.group and not self.name:
            raise ValueError("group goes with name")
        return self

    @property
    def key(self) -> str:
        """Returns the name of the public score."""
        return self.name or FILE_SCORE

    @property
    def private_key(self) -> str:
        return PRIVATE_PREFIX + self.key

    @property
    def ascending(self) -> bool:
        return self.order == "Ascending" or self.name in LOWER_IS_BETTER


class Container(Model):
    """Configures the container that a program runs in."""

    image: Image | None = None
    """Any image that has `sh`. Default: the Competition's."""
    resources: Resources = Resources()
    """Merged with the chart's default requests and limits. A value that is set here wins."""
    env: Annotated[list[Variable], Field(max_length=100)] = []
    """Environment variables."""
    requirements: Requirements | None = None
    """Python packages, installed once with this program's image, before the Phase is Ready."""
    time_limit_seconds: TimeLimit = 600
    """Wall-clock time, counted from the command's start. For scoring in Concurrent mode, from ingestion's end."""

    @property
    def requirements_file(self) -> str | None:
        return self.requirements.file if self.requirements else None


class Program(Container):
    """Adds an organiser's files and command to a container."""

    source: Source | None = None
    """The program's files. Leave it out if they are in the image."""
    command: Annotated[list[str], Field(min_length=1, max_length=200)] | None = None
    """The words to run, with no shell. They may hold variables such as `$input`. Default: its `metadata` file's."""


class Scoring(Program):
    """Describes the scoring program, which is a command, a metric or an AIcrowd evaluator."""

    model_config = rules(
        ("!(has(self.command) && has(self.evaluator))", "set command or evaluator, not both"),
        ("!has(self.metric) || !(has(self.command) || has(self.evaluator))", "a metric needs no command or evaluator"),
        (
            "!has(self.metric) || has(self.metric.file) == has(self.source)",
            "a metric file needs a source, and a built-in metric takes none",
        ),
    )

    evaluator: Evaluator | None = None
    """Calls an AIcrowd evaluator class in place of a command."""
    metric: Metric | None = None
    """Computes a metric in place of a command. It runs in the chart's runtime image, unless `image` is set here."""


class PodOptions(Model):
    """Configures the pods that Podium creates for a Competition or a Phase."""

    labels: dict[str, str] = {}
    """For the Job and its pod, such as `kueue.x-k8s.io/queue-name`."""
    annotations: dict[str, str] = {}
    """For the pod."""
    node_selector: dict[str, str] = {}
    """As in a Pod."""
    affinity: Passthrough | None = None
    """As in a Pod."""
    tolerations: list[Passthrough] | None = None
    """As in a Pod."""
    runtime_class_name: str | None = None
    """As in a Pod."""
    priority_class_name: str | None = None
    """As in a Pod."""
    image_pull_secrets: list[Named] | None = None
    """As in a Pod."""
    scratch_size: Size | None = None
    """How much a run may write. Default: 10Gi."""
    shm_size: Size | None = None
    """The size of /dev/shm, which counts as memory. Default: 1Gi."""
    start_timeout_seconds: Annotated[int, Field(ge=1, le=30 * 86400)] | None = None
    """How long a pod may take to be scheduled, pull its images and start. Default: 1800."""

    def over(self, base: "PodOptions") -> "PodOptions":
        """Returns `base` overridden by these options. Labels, annotations and node selectors are merged."""
        overrides, merged = self.json_dict(), base.json_dict()
        for key, value in overrides.items():
            merged[key] = merged[key] | value if key in ("labels", "annotations", "nodeSelector") else value
        return PodOptions.model_validate(merged)

    def without_placement(self) -> "PodOptions":
        """Returns only the sizes, the time-out and the pull Secrets."""
        kept = ("scratch_size", "shm_size", "start_timeout_seconds", "image_pull_secrets")
        return PodOptions(**{name: getattr(self, name) for name in kept})

    @property
    def scratch_bytes(self) -> int:
        return int(amount(self.scratch_size or "10Gi"))

    @property
    def start_timeout(self) -> int:
        return self.start_timeout_seconds or 1800
