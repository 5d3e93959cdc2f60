"""Decides what a participant may see of a Submission or a leaderboard. The site has no such rules of its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath

from podium.api.competition import Competition
from podium.api.leaderboard import Leaderboard
from podium.api.phase import Phase
from podium.api.site import Feedback, When
from podium.contract import volume
from podium.contract.metrics import PRIVATE_PREFIX
from podium.contract.reasons import Reason
from podium.contract.views import Role
from podium.rules.board import Board, leaderboard_of, parents_of, rank
from podium.rules.eligibility import eligible
from podium.rules.entries import Entry

PRIVATE_FOLDER = "private"
PRIVATE_SCORES = PRIVATE_PREFIX  # its released name
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_EMBEDDABLE = (*_PICTURES, ".css", ".js", ".mp4", ".webm")
_LOGS = {volume.log(role, stream): role for role in Role for stream in ("stdout", "stderr")}

# These replace a message when the program's own output, or even its exit code, could reveal what is withheld.
_GENERIC_MESSAGES: dict[str, str] = {
    Reason.SCORED: "Scored.",
    Reason.INGESTION_FAILED: "The submission crashed. This Phase withholds its output, so try it on the public data.",
    Reason.SCORING_FAILED: "Scoring failed. Check that the submission has the expected form.",
    Reason.NO_SCORES: "Scoring gave no score. Check that the submission has the expected form.",
    Reason.INVALID_SUBMISSION: "The submission does not have the expected form. Check it against the rules.",
    Reason.CHILD_FAILED: "A task failed. Its run says why.",
}
_UPLOAD_REASONS = (Reason.BAD_ARCHIVE, Reason.TOO_LARGE)


def is_page_part(path: PurePosixPath) -> bool:
    """Tells whether detailed results may embed this file of the run's folder."""
    return path.is_relative_to(volume.OUTPUT) and path.suffix.lower() in _EMBEDDABLE


@dataclass(frozen=True)
class RunPermissions:
    """RunPermissions say which parts of one run a viewer may see. By default they may see none."""

    scores: bool = False
    leaderboard: bool = False
    ingestion_logs: bool = False
    scoring_logs: bool = False
    detailed_results: bool = False
    outputs: bool = False
    ended: bool = False
    hidden_keys: frozenset[str] = frozenset()

    def shown_scores(self, scores: Mapping[str, float] | None) -> dict[str, float] | None:
        """Returns the scores without the hidden ones, or None if all are withheld."""
        if not self.scores or scores is None:
            return None
        return {key: value for key, value in scores.items() if not self._hides(key)}

    def message(self, reason: str, message: str, invalid_file: bool = False) -> str:
        """Returns as much of a status message as the viewer may read. The text of `invalid.txt` is theirs to read."""
        if invalid_file:
            return message
        from_ingestion = reason in (Reason.INGESTION_FAILED, Reason.SCORED)
        if reason == Reason.CHILD_FAILED:
            return _GENERIC_MESSAGES[reason]
        if reason in _GENERIC_MESSAGES:
            allowed = self.ingestion_logs if from_ingestion else self.scoring_logs
            # An evaluator's complaint is written for the participant.
            return (
                message
                if allowed or (reason == Reason.INVALID_SUBMISSION and self.scores)
                else _GENERIC_MESSAGES[reason]
            )
        return message if reason in _UPLOAD_REASONS else message.partition("\n")[0]

    def may_read(self, path: PurePosixPath) -> bool:
        """Tells whether the viewer may read this file. `path` is relative to the run's folder."""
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
        return key.casefold() in self.hidden_keys or (key.startswith(PRIVATE_PREFIX) and not self.ended)


class FeedbackPolicy:
    """A FeedbackPolicy applies one Competition's feedback settings at one moment, for admins or for everyone else."""

    def __init__(self, competition: Competition, phases: Iterable[Phase], now: datetime, admin: bool) -> None:
        self._competition, self._now, self._admin = competition, now, admin
        self._phases = {phase.name: phase for phase in phases}

    def permissions(self, submitted_to: str, run: str, scores: Mapping[str, float] | None = None) -> RunPermissions:
        """Returns what may be seen of the run of Phase `run`, in a Submission to Phase `submitted_to`."""
        phase, run_phase = self._phases.get(submitted_to), self._phases.get(run)
        if phase is None or run_phase is None:
            return RunPermissions()
        ended = self._admin or (phase.spec.end_time is not None and self._now >= phase.spec.end_time)

        def allowed(pick: Callable[[Feedback], When | None], phases: Sequence[Phase]) -> bool:
            times = [pick(phase.spec.feedback) or phase.spec.feedback.scores for phase in phases]
            return self._admin or all(time == "Live" or (time == "AfterEnd" and ended) for time in times)

        both = [phase, run_phase]
        # A parent's program is given its children's outputs, and may print them, or copy them into its scores.
        children = [self._phases.get(child.phase) for child in run_phase.spec.children]
        with_children = [*both, *filter(None, children)]
        all_scores_shown = None not in children and allowed(lambda feedback: feedback.scores, with_children)
        hidden = frozenset(key for owner in with_children for key in self._hidden_keys(phase, owner))
        own_scores_shown = allowed(lambda feedback: feedback.scores, both)
        has_private_scores = not ended and any(key.startswith(PRIVATE_PREFIX) for key in scores or ())
        return RunPermissions(
            scores=all_scores_shown,
            leaderboard=own_scores_shown and allowed(lambda feedback: feedback.leaderboard, both),
            ingestion_logs=allowed(lambda feedback: feedback.logs, both),
            scoring_logs=all_scores_shown
            and allowed(lambda feedback: feedback.logs, with_children)
            and not hidden
            and not has_private_scores,
            detailed_results=all_scores_shown and allowed(lambda feedback: feedback.detailed_results, with_children),
            outputs=all_scores_shown and allowed(lambda feedback: feedback.outputs, with_children),
            ended=ended,
            hidden_keys=hidden,
        )

    rights = permissions  # its released name

    def leaderboard(self, name: str) -> tuple[Leaderboard, set[str]] | None:
        """Returns the spec as it may be shown and the Phases whose Submissions stand on it, or None if withheld."""
        phase = self._phases[name]
        parents = parents_of(phase, self._phases.values())
        full = leaderboard_of(phase, self._competition, parents)
        accepting = [source.name for source in (phase, *parents) if source.spec.accepts_submissions]
        source_phases = {source for source in accepting if self.permissions(source, name).leaderboard}
        if full is None or not source_phases:
            return None

        def is_revealed(column_name: str) -> bool:
            inputs = [column for column in full.needed_for([column_name]) if not column.computed]
            runs = [
                (self.permissions(source, column.phase or name), column.key)
                for source in source_phases
                for column in inputs
            ]
            return all(
                permissions.scores
                and permissions.leaderboard
                and (permissions.ended or not key.startswith(PRIVATE_PREFIX))
                for permissions, key in runs
            )

        # A withheld score must not order the rows or pick the entry either.
        columns = [column for column in full.columns if is_revealed(column.name)]
        names = [column.name for column in columns]
        visible = [column.name for column in columns if not column.hidden]
        order = [sort_name for sort_name in full.sort_names if sort_name in names] or visible[:1]
        if not order:
            return None
        return Leaderboard(entry=full.entry, columns=columns, sort_by=order[0], then_by=order[1:]), source_phases

    def board(self, name: str, entries: Iterable[Entry]) -> Board | None:
        """Ranks the entries as the viewer may see them, or returns None if the board is withheld."""
        if not (shown := self.leaderboard(name)):
            return None
        leaderboard, source_phases = shown
        if any(self._phases[each].awaits_results for each in (name, *source_phases)):
            return Board([], [], withheld=True, results_missing=True)
        entries = (entry for entry in entries if entry.phase in source_phases)
        full = rank(leaderboard, name, eligible(entries, self._phases.values(), self._competition.name))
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
        """Returns the run's score keys that only hidden columns use."""
        columns = []
        for owner in {submitted_to.name: submitted_to, run.name: run}.values():
            board = leaderboard_of(owner, self._competition, parents_of(owner, self._phases.values()))
            plain = [column for column in board.columns if not column.computed] if board else []
            columns += [column for column in plain if (column.phase or owner.name) == run.name]
        shown = {column.key.casefold() for column in columns if not column.hidden}
        return {column.key.casefold() for column in columns if column.hidden} - shown


Secrecy = FeedbackPolicy  # its released name
Rights = RunPermissions  # its released name
