"""Works out whether a run that failed had already shown its participant a score."""

from collections.abc import Sequence
from contextlib import suppress

from podium.contract.reasons import Failure
from podium.referee import scores
from podium.referee.trees import Tree

Versions = dict[str, int]  # the modification time of each file, by name


class Disclosure:
    """Tracks what scoring has written since it got the first prediction.

    What it writes before that, such as a page that says "waiting", discloses nothing.
    """

    def __init__(self, output: Tree, has_predictions: bool) -> None:
        self._output = output
        self._before: Versions | None = {} if has_predictions else None

    @property
    def has_predictions(self) -> bool:
        return self._before is not None

    def versions(self) -> Versions:
        return {name: details.st_mtime_ns for name, details in self._output.top_files().items() if details.st_size}

    def note_first_prediction(self, before: Versions) -> None:
        self._before = before

    def has_shown(self, columns: Sequence[str], is_live: bool) -> bool:
        """Returns whether scoring has written scores, or a page that the participant could watch live.

        A page that was not live does not count, because after a failure it usually explains that failure.
        """
        if self._before is None:
            return False
        changed = {name.lower() for name, _ in self.versions().items() - self._before.items()}
        if is_live and any(name.endswith(".html") for name in changed):
            return True
        with suppress(Failure):
            return bool(changed.intersection(scores.FILES) and scores.read(self._output, columns, columns))
        return False
