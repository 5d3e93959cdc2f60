"""Which of a board's keys each scoring program gives. One board serves all of a bundle's, and they may differ."""

from collections.abc import Mapping

from podium.bundles.files import BundleProgram


def keys_given(scorers: Mapping[int, BundleProgram | None], keys: list[str]) -> dict[int, list[str]]:
    """A program is taken to lack a key only if it spells out others, and another program spells out this one."""
    mentioned = {number: scorer.mentions(keys) if scorer else set() for number, scorer in scorers.items()}
    anywhere = set().union(*mentioned.values())
    return {
        number: [key for key in keys if not own or key in own or key not in anywhere]
        for number, own in mentioned.items()
    }
