"""Reads Phases with their effective specs, as the operator and the site see them."""

from collections.abc import Sequence
from dataclasses import dataclass

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.cli import lookup
from podium.cli.reading import parsed
from podium.contract.objects import Json
from podium.kube.api import Api
from podium.kube.resources import COMPETITIONS, PHASES
from podium.rules.effective import effective_in_namespace, effective_phases


@dataclass(frozen=True)
class PhaseInCompetition:
    """Holds a Phase, its Competition, and all that Competition's Phases."""

    phase: Phase
    competition: Competition
    phases: list[Phase]


async def require_phase(api: Api, ns: str, name: str) -> PhaseInCompetition:
    """Returns the Phase in its Competition, or raises a CommandError if either is missing."""
    raw = await lookup.require(api, PHASES, ns, name)
    owner = raw["spec"]["competition"]
    competition = parsed(Competition, await lookup.require(api, COMPETITIONS, ns, owner))
    listed = [other async for other in api.list(PHASES, ns, fields=f"spec.competition={owner}")]
    phases = effective_phases((parsed(Phase, each) for each in [*listed, raw]), competition)
    return PhaseInCompetition(next(phase for phase in phases if phase.name == name), competition, phases)


def phases_in(objects: Sequence[Json]) -> list[Phase]:
    """Returns the Phases among these objects. Their leaderboards are complete only if their Competition is too."""
    phases = [parsed(Phase, raw) for raw in objects if raw["kind"] == "Phase"]
    return effective_in_namespace(phases, (parsed(Competition, raw) for raw in objects if raw["kind"] == "Competition"))
