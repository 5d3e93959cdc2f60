"""Holds the objects that a report is made from, whether a cluster or an export gave them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.cli.reading import disqualified_in, valid_submissions
from podium.cli.report.digests import Origin
from podium.contract.objects import Json
from podium.rules.board import parents_of
from podium.rules.entries import Entry


@dataclass
class Records:
    """Holds a Phase, and the few facts that a report needs of each Submission to it and to its parents."""

    phase: Phase
    competition: Competition
    phases: list[Phase]
    entries: list[Entry] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)  # by Submission
    disqualified: set[str] = field(default_factory=set)

    @property
    def parents(self) -> list[Phase]:
        return parents_of(self.phase, self.phases)

    @property
    def source_phases(self) -> set[str]:
        return {self.phase.name, *(parent.name for parent in self.parents)}

    def add_submissions(self, raws: Iterable[Json]) -> None:
        sources = self.source_phases
        for submission in valid_submissions(raw for raw in raws if raw["spec"]["phase"] in sources):
            self.entries.append(Entry.of(submission))
            self.origins[submission.name] = Origin.of(submission)

    def add_participants(self, raws: Iterable[Json]) -> None:
        self.disqualified.update(disqualified_in(raws, self.competition.name))
