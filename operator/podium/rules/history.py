"""Replays a leaderboard through time, to tell what its best score was at each moment.

It goes by the times submitted and chosen, and by today's scores. An excluded entry is left out of the past too.
"""

import heapq
import math
from bisect import insort
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby, islice

from podium.api.leaderboard import Leaderboard
from podium.rules import ranking
from podium.rules.board import BoardRules
from podium.rules.entries import Entry
from podium.rules.score_table import rank_columns, table_of

_Event = tuple[datetime, int, bool]  # when, the entry's index, and whether it is chosen from then on


def has_history(rules: BoardRules) -> bool:
    """Tells whether the board can be replayed. A rank cannot: it changes with every other entry."""
    return not rules.parent_boards and not rank_columns(rules.leaderboard, _deciding(rules.leaderboard))


def leading_scores(leaderboard: Leaderboard, phase: str, entries: Iterable[Entry]) -> list[tuple[datetime, float]]:
    """Returns each change of the best score in the column that orders the board. It can also get worse."""
    competing = sorted((each for each in entries if each.competes and not each.baseline), key=lambda each: each.order)
    names = _deciding(leaderboard)
    table = table_of(leaderboard, names, phase, competing)
    keys, fill_keys = (ranking.sort_keys(table[name][1], table[name][0]) for name in (names[0], names[-1]))
    sign = 1 if table[names[0]][0].ascending else -1
    participants: dict[str, _Participant] = {}
    best: list[tuple[float, str]] = []  # a heap, which keeps a participant's earlier keys until they surface
    changes: list[tuple[datetime, float]] = []
    for time, events in groupby(sorted(_events(leaderboard, competing), key=lambda event: event[0]), lambda e: e[0]):
        for _, index, chosen in events:
            name = competing[index].participant
            if not (own := participants.get(name)):
                own = participants[name] = _Participant(leaderboard, keys, fill_keys)
            if own.update(index, chosen):
                heapq.heappush(best, (own.key, name))
        while best and participants[best[0][1]].key != best[0][0]:
            heapq.heappop(best)
        if best and best[0][0] < math.inf and (not changes or changes[-1][1] != sign * best[0][0]):
            changes.append((time, sign * best[0][0]))
    return changes


def _deciding(leaderboard: Leaderboard) -> list[str]:
    return [leaderboard.sort_names[0], *([leaderboard.choose.fill_by] if leaderboard.choose else [])]


def _events(leaderboard: Leaderboard, entries: list[Entry]) -> Iterator[_Event]:
    for index, entry in enumerate(entries):
        log = entry.choices if leaderboard.entry == "Chosen" else ()
        if not log or log[-1].chosen != entry.chosen:  # nothing tells when it was set, so it always was
            yield entry.submitted, index, entry.chosen
            continue
        yield entry.submitted, index, not log[0].chosen
        for milliseconds, chosen in log:
            yield max(entry.submitted, datetime.fromtimestamp(milliseconds / 1000, UTC)), index, chosen


class _Participant:
    """Follows the sort key of what stands for one participant. It does as `standing_entries`, one change at a time."""

    def __init__(self, leaderboard: Leaderboard, keys: list[float], fill_keys: list[float]) -> None:
        self._rule, self._choose, self._keys, self._fill_keys = leaderboard.entry, leaderboard.choose, keys, fill_keys
        self._last = -1
        self._chosen: set[int] = set()
        self._by_fill: list[tuple[float, int]] = []
        self.key = math.inf

    def update(self, index: int, chosen: bool) -> bool:
        """Takes a new entry, or a change of choice. Returns whether the key changed."""
        if index > self._last:
            self._last = index
            if self._choose:
                insort(self._by_fill, (self._fill_keys[index], index))
        if self._rule == "Chosen":
            (self._chosen.add if chosen else self._chosen.discard)(index)
        before, self.key = self.key, self._standing_key()
        return self.key != before

    def _standing_key(self) -> float:
        if self._rule in ("Best", "All"):
            return min(self.key, self._keys[self._last])
        if not self._choose:
            return self._keys[max(self._chosen, default=self._last)]
        picked = sorted(self._chosen)[-self._choose.count :]
        others = (index for _, index in self._by_fill if index not in self._chosen)
        return min(self._keys[index] for index in (*picked, *islice(others, self._choose.count - len(picked))))
