"""Draws a report's figures. Each has a line for each of the top entries."""

from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from podium.cli.report.drawing import Drawing, axes_for, label, saved, styled
from podium.cli.report.findings import Findings
from podium.cli.report.orders import Aggregations, PublicRanks
from podium.cli.report.paired_tests import PairedTests
from podium.cli.report.ranking import Results
from podium.cli.report.wording import heading, p_value, percent

MOST_ROWS = 30
MOST_TESTED = 20
_MOST_WITH_P = 10  # with more, the cells are too narrow for numbers
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_BLUE, _ORANGE, _GREEN, _GREY, _PALE = "#0072b2", "#d55e00", "#009e73", "#777777", "#e9e9e9"


def figures_of(findings: Findings) -> dict[str, Drawing]:
    """Returns the figures for which there are numbers, by their files' name."""
    results, found = findings.results, {}
    with styled():
        if any(results.interval_column.name in row.scores for row in results.board.rows):
            found["scores"] = _scores(results)
        if any(row.rank_low for row in results.ranked):
            found["ranks"] = _ranks(results)
        if isinstance(findings.tests, PairedTests):
            found["paired-tests"] = _tests(findings.tests)
        if isinstance(findings.aggregations, Aggregations):
            found["aggregations"] = _aggregations(results, findings.aggregations)
        if isinstance(findings.public, PublicRanks):
            found["public-private"] = _public(findings.public)
        return {name: saved(axes) for name, axes in found.items()}


def _scores(results: Results) -> Axes:
    column, rows = results.interval_column, results.board.rows[:MOST_ROWS]
    axes = axes_for(rows, len(results.board.rows))
    for place, row in enumerate(rows):
        colour = _GREY if row.baseline else _BLUE
        if row.low is not None and row.high is not None:
            axes.plot([row.low, row.high], [place, place], "|-", color=colour, markersize=5)
        if column.name in row.scores:
            axes.plot(row.scores[column.name], place, "s" if row.baseline else "o", color=colour, markersize=4.5)
    intervals = f", with {percent(results.level)} intervals" if any(row.low is not None for row in rows) else ""
    axes.set_xlabel(f"{label(heading(column))}{intervals}\n({'lower' if column.ascending else 'higher'} is better)")
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.grid()
    return axes


def _ranks(results: Results) -> Axes:
    rows = results.ranked[:MOST_ROWS]
    axes = axes_for(rows, len(results.ranked))
    for place, row in enumerate(rows):
        if row.rank_low and row.rank_high:
            axes.barh(place, row.rank_high - row.rank_low + 0.8, 0.6, row.rank_low - 0.4, color="#a8d0ea")
    axes.plot([row.rank or 0 for row in rows], range(len(rows)), "o", color=_BLUE, markersize=4.5)
    worst = max(max(row.rank or 0, row.rank_high or 0) for row in rows)
    return _with_ranks(axes, f"Rank, with {percent(results.level)} intervals", worst)


def _tests(tests: PairedTests) -> Axes:
    rows = tests.rows[:MOST_TESTED]
    axes = axes_for(rows, len(tests.rows), 0.3)
    for pair in (pair for pair in tests.pairs if pair.second < len(rows)):
        fill, ink = (_BLUE, "white") if pair.significant else (_PALE, "black")
        for x, y in ((pair.first, pair.second), (pair.second, pair.first)):
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=fill, edgecolor="white"))
            if len(rows) <= _MOST_WITH_P:
                text = p_value(pair.p_holm).replace("0.", ".")
                axes.text(x, y, text, ha="center", va="center", color=ink, fontsize=7, in_layout=False)
    axes.set_xlim(-0.5, len(rows) - 0.5)
    axes.set_xticks(range(len(rows)), [str(row.rank) for row in rows])
    axes.set_xlabel("Rank of the other entry")
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    keys = [Patch(color=_BLUE, label=f"Differ: Holm's p < {tests.alpha:g}"), Patch(color=_PALE, label="Not told apart")]
    axes.figure.legend(handles=keys, loc="outside upper right", ncols=2)
    return axes


def _aggregations(results: Results, found: Aggregations) -> Axes:
    rows = results.ranked[:MOST_ROWS]
    axes, places = axes_for(rows, len(results.ranked), 0.26), range(len(rows))
    board = [row.rank or 0 for row in rows]
    axes.plot(board, places, "|", color="black", markersize=15, label="Board")
    marks = zip(found.orders, "os^", (_BLUE, _ORANGE, _GREEN), (-0.24, 0, 0.24), strict=True)
    for order, marker, colour, shift in marks:
        ranks, heights = order.ranks[: len(rows)], [place + shift for place in places]
        axes.hlines(heights, board, ranks, color=colour, linewidth=0.7)
        axes.plot(ranks, heights, marker, color=colour, markersize=4, label=order.name)
    axes.figure.legend(loc="outside upper right", ncols=4)
    return _with_ranks(axes, "Rank", max(*board, *(max(order.ranks[: len(rows)]) for order in found.orders)))


def _public(found: PublicRanks) -> Axes:
    rows = found.rows[:MOST_ROWS]
    axes, places = axes_for(rows, len(found.rows)), range(len(rows))
    public, private = [row.public_rank or 0 for row in rows], [row.rank or 0 for row in rows]
    axes.hlines(places, public, private, color=_GREY, linewidth=1)
    axes.plot(public, places, "o", color=_ORANGE, markerfacecolor="white", markersize=7, label="Public")
    axes.plot(private, places, "o", color=_BLUE, markersize=4, label="Private")
    axes.figure.legend(loc="outside upper right", ncols=2)
    return _with_ranks(axes, "Rank", max(*public, *private))


def _with_ranks(axes: Axes, text: str, worst: int) -> Axes:
    """Makes the x axis one of whole ranks, from 1."""
    ticks = MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]).tick_values(1, max(worst, 2))
    axes.set_xticks([1, *(int(tick) for tick in ticks if 1 < tick <= worst)])
    margin = max(0.5, worst / 50)
    axes.set_xlim(1 - margin, worst + margin)
    axes.set_xlabel(text)
    axes.grid()
    return axes
