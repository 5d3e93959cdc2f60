"""What a participant may see of a Submission or a leaderboard. The site asks here, and nowhere else."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath

from podium.api.competition import Competition
from podium.api.leaderboard import Leaderboard
from podium.api.phase import Phase
from podium.api.site import Feedback, When
from podium.contract import volume
from podium.contract.reasons import Reason
from podium.contract.views import Role
from podium.rules.board import Board, leaderboard_of, parents_of, rank
from podium.rules.eligibility import eligible
from podium.rules.entries import Entry

PRIVATE_FOLDER = "private"
PRIVATE_SCORES = "private_"  # AIcrowd's, hidden until the end
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_PAGE_PARTS = (*_PICTURES, ".css", ".js", ".mp4", ".webm")
_LOGS = {volume.log(role, stream): role for role in Role for stream in ("stdout", "stderr")}

# What is said where the program's own words, or even its exit code, could carry what is withheld.
_BLAND: dict[str, str] = {
    Reason.SCORED: "Scored.",
    Reason.INGESTION_FAILED: "The submission crashed. This Phase withholds its output, so try it on the public data.",
    Reason.SCORING_FAILED: "Scoring failed. Check that the submission has the expected form.",
    Reason.NO_SCORES: "Scoring gave no score. Check that the submission has the expected form.",
    Reason.INVALID_SUBMISSION: "The submission does not have the expected form. Check it against the rules.",
    Reason.CHILD_FAILED: "A task failed. Its run says why.",
}
_ABOUT_THE_UPLOAD = (Reason.BAD_ARCHIVE, Reason.TOO_LARGE)


def is_page_part(path: PurePosixPath) -> bool:
    """Whether detailed results may embed this file of the run's folder."""
    return path.is_relative_to(volume.OUTPUT) and path.suffix.lower() in _PAGE_PARTS


@dataclass(frozen=True)
class Rights:
    """For one run. The default is nothing."""

    scores: bool = False
    leaderboard: bool = False
    ingestion_logs: bool = False
    scoring_logs: bool = False
    detailed_results: bool = False
    outputs: bool = False
    ended: bool = False
    hidden_keys: frozenset[str] = frozenset()

    def shown_scores(self, scores: Mapping[str, float] | None) -> dict[str, float] | None:
        if not self.scores or scores is None:
            return None
        return {key: value for key, value in scores.items() if not self._hides(key)}

    def message(self, reason: str, message: str) -> str:
        from_ingestion = reason in (Reason.INGESTION_FAILED, Reason.SCORED)
        if reason == Reason.CHILD_FAILED:
            return _BLAND[reason]
        if reason in _BLAND:
            allowed = self.ingestion_logs if from_ingestion else self.scoring_logs
            # An evaluator's complaint is written for the participant.
            return message if allowed or (reason == Reason.INVALID_SUBMISSION and self.scores) else _BLAND[reason]
        return message if reason in _ABOUT_THE_UPLOAD else message.partition("\n")[0]

    def may_read(self, path: PurePosixPath) -> bool:
        """`path` is within the run's folder."""
        parts = [part.lower() for part in path.parts]
        if not parts or ".." in parts or path.is_absolute():
            return False
        if role := _LOGS.get(str(path)):
            return self.scoring_logs if role is Role.SCORING else self.ingestion_logs
        if parts == [volume.DETAILED_RESULTS]:
            return self.detailed_results
        if parts[0] == volume.PREDICTIONS:  # which can be a copy of the test inputs
            return self.outputs and self.ingestion_logs
        if parts[0] != volume.OUTPUT or PRIVATE_FOLDER in parts:
            return False
        if parts[-1] in ("scores.json", "scores.txt"):
            return self.outputs and self.scoring_logs
        if parts[1:2] == [volume.MEDIA] or parts[-1].endswith(_PICTURES):
            return self.detailed_results
        return self.outputs and (self.detailed_results or not parts[-1].endswith(".html"))

    def _hides(self, key: str) -> bool:
        return key.casefold() in self.hidden_keys or (key.startswith(PRIVATE_SCORES) and not self.ended)


class FeedbackPolicy:
    """One Competition's rules at one moment, for admins or for everyone else."""

    def __init__(self, competition: Competition, phases: Iterable[Phase], now: datetime, admin: bool) -> None:
        self._competition, self._now, self._admin = competition, now, admin
        self._phases = {phase.name: phase for phase in phases}

    def rights(self, submitted_to: str, run: str, scores: Mapping[str, float] | None = None) -> Rights:
        phase, own = self._phases.get(submitted_to), self._phases.get(run)
        if phase is None or own is None:
            return Rights()
        ended = self._admin or (phase.spec.end_time is not None and self._now >= phase.spec.end_time)

        def allowed(pick: Callable[[Feedback], When | None], phases: Sequence[Phase]) -> bool:
            times = [pick(one.spec.feedback) or one.spec.feedback.scores for one in phases]
            return self._admin or all(time == "Live" or (time == "AfterEnd" and ended) for time in times)

        both = [phase, own]
        # A parent's program is given its children's outputs, and may print them, or copy them into its scores.
        children = [self._phases.get(child.phase) for child in own.spec.children]
        reached = [*both, *filter(None, children)]
        open_to_all = None not in children and allowed(lambda one: one.scores, reached)
        hidden = frozenset(key for one in reached for key in self._hidden_keys(phase, one))
        scored = allowed(lambda one: one.scores, both)
        private = not ended and any(key.startswith(PRIVATE_SCORES) for key in scores or ())
        return Rights(
            scores=open_to_all,
            leaderboard=scored and allowed(lambda one: one.leaderboard, both),
            ingestion_logs=allowed(lambda one: one.logs, both),
            scoring_logs=open_to_all and allowed(lambda one: one.logs, reached) and not hidden and not private,
            detailed_results=open_to_all and allowed(lambda one: one.detailed_results, reached),
            outputs=open_to_all and allowed(lambda one: one.outputs, reached),
            ended=ended,
            hidden_keys=hidden,
        )

    def leaderboard(self, name: str) -> tuple[Leaderboard, set[str]] | None:
        """The board as it may be shown, with the Phases whose Submissions may stand on it. None if it is withheld."""
        phase = self._phases[name]
        parents = parents_of(phase, self._phases.values())
        full = leaderboard_of(phase, self._competition, parents)
        doors = [one for one in (phase, *parents) if one.spec.accepts_submissions]
        feeding = {one.name for one in doors if self.rights(one.name, name).leaderboard}
        if full is None or not feeding:
            return None

        def is_known(column_name: str) -> bool:
            inputs = [one for one in full.needed_for([column_name]) if not one.computed]
            runs = [(self.rights(door, one.phase or name), one.key) for door in feeding for one in inputs]
            return all(
                rights.scores and rights.leaderboard and (rights.ended or not key.startswith(PRIVATE_SCORES))
                for rights, key in runs
            )

        # A withheld score must not order the rows or pick the entry either.
        columns = [column for column in full.columns if is_known(column.name)]
        names = [column.name for column in columns]
        order = [one for one in full.sort_names if one in names] or [one.name for one in columns if not one.hidden][:1]
        if not order:
            return None
        return Leaderboard(entry=full.entry, columns=columns, sort_by=order[0], then_by=order[1:]), feeding

    def board(self, name: str, entries: Iterable[Entry]) -> Board | None:
        if not (shown := self.leaderboard(name)):
            return None
        feeding = (entry for entry in entries if entry.phase in shown[1])
        full = rank(shown[0], name, eligible(feeding, self._phases.values(), self._competition.name))
        columns = [column for column in full.columns if not column.hidden]
        if len(columns) == len(full.columns):
            return full
        names = {column.name for column in columns}
        rows = [
            row.model_copy(update={"scores": {key: value for key, value in row.scores.items() if key in names}})
            for row in full.rows
        ]
        return replace(full, columns=columns, rows=rows)

    def _hidden_keys(self, submitted_to: Phase, run: Phase) -> set[str]:
        """The run's scores that only hidden columns show."""
        columns = []
        for owner in {submitted_to.name: submitted_to, run.name: run}.values():
            board = leaderboard_of(owner, self._competition, parents_of(owner, self._phases.values()))
            plain = [column for column in board.columns if not column.computed] if board else []
            columns += [column for column in plain if (column.phase or owner.name) == run.name]
        shown = {column.key.casefold() for column in columns if not column.hidden}
        return {column.key.casefold() for column in columns if column.hidden} - shown


Secrecy = FeedbackPolicy  # its released name
