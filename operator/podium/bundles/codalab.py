"""CodaLab v1 bundles, and those of its AutoDL fork."""

from datetime import datetime, timedelta

from podium.bundles import codalab_board, dates, site
from podium.bundles.files import Files, Program
from podium.bundles.model import Json
from podium.bundles.objects import AS_UPSTREAM, Names, competition_name, manifest, share_leaderboard
from podium.bundles.score_keys import keys_given
from podium.bundles.section import Section

DEFAULT_IMAGE = "codalab/codalab-legacy:latest"
_CONCURRENT = "ingestion_program_only_during_scoring"
_FORK_KEYS = ("is_parallel_parent", "parent_phasenumber", _CONCURRENT)
_NO_TIME_LIMIT = 30 * 86400  # the most that a Phase takes


def convert(top: Section, files: Files, given_name: str | None, fallback_name: str) -> list[Json]:
    title = top.text("title")
    name = competition_name(given_name, title, fallback_name)
    image = top.text("competition_docker_image") or DEFAULT_IMAGE
    shown = site.codalab_competition(top, files)
    competition = manifest("Competition", name, {"title": title and title[:200], "image": image, **shown})
    sections = _numbered(top)
    fork = any(section.get(key) not in (None, False) for section in sections.values() for key in _FORK_KEYS)
    top.imported.dialect = "AutoDL" if fork else "CodaLab"
    parents = _parents(sections)
    leading = [number for number in sections if number not in parents]
    unique = Names()
    names = {number: unique.under(name, section.text("label"), number) for number, section in sections.items()}
    starts = {number: sections[number].date("start_date", required=True) for number in leading}
    end = top.date("end_date")
    ceiling = top.integer("upper_bound_max_submission_size", 0)
    always_last = top.flag("force_submission_to_leaderboard")

    board = codalab_board.read(top)
    scorers = {
        number: files.program(section, "scoring_program", codalab=True, required=True)
        for number, section in sections.items()
    }
    given = dict.fromkeys(sections, board.keys) if parents else keys_given(scorers, board.keys)

    phases = []
    for number, section in sections.items():
        children = [child for child, parent in parents.items() if parent == number]
        spec: Json = {"competition": name, "order": number}
        if number in parents:
            spec["acceptsSubmissions"] = False
        else:
            later = [other for other in leading if other > number and (other in parents.values() or not children)]
            following = later[0] if parents and later else number + 1
            spec |= _schedule(section, starts[number], starts.get(following), end)
            spec |= _limits(section, ceiling, 30000 if fork and not children else 0)
            if section.flag("auto_migration") and number != leading[0]:
                spec["migrateFrom"] = {"phase": names[leading[leading.index(number) - 1]]}
        spec["children"] = [{"phase": names[child], "folder": f"res_{child}"} for child in children] or None
        spec |= _evaluation(section, files, scorers[number], fork, bool(children))
        entry, hidden = _entry(section, always_last), section.words("hidden_columns")
        # Unless a child says which columns are not its own, a board of its own would ask it for its parent's scores.
        if hidden or number not in parents:
            spec["leaderboard"] = board.for_phase(entry, hidden, given[number])
        phases.append(manifest("Phase", names[number], spec | site.codalab_phase(top, section, files)))
    share_leaderboard(competition, phases)
    return [competition, *phases]


def _numbered(top: Section) -> dict[int, Section]:
    found: dict[int, Section] = {}
    for position, section in enumerate(top.sections("phases", required=True), 1):
        number = section.integer("phasenumber", position, required=True)
        if number in found:
            section.error("phasenumber", f"{found[number].path} has the number {number} too. Give each its own.")
        found[number] = section
    return dict(sorted(found.items()))


def _parents(sections: dict[int, Section]) -> dict[int, int]:
    """The parent's number, by the child's."""
    declared = [number for number, section in sections.items() if section.flag("is_parallel_parent")]
    parents = {}
    for number, section in sections.items():
        if (parent := section.integer("parent_phasenumber", -1)) < 0:
            continue
        if parent in declared and number not in declared:
            parents[number] = parent
        else:
            section.error("parent_phasenumber", "Name a phase with `is_parallel_parent: true`. Parents do not nest.")
    for number in set(declared) - set(parents.values()):
        sections[number].error("is_parallel_parent", f"It has no child. Give one `parent_phasenumber: {number}`.")
    return parents


def _schedule(section: Section, start: datetime | None, next_start: datetime | None, end: datetime | None) -> Json:
    if section.flag("phase_never_ends"):
        return {}
    if next_start and end:  # a phase with a successor stays open for all of the competition's last day
        return dates.window(start, min(next_start, end.replace(hour=0, minute=0, second=0) + timedelta(days=1)))
    return dates.window(start, next_start or end)


def _limits(section: Section, ceiling: int, compute_seconds: int) -> Json:
    sizes = [size for size in (section.integer("max_submission_size", 300), ceiling) if size]
    quota = {
        "total": section.integer("max_submissions", 100),
        "perDay": section.integer("max_submissions_per_day", 999),
        "computeSecondsPerDay": section.integer("max_execution_time_limit", compute_seconds) or None,
    }
    return {"quota": quota, "maxSubmissionSize": f"{min(sizes)}M" if sizes else None}


def _entry(section: Section, always_last: bool) -> str:
    hides = str(section.values.get("leaderboard_management_mode")).strip().lower() == "hide_results"
    if section.flag("force_best_submission_to_leaderboard"):
        return "Best"
    return "Last" if always_last or hides else "Chosen"


def _evaluation(section: Section, files: Files, scorer: Program | None, fork: bool, is_parent: bool) -> Json:
    limit = {"timeLimitSeconds": min(section.integer("execution_time_limit", 300) or _NO_TIME_LIMIT, _NO_TIME_LIMIT)}
    scoring_only, concurrent = section.flag("is_scoring_only", not fork), section.flag(_CONCURRENT)
    if not is_parent and section.get("reference_data") is None:
        section.warn("reference_data", "There is none, so scoring gets an empty ref/ folder.")
    spec: Json = {
        "layout": "AutoDL" if fork else "CodaLab",
        "scoring": {"source": scorer and scorer.source, **limit},
        "referenceData": files.data(section, "reference_data", codalab=True),
    }
    if is_parent:
        return spec | {"onMissingScore": AS_UPSTREAM["onMissingScore"]}
    spec |= AS_UPSTREAM
    if scoring_only and not concurrent:
        if section.get("ingestion_program"):
            section.warn("ingestion_program", "It never runs. To run it, add `is_scoring_only: false`.")
        return spec | {"accepts": "Results"}
    if concurrent:
        spec |= {"accepts": "Code", "mode": "Concurrent"}
    else:
        spec |= {"accepts": "Either", "submissionProgram": limit}
    spec["inputData"] = files.data(section, "input_data", codalab=True)
    if ingestion := files.program(section, "ingestion_program", codalab=True, required=concurrent):
        spec["ingestion"] = {"source": ingestion.source, **limit}
        if not concurrent and any("$hidden" in word for words in ingestion.commands[:1] for word in words):
            spec["ingestion"]["command"] = ingestion.commands[0]
            section.warn(
                "ingestion_program",
                "Its command names $hidden, so submitted code can read the reference data. "
                "If ingestion does not need it, take $hidden out of its metadata file.",
            )
    return spec
