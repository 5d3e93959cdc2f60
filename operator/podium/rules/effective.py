"""Works out the specs that apply to a Competition's Phases: with what each inherits, and what its metric implies.

All other rules take Phases in this form.
"""

from collections.abc import Iterable, Sequence

from podium.api.competition import Competition, CompetitionSpec
from podium.api.phase import Phase, PhaseSpec
from podium.api.site import Feedback
from podium.contract.reasons import Failure
from podium.rules.inheritance import inherited
from podium.rules.metric_boards import leaderboard_with_metrics


class _BlindChildSpec(PhaseSpec):
    """The spec of a child that is blind because a parent is. Its `feedback` stays its own, for its other parents."""

    @property
    def is_blind(self) -> bool:
        return True


def effective_phases(phases: Iterable[Phase], competition: Competition | None) -> list[Phase]:
    """Returns the Phases, which belong to one Competition, with their effective specs."""
    stated = {phase.name: phase for phase in phases}
    extended = {name: with_spec(phase, _inherited_or_blind(phase, stated)) for name, phase in stated.items()}
    for name in {child.phase for phase in extended.values() if phase.spec.is_blind for child in phase.spec.children}:
        if (child := extended.get(name)) and child.spec.accepts_submissions:
            extended[name] = with_spec(child, _BlindChildSpec.model_construct(**dict(child.spec)))
    if not competition:
        return list(extended.values())
    boards = {name: leaderboard_with_metrics(phase, competition, extended) for name, phase in extended.items()}
    return [
        phase
        if boards[name] is phase.spec.leaderboard
        else with_spec(phase, phase.spec.model_copy(update={"leaderboard": boards[name]}))
        for name, phase in extended.items()
    ]


def effective_in_namespace(phases: Iterable[Phase], competitions: Iterable[Competition]) -> list[Phase]:
    """Does the same for the Phases of any number of Competitions, and keeps their order."""
    phases, by_name = list(phases), {competition.name: competition for competition in competitions}
    effective = {
        each.name: each
        for owner in {phase.spec.competition for phase in phases}
        for each in effective_phases((phase for phase in phases if phase.spec.competition == owner), by_name.get(owner))
    }
    return [effective[phase.name] for phase in phases]


def with_spec(phase: Phase, spec: PhaseSpec) -> Phase:
    return phase if spec is phase.spec else phase.model_copy(update={"spec": spec})


class EffectiveSpecs:
    """Remembers one Competition's effective specs until a stated one changes. Statuses change far more often."""

    def __init__(self) -> None:
        self._stated: tuple[CompetitionSpec | None, dict[str, PhaseSpec]] = None, {}
        self._changed: dict[str, PhaseSpec] = {}

    def of(self, phases: Sequence[Phase], competition: Competition | None) -> dict[str, PhaseSpec]:
        """Returns, by name, the effective specs that differ from the stated ones."""
        stated = competition.spec if competition else None, {phase.name: phase.spec for phase in phases}
        if stated != self._stated:
            pairs = zip(phases, effective_phases(phases, competition), strict=True)
            self._changed = {new.name: new.spec for old, new in pairs if new is not old}
        self._stated = stated  # the next comparison is then one of identities
        return self._changed


def _inherited_or_blind(phase: Phase, phases: dict[str, Phase]) -> PhaseSpec:
    """A Phase that cannot inherit is not Ready. It shows nothing meanwhile, since its base may have been blind."""
    try:
        return inherited(phase, phases)
    except Failure:
        return phase.spec.model_copy(update={"feedback": Feedback(scores="Never")})
