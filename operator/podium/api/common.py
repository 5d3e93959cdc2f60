"""Defines the base classes, field types and helpers that all the API models use."""

import hashlib
import json
import os
import re
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic.alias_generators import to_camel

from podium.contract import labels
from podium.contract.objects import Json

GROUP = "podium.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"


class Model(BaseModel):
    """Is the base of every API model. It is immutable, and its fields are camelCase in JSON."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        populate_by_name=True,
        # Only schemas show the fields' docstrings, and reading them parses each model's source. The CLI may skip that.
        use_attribute_docstrings=os.environ.get("PODIUM_FIELD_DESCRIPTIONS") != "no",
        frozen=True,
        defer_build=True,
    )

    def json_dict(self, defaults: bool = True) -> Json:
        """Returns the model as the API server stores it, with no nulls. `defaults=False` omits default values."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_defaults=not defaults)


def rules(*pairs: tuple[str, str]) -> ConfigDict:
    """Returns a `model_config` that puts CEL rules in the CRD. Each pair is an expression and its message.

    Only the API server evaluates them. For `podium validate`, add a check to bundles/crd_rules.py.
    """
    extension: Json = {"x-kubernetes-validations": [{"rule": rule, "message": message} for rule, message in pairs]}
    return ConfigDict(json_schema_extra=extension)


def digest(value: object, length: int = 10) -> str:
    """Returns a short hash of a JSON value. The order of its keys does not matter."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


_QUANTITY = r"^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$"
_UNITS: dict[str, Decimal] = {
    "": Decimal(1),
    "m": Decimal("0.001"),
    **{unit: Decimal(1000**power) for power, unit in enumerate("kMGTP", 1)},
    **{f"{unit}i": Decimal(1024**power) for power, unit in enumerate("KMGTP", 1)},
}


def amount(quantity: str | float) -> Decimal:
    """Returns the number that a Kubernetes quantity such as `500m` or `10Gi` stands for."""
    if not (match := re.match(_QUANTITY, str(quantity))):
        raise ValueError(f"{quantity!r} is not a quantity such as 2, 500m, 512Mi or 10Gi")
    return Decimal(match[1]) * _UNITS[match[2] or ""]


def _check_quantity(value: str | float) -> str | float:
    amount(value)
    return value


Size = Annotated[
    str | int,
    AfterValidator(_check_quantity),
    WithJsonSchema({"x-kubernetes-int-or-string": True, "pattern": _QUANTITY, "minimum": 0}),
]
# The schema leaves this untyped, because it cannot say "a string or any number" and people write `cpu: 0.5`.
Quantity = Annotated[
    str | int | float, AfterValidator(_check_quantity), WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})
]
Passthrough = Annotated[Json, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
Name = Annotated[str, Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]
ObjectName = Annotated[str, Field(max_length=253, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]
Time = Annotated[AwareDatetime, AfterValidator(lambda time: time.astimezone(UTC))]


def stamp(time: datetime) -> str:
    """Formats a time as Kubernetes does: in UTC, to the second."""
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Meta(Model):
    """Holds the parts of an object's `metadata` that Podium reads."""

    name: Name
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: Time | None = None
    deletion_timestamp: Time | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class Condition(Model):
    """Reports one aspect of an object's state."""

    type: str
    """What the condition is about."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """Why, in one word."""
    message: str = ""
    """Why, in a sentence."""
    last_transition_time: Time
    """When `status` last changed."""
    observed_generation: int | None = None
    """The generation of the spec that this is about."""


def find_condition(conditions: list[Condition], kind: str) -> Condition | None:
    return next((condition for condition in conditions if condition.type == kind), None)


def with_condition(
    conditions: list[Condition],
    kind: str,
    holds: bool | None,
    reason: str,
    message: str,
    now: datetime,
    generation: int | None = None,
) -> list[Condition]:
    """Returns the conditions with this one added or replaced. Its time changes only when its status does."""
    status: Literal["True", "False", "Unknown"] = "Unknown" if holds is None else "True" if holds else "False"
    old = find_condition(conditions, kind)
    new = Condition(
        type=kind,
        status=status,
        reason=reason,
        message=message,
        last_transition_time=old.last_transition_time if old and old.status == status else now,
        observed_generation=generation,
    )
    return [new if condition is old else condition for condition in conditions] if old else [*conditions, new]


class PrinterColumn(Model):
    """Describes a column of `kubectl get`."""

    name: str
    json_path: str
    type: str = "string"
    priority: int = 0


class Object(Model):
    """Is the base of every kind. Its class variables go into the kind's CRD."""

    short_names: ClassVar[tuple[str, ...]]
    categories: ClassVar[tuple[str, ...]] = ("podium",)
    printer_columns: ClassVar[tuple[PrinterColumn, ...]]
    selectable_fields: ClassVar[tuple[str, ...]] = ()
    object_rules: ClassVar[tuple[tuple[str, str], ...]] = ()  # CEL rules that see both spec and status

    metadata: Meta

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def is_being_restored(self) -> bool:
        return labels.RESTORING in self.metadata.labels

    def reference(self) -> Json:
        return {"apiVersion": API_VERSION, "kind": type(self).__name__, "name": self.name, "uid": self.metadata.uid}


READY_COLUMNS = (
    PrinterColumn(name="Ready", json_path='.status.conditions[?(@.type=="Ready")].status'),
    PrinterColumn(name="Reason", json_path='.status.conditions[?(@.type=="Ready")].reason'),
    PrinterColumn(name="Message", json_path='.status.conditions[?(@.type=="Ready")].message', priority=1),
)
