"""Decides what a participant may see of a Submission or a leaderboard. The site has no such rules of its own."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath

from podium.api.analysis import NO_WIDTH
from podium.api.competition import Competition
from podium.api.leaderboard import Column, Leaderboard
from podium.api.phase import Phase
from podium.contract import cases, volume
from podium.contract.metrics import PRIVATE_PREFIX, is_private_score
from podium.contract.reasons import Reason
from podium.contract.views import Role
from podium.rules.board import Board, BoardRules, board_by, leaderboard_of, parents_of, shown_rules
from podium.rules.entries import Entry
from podium.rules.visibility import Viewer, is_private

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
# These are found before any data is read, so what they quote reveals nothing.
_UPLOAD_REASONS = (Reason.BAD_ARCHIVE, Reason.TOO_LARGE, Reason.REQUIREMENTS_FAILED)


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
    unknown_scores: bool = False  # its scores file may hold a private score that its status does not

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
        if parts[0] != volume.OUTPUT or PRIVATE_FOLDER in parts or parts[-1] == cases.FILE:  # a parent may copy one
            return False
        if parts[-1] in ("scores.json", "scores.txt"):
            return self.outputs and self.scoring_logs and not self.unknown_scores
        if parts[1:2] == [volume.MEDIA] or parts[-1].endswith(_PICTURES):
            return self.detailed_results
        return self.outputs and (self.detailed_results or not parts[-1].endswith(".html"))

    def _hides(self, key: str) -> bool:
        return key.casefold() in self.hidden_keys or (is_private_score(key) and not self.ended)


class FeedbackPolicy:
    """A FeedbackPolicy applies one Competition's feedback settings at one moment, for admins or for everyone else."""

    def __init__(self, competition: Competition, phases: Iterable[Phase], now: datetime, admin: bool) -> None:
        self._competition, self._phases = competition, {phase.name: phase for phase in phases}
        self._viewer = Viewer(self._phases, now, admin)
        self._by_phases: dict[tuple[str, str], RunPermissions] = {}

    def permissions(
        self, submitted_to: str, run: str, scores: Mapping[str, float] | None = None, truncated: bool = False
    ) -> RunPermissions:
        """Returns what may be seen of the run of Phase `run`, in a Submission to Phase `submitted_to`.

        `scores` are those in its status. A run that failed or was cancelled has none there, whatever it wrote.
        """
        if not (allowed := self._by_phases.get((submitted_to, run))):
            allowed = self._by_phases[submitted_to, run] = self._by_settings(submitted_to, run)
        if allowed.ended or not allowed.scores:
            return allowed
        if any(is_private_score(key) for key in scores or ()):
            return replace(allowed, scoring_logs=False)
        return replace(allowed, unknown_scores=True) if scores is None or truncated else allowed

    def _by_settings(self, submitted_to: str, run: str) -> RunPermissions:
        phase, run_phase = self._phases.get(submitted_to), self._phases.get(run)
        if phase is None or run_phase is None:
            return RunPermissions()
        viewer = self._viewer
        ended, all_scores_shown = viewer.is_past_the_end(phase), viewer.sees_scores(phase, run_phase)
        family = [run_phase, *filter(None, (self._phases.get(child.phase) for child in run_phase.spec.children))]
        hidden = frozenset(key for owner in (phase, *family) for key in self._hidden_keys(phase, owner))
        columns = (column for owner in (phase, *family) for column in self._columns_about(phase, owner))
        has_private_scores = not ended and any(map(is_private, columns))
        return RunPermissions(
            scores=all_scores_shown,
            leaderboard=viewer.sees_leaderboard(phase, run_phase),
            ingestion_logs=viewer.sees(lambda feedback: feedback.logs, phase, [run_phase]),
            scoring_logs=all_scores_shown
            and viewer.sees(lambda feedback: feedback.logs, phase, family)
            and not hidden
            and not has_private_scores,
            detailed_results=all_scores_shown
            and viewer.sees(lambda feedback: feedback.detailed_results, phase, family),
            outputs=all_scores_shown and viewer.sees(lambda feedback: feedback.outputs, phase, family),
            ended=ended,
            hidden_keys=hidden,
        )

    rights = permissions  # its released name

    def board_rules(self, name: str) -> BoardRules | None:
        """Returns the rules of the Phase's board as it may be shown, or None if it is withheld."""
        return shown_rules(self._phases[name], self._competition, self._viewer)

    def leaderboard(self, name: str) -> tuple[Leaderboard, set[str]] | None:
        """Returns the spec as it may be shown and the Phases whose Submissions stand on it, or None if withheld."""
        rules = self.board_rules(name)
        return (rules.leaderboard, rules.source_phases) if rules else None

    def board(self, name: str, entries: Iterable[Entry], disqualified: Collection[str] = ()) -> Board | None:
        """Ranks the entries as the viewer may see them, or returns None if the board is withheld."""
        if not (rules := self.board_rules(name)):
            return None
        if any(self._phases[each].awaits_results for each in (name, *rules.source_phases)):
            return Board([], [], withheld=True, results_missing=True)
        full = board_by(rules, self._competition, self._phases, entries, None, disqualified)
        columns = [column for column in full.columns if not column.hidden]
        if len(columns) == len(full.columns):
            return full
        names = {column.name for column in columns}
        rows = [
            row.model_copy(update={"scores": {key: value for key, value in row.scores.items() if key in names}})
            for row in full.rows
        ]
        if full.analysis and full.analysis.column not in names:
            rows = [row.model_copy(update={"low": None, "high": None}) for row in rows]
            notes = [note for note in full.analysis.notes if note != NO_WIDTH]
            full = replace(full, analysis=replace(full.analysis, column=None, notes=notes))
        return replace(full, columns=columns, rows=rows)

    def _hidden_keys(self, submitted_to: Phase, run: Phase) -> set[str]:
        """Returns the run's score keys that only hidden columns use."""
        columns = self._columns_about(submitted_to, run)
        shown = {column.key.casefold() for column in columns if not column.hidden and not column.computed}
        return {column.key.casefold() for column in columns if column.hidden} - shown

    def _columns_about(self, submitted_to: Phase, run: Phase) -> list[Column]:
        """Returns the columns that show one of the run's scores, on its board, `submitted_to`'s or a parent's."""
        columns = []
        for owner in {each.name: each for each in (submitted_to, run, *self._viewer.parents(submitted_to))}.values():
            board = leaderboard_of(owner, self._competition, parents_of(owner, self._phases.values()))
            is_child = any(child.phase == run.name for child in owner.spec.children)
            columns += [
                column
                for column in (board.columns if board else ())
                if not column.inputs
                and ((column.phase or owner.name) == run.name or (is_child and column.over_cases and not column.phase))
            ]
        return columns


Secrecy = FeedbackPolicy  # its released name
Rights = RunPermissions  # its released name
