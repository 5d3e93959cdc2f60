"""Warns about the keys of competition.yaml that the conversion did not read."""

import difflib
from collections.abc import Iterator

from podium.bundles.section import ConfigReader, is_blank

_SITE_KEYS = """
    description image html pages terms label name color title datasets starting_kit public_data
    has_registration registration_auto_approve admin_names contact_email reward url_redirect published
    enable_detailed_results show_detailed_results_in_submission_panel show_detailed_results_in_leaderboard
    leaderboard_management_mode hide_output hide_prediction_output hide_score_output hidden anonymous_leaderboard
    make_programs_available make_input_data_available show_datasets_from_yaml hide_top_three hide_chart
    allow_teams enable_teams allow_organizer_teams require_team_approval enable_forum forum_enabled
    allow_public_submissions can_participants_make_submissions_public is_public fact_sheet competition_type
    enable_per_submission_metadata enable_medical_image_viewer disallow_leaderboard_modifying
"""
_PLATFORM_KEYS = """
    start_date participant_max_storage_use delete_submissions_except_best_and_last
    scoring_program_docker_image ingestion_program_docker_image default_docker_image submit_to_all_phases
    auto_run_submissions queue solutions
"""
# A child has no schedule or quota of its own, and only a prediction step uses ingestion and its data.
_UNUSED_IN_SOME_PHASES = """
    max_submissions max_submissions_per_day max_submission_size max_execution_time_limit auto_migration
    phase_never_ends ingestion_program input_data
"""
NO_EFFECT = frozenset((_SITE_KEYS + _PLATFORM_KEYS + _UNUSED_IN_SOME_PHASES).split())


def report(top: ConfigReader) -> None:
    """Lists the known keys that have no effect in one warning, and warns about each unknown key."""
    without_effect: dict[tuple[str, str], list[str]] = {}
    read_keys = {(section.path.partition(".")[0], key) for section in _with_nested(top) for key in section.asked}
    for section in _with_nested(top):
        group = section.path.partition(".")[0]
        for key, value in section.values.items():
            # An error can leave a section unread, so after one, skip the keys that were read in its sibling sections.
            if (
                key in section.asked
                or is_blank(value)
                or value == []
                or (top.imported.failed and (group, key) in read_keys)
            ):
                continue
            if key in NO_EFFECT:
                without_effect.setdefault((group, key), []).append(section.name)
            else:
                close = difflib.get_close_matches(key, section.asked | NO_EFFECT, 1, 0.8)
                advice = f"Did you mean `{close[0]}`?" if close else "Remove it, or check its indentation."
                section.warn(key, f"This key is not known here, and has no effect. {advice}")
    listed = [
        f"{group}.{'|'.join(names) if (group, key) in read_keys else '*'}.{key}" if group else key
        for (group, key), names in without_effect.items()
    ]
    if listed:
        top.warn("", f"These keys have no effect: {', '.join(listed)}.")


def _with_nested(section: ConfigReader) -> Iterator[ConfigReader]:
    yield section
    for inner in section.inner:
        yield from _with_nested(inner)
