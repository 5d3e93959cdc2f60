"""Guesses which leaderboard keys each scoring program writes.

All of a bundle's scoring programs share one leaderboard, but each may write different keys.
"""

from collections.abc import Mapping

from podium.bundles.files import BundleProgram


def keys_given(scorers: Mapping[int, BundleProgram | None], keys: list[str]) -> dict[int, list[str]]:
    """Returns each scorer's keys, from the words in its scripts.

    A scorer lacks a key only if it mentions other keys, and another scorer mentions this one.
    """
    mentioned = {number: scorer.mentions(keys) if scorer else set() for number, scorer in scorers.items()}
    anywhere = set().union(*mentioned.values())
    return {
        number: [key for key in keys if not own or key in own or key not in anywhere]
        for number, own in mentioned.items()
    }
