"""Decides whether a Phase can be run, and builds the revision that holds its exact specs."""

from collections.abc import Mapping

from podium.api.common import amount, find_condition
from podium.api.competition import Competition, Volume
from podium.api.leaderboard import Leaderboard
from podium.api.phase import Evaluation, Phase
from podium.api.programs import Program, Scoring
from podium.api.revision import Revision, RunSpec
from podium.contract.conditions import ConditionType
from podium.contract.reasons import Failure, Reason
from podium.contract.report import MAX_COLUMNS
from podium.rules import environments
from podium.rules.board import leaderboard_of, parents_of, stated_leaderboard
from podium.rules.exposure import check_exposure, still_secret
from podium.rules.images import image_rules
from podium.rules.inheritance import inherited

_MAX_REVISION_BYTES = 1_200_000  # etcd takes 1.5 MB


def ready_revision(
    phase: Phase, competition: Competition | None, phases: Mapping[str, Phase | None], runtime_image: str
) -> Revision:
    """Returns the Phase's revision, or raises the Failure that says why it is not ready.

    In `phases`, None stands for a Phase that cannot be read.
    """
    name = phase.spec.competition
    if competition is None:
        raise Failure(Reason.COMPETITION_NOT_FOUND, f"Competition {name} does not exist, or is not valid. Apply it.")
    ready = find_condition(competition.status.conditions, ConditionType.READY)
    if not ready or ready.status != "True" or not competition.status.volume:
        why = ready.message if ready else "It is being set up."
        raise Failure(Reason.COMPETITION_NOT_READY, f"Competition {name} is not ready. {why}")
    revision = resolve(phase, competition, phases, runtime_image, competition.status.volume)
    if (migration := phase.spec.migrate_from) and not _can_migrate(phase, phases.get(migration.phase)):
        raise _invalid(f"migrateFrom names {migration.phase}, which is not another Phase of Competition {name}.")
    _check_staged(revision, competition)
    return revision


def resolve(
    phase: Phase, competition: Competition, phases: Mapping[str, Phase | None], runtime_image: str, volume: Volume
) -> Revision:
    """Builds the revision, with every default filled in. It does not check that the sources are staged.

    The Phases must have their effective specs.
    """
    inherited(phase, phases)  # raises if it could not inherit
    board = stated_leaderboard(phase, competition)
    siblings = [other for other in phases.values() if other and other.spec.competition == phase.spec.competition]

    def run_spec(of: Phase, folder: str | None = None) -> RunSpec:
        # Pair each board with the `phase` values by which its columns refer to this run. None means the board's own.
        boards: list[tuple[Leaderboard | None, set[str | None]]] = [
            (board, {of.name, None} if of is phase else {of.name})
        ]
        if of is not phase:
            boards.append((of.spec.leaderboard, {of.name, None}))
        spec = of.spec.with_images(competition.spec.image or runtime_image, runtime_image)
        fields = {name: getattr(spec, name) for name in Evaluation.model_fields}
        fields |= {"pod": of.spec.pod.over(competition.spec.pod), "accepts": of.spec.accepted}
        fields |= {"scoring_pod": of.spec.scoring_options(competition.spec.pod), **environments.of_run(of, phase)}
        shown = [column.key for each, names in boards if each for column in each.columns if column.phase in names]
        if of is not phase and board:
            shown += [column.key for column in board.columns if not column.computed and not column.phase]
        required = next((keys for each, names in boards if (keys := _sort_keys(each, names))), [])
        is_trial = of is phase and not phase.spec.accepts_submissions
        own_board = None if is_trial else leaderboard_of(of, competition, parents_of(of, siblings))
        boards.append((own_board, {of.name, None}))
        cases = _ranked_over_cases([each for each, _ in boards if each], of.name)
        columns = _columns(of.name, [*shown, *(cases or ())], boards)
        return RunSpec(**fields, phase=of.name, folder=folder, columns=columns, required=required, cases=cases)

    children = [run_spec(_child(phase, child.phase, phases), child.folder_name) for child in phase.spec.children]
    own = run_spec(phase) if phase.spec.scoring else None
    _check_shape(phase, children, own, board)
    environments.check(phase, children or ([own] if own else []))
    check_exposure([*children, *([own] if own else [])], volume.claim_name, still_secret(phase, siblings))
    size = phase.spec.max_submission_size
    revision = Revision(
        competition=competition.name,
        competition_uid=competition.metadata.uid,
        volume=volume,
        pod=phase.spec.pod.over(competition.spec.pod),
        allowed_hosts=competition.spec.allowed_hosts,
        phase=phase.name,
        children=children,
        own=own,
        max_submission_bytes=None if size is None else int(amount(size)),
        max_unpacked_bytes=None if phase.spec.max_unpacked_size is None else phase.spec.max_unpacked_bytes,
        on_child_failure=phase.spec.on_child_failure,
        images=image_rules(phase, competition, siblings),
        requirements=phase.spec.submission_requirements,
    )
    if len(revision.model_dump_json(exclude_none=True).encode()) > _MAX_REVISION_BYTES:
        raise _invalid(
            "The inline files and column names of this Phase and its children are over 1.2 MB. "
            "Use an upload or a url for the files."
        )
    return revision


def _columns(phase: str, listed: list[str], boards: list[tuple[Leaderboard | None, set[str | None]]]) -> list[str]:
    """Returns the scores that a run reports first: all that these boards read from it, and `listed` if they fit."""
    needed = [
        column.key
        for board, names in boards
        for column in (board.columns if board else ())
        if not column.computed and column.phase in names
    ]
    for keys in ([*listed, *needed], needed):
        if len(columns := list(dict.fromkeys(keys))) <= MAX_COLUMNS:
            return columns
    raise _invalid(
        f"The leaderboards of Phase {phase} and of its parent read {len(columns)} scores from one run, "
        f"which can report {MAX_COLUMNS}. Remove some columns."
    )


def _ranked_over_cases(boards: list[Leaderboard], run: str) -> list[str] | None:
    """Returns the run's scores that these boards rank over cases, or None if they use no cases at all."""
    columns = (column for board in boards for column in board.columns if column.phase in (None, run))
    keys = dict.fromkeys(column.key for column in columns if column.over_cases)
    return list(keys) if any(board.uses_cases for board in boards) else None


def _can_migrate(phase: Phase, source: Phase | None) -> bool:
    if not phase.is_migrating:  # once it is over, the source may be deleted
        return True
    return source is not None and source.name != phase.name and source.spec.competition == phase.spec.competition


def _sort_keys(board: Leaderboard | None, names: set[str | None]) -> list[str]:
    """Returns the scores of one run that the board's order depends on."""
    columns = board.needed_for(board.sort_names[:1]) if board else []
    return [column.key for column in columns if not column.computed and column.phase in names]


def _child(parent: Phase, name: str, phases: Mapping[str, Phase | None]) -> Phase:
    if name not in phases:
        raise Failure(Reason.CHILD_NOT_FOUND, f"Child Phase {name} does not exist. Apply it.")
    child = phases[name]
    if child is None:
        raise _invalid(f"Child Phase {name} is not valid. Its Ready condition says why.")
    if child.spec.competition != parent.spec.competition:
        raise _invalid(f"Child Phase {name} belongs to Competition {child.spec.competition}. Use one Competition.")
    if child.spec.children:
        raise _invalid(f"Child Phase {name} has children, and parents do not nest. List its children here instead.")
    inherited(child, phases)
    return child


def _check_shape(phase: Phase, children: list[RunSpec], own: RunSpec | None, board: Leaderboard | None) -> None:
    folders = [child.folder for child in children]
    if len(set(folders)) < len(folders) or {"metadata", "ref"}.intersection(folders):
        raise _invalid("Give each child a folder of its own, and name none of them metadata or ref.")
    if not children and not own:
        raise _invalid("A Phase needs scoring, or children.")
    runs = {child.phase for child in children} | ({None, phase.name} if own else set())
    for column in board.needed_for(board.sort_names[:1]) if board else ():
        if column.phase not in runs and (column.phase or not column.computed):
            origin = f"Phase {column.phase}, which is not a child" if column.phase else "a parent with no scoring"
            raise _invalid(
                f"The leaderboard is ordered by column {column.name!r}, from {origin}. "
                "Set the column's phase to a child, or give this Phase a leaderboard of its own."
            )
    for run in [*children, *([own] if own else [])]:
        for role, program in run.containers().items():
            source = program.source if isinstance(program, Program) else None
            if program.requirements_file and not source:
                raise _invalid(f"Phase {run.phase}: {role} has no source to hold requirements.file. Use packages.")
            built_in = isinstance(program, Scoring) and (program.evaluator or program.metric)
            if isinstance(program, Program) and not (source or program.command or built_in):
                raise _invalid(f"Phase {run.phase}: give {role} a source, a command, or both.")


def _check_staged(revision: Revision, competition: Competition) -> None:
    staged = {source.key: source for source in competition.status.sources}
    waiting = None
    for run in revision.runs:
        for slot, key in run.staged_keys().items():
            source = staged.get(key)
            what = f"The {slot} source of Phase {run.phase}"
            if source is None or source.reason == Reason.STAGING:
                detail = source.message if source else ""
                waiting = waiting or Failure(Reason.STAGING, f"{what} is being staged. {detail}".strip())
            elif source.reason != Reason.READY:
                raise Failure(Reason(source.reason), f"{what} could not be staged. {source.message}")
    if waiting:
        raise waiting


def _invalid(message: str) -> Failure:
    return Failure(Reason.INVALID_SPEC, message)
