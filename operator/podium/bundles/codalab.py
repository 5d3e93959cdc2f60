"""CodaLab v1 bundles, and those of its AutoDL fork."""

from datetime import datetime, timedelta

from podium.bundles import codalab_board, dates, site
from podium.bundles.files import BundleProgram, Files
from podium.bundles.objects import AS_UPSTREAM, Names, competition_name, manifest, share_leaderboard
from podium.bundles.score_keys import keys_given
from podium.bundles.section import ConfigReader
from podium.contract.objects import Json

DEFAULT_IMAGE = "codalab/codalab-legacy:latest"
_CONCURRENT = "ingestion_program_only_during_scoring"
_FORK_KEYS = ("is_parallel_parent", "parent_phasenumber", _CONCURRENT)
_NO_TIME_LIMIT = 30 * 86400  # the most that a Phase takes


def convert(top: ConfigReader, files: Files, given_name: str | None, fallback_name: str) -> list[Json]:
    title = top.text("title")
    name = competition_name(given_name, title, fallback_name)
    image = top.text("competition_docker_image") or DEFAULT_IMAGE
    shown = site.codalab_competition(top, files)
    competition = manifest("Competition", name, {"title": title and title[:200], "image": image, **shown})
    # Several phases may have one number, so each goes by its place in the order of numbers.
    numbers, sections = _numbered(top)
    fork = any(section.get(key) not in (None, False) for section in sections.values() for key in _FORK_KEYS)
    if fork:
        top.imported.dialect = "AutoDL"
    parents = _parents(numbers, sections)
    leading = [place for place in sections if place not in parents]
    unique = Names()
    names = {place: unique.under(name, section.text("label"), numbers[place]) for place, section in sections.items()}
    starts = {place: sections[place].date("start_date", required=True) for place in leading}
    end = top.date("end_date")
    ceiling = top.integer("upper_bound_max_submission_size", 0)
    always_last = top.flag("force_submission_to_leaderboard")

    board = codalab_board.read(top)
    scorers = {
        place: files.program(section, "scoring_program", codalab=True, required=True)
        for place, section in sections.items()
    }
    given = dict.fromkeys(sections, board.keys) if parents else keys_given(scorers, board.keys)

    phases = []
    for place, section in sections.items():
        number, children = numbers[place], [child for child, parent in parents.items() if parent == place]
        spec: Json = {"competition": name, "order": number}
        if place in parents:
            spec["acceptsSubmissions"] = False
        else:
            later = [one for one in leading if numbers[one] > number and (one in parents.values() or not children)]
            following = (later if parents else []) or [one for one in leading if numbers[one] == number + 1]
            spec |= _schedule(section, starts[place], starts[following[0]] if following else None, end)
            spec |= _limits(section, ceiling, 30000 if fork and not children else 0)
            if section.flag("auto_migration") and (earlier := [one for one in leading if numbers[one] < number]):
                sources = [names[one] for one in earlier if numbers[one] == numbers[earlier[-1]]]
                spec["migrateFrom"] = {"phase": _migration_source(section, sources, names[place])}
        spec["children"] = [{"phase": names[child], "folder": f"res_{numbers[child]}"} for child in children] or None
        spec |= _evaluation(section, files, scorers[place], fork, bool(children))
        entry, hidden = _entry(section, always_last), section.words("hidden_columns")
        # Unless a child says which columns are not its own, a board of its own would ask it for its parent's scores.
        if hidden or place not in parents:
            spec["leaderboard"] = board.for_phase(entry, hidden, given[place])
        phases.append(manifest("Phase", names[place], spec | site.codalab_phase(top, section, files)))
    share_leaderboard(competition, phases)
    return [competition, *phases]


def _numbered(top: ConfigReader) -> tuple[list[int], dict[int, ConfigReader]]:
    """The phases' numbers in order, and the phases by their place in that order."""
    listed = enumerate(top.sections("phases", required=True), 1)
    pairs = [(section.integer("phasenumber", position, required=True), section) for position, section in listed]
    pairs.sort(key=lambda pair: pair[0])
    return [number for number, _ in pairs], {place: section for place, (_, section) in enumerate(pairs)}


def _parents(numbers: list[int], sections: dict[int, ConfigReader]) -> dict[int, int]:
    """The parent's place, by the child's."""
    declared = [place for place, section in sections.items() if section.flag("is_parallel_parent")]
    parents: dict[int, int] = {}
    for place, section in sections.items():
        if (wanted := section.integer("parent_phasenumber", -1)) < 0:
            continue
        fitting = [one for one in declared if numbers[one] == wanted]
        if not fitting or place in declared:
            section.error("parent_phasenumber", "Name a phase with `is_parallel_parent: true`. Parents do not nest.")
            continue
        if len(fitting) > 1:
            section.error("parent_phasenumber", f"Several parents have the number {wanted}. Give each its own.")
        elif any((numbers[other], parent) == (numbers[place], fitting[0]) for other, parent in parents.items()):
            section.error("phasenumber", "A parent reads each child at res_<phasenumber>. Give each child its own.")
        parents[place] = fitting[0]
    for place in declared:
        if numbers[place] not in (numbers[parent] for parent in parents.values()):
            message = f"It has no child. Give one `parent_phasenumber: {numbers[place]}`."
            sections[place].error("is_parallel_parent", message)
    return parents


def _migration_source(section: ConfigReader, sources: list[str], name: str) -> str:
    if len(sources) > 1:
        message = f"The phases before it share a number ({', '.join(sources)}), so entries come from the first."
        section.warn("auto_migration", f"{message} For another, pass --set {name}/migrateFrom.phase=NAME.")
    return sources[0]


def _schedule(section: ConfigReader, start: datetime | None, next_start: datetime | None, end: datetime | None) -> Json:
    if section.flag("phase_never_ends"):
        return {}
    if next_start and end:  # a phase with a successor stays open for all of the competition's last day
        return dates.window(start, min(next_start, end.replace(hour=0, minute=0, second=0) + timedelta(days=1)))
    return dates.window(start, next_start or end)


def _limits(section: ConfigReader, ceiling: int, compute_seconds: int) -> Json:
    sizes = [size for size in (section.integer("max_submission_size", 300), ceiling) if size]
    quota = {
        "total": section.integer("max_submissions", 100),
        "perDay": section.integer("max_submissions_per_day", 999),
        "computeSecondsPerDay": section.integer("max_execution_time_limit", compute_seconds) or None,
    }
    return {"quota": quota, "maxSubmissionSize": f"{min(sizes)}M" if sizes else None}


def _entry(section: ConfigReader, always_last: bool) -> str:
    hides = str(section.values.get("leaderboard_management_mode")).strip().lower() == "hide_results"
    if section.flag("force_best_submission_to_leaderboard"):
        return "Best"
    return "Last" if always_last or hides else "Chosen"


def _evaluation(section: ConfigReader, files: Files, scorer: BundleProgram | None, fork: bool, is_parent: bool) -> Json:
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
