"""Writes the methods paragraph. Each sentence is there only if this board's numbers were computed that way."""

from collections.abc import Iterator

from podium.analysis.board import BoardAnalysis
from podium.analysis.estimates import Estimate
from podium.analysis.statistics import RESAMPLES, SEED
from podium.api.analysis import Target, Term
from podium.api.leaderboard import Column
from podium.cli.report.orders import Aggregations, PublicRanks
from podium.cli.report.paired_tests import PairedTests
from podium.cli.report.ranking import Results
from podium.cli.report.wording import Missing, counted, heading, listed, percent
from podium.rules.board import parent_boards

_ENTRY_RULES = {
    "Best": "Each participant's best submission was ranked.",
    "Last": "Each participant's last successful submission was ranked.",
    "All": "Every successful submission was ranked, so a participant may have several entries.",
    "Chosen": "Each participant's chosen submission was ranked, or else their last successful one.",
}
_FUNCTIONS = {
    "Mean": "mean of",
    "Sum": "sum of",
    "Min": "minimum of",
    "Max": "maximum of",
    "MeanRank": "mean of the ranks in",
    "SumOfRanks": "sum of the ranks in",
    "MeanReciprocalRank": "mean of the reciprocal ranks in",
}
_TIES = {"Min": "their best rank", "Average": "their average rank", "Dense": "one rank with no gap after it"}


def methods(
    results: Results, tests: PairedTests | Missing, orders: Aggregations | Missing, public: PublicRanks | Missing
) -> str:
    sentences = [*_ranking(results), *_intervals(results)]
    if isinstance(tests, PairedTests):
        sentences += _tests(tests)
    if isinstance(orders, Aggregations):
        sentences += _aggregations(orders)
    if isinstance(public, PublicRanks) and public.tau is not None:
        sentences.append("The public and the private order were compared by Kendall's tau-b.")
    return " ".join(sentences)


def _ranking(results: Results) -> Iterator[str]:
    leaderboard, records = results.leaderboard, results.records
    if choose := leaderboard.choose:
        yield (
            f"Each participant could choose {counted(choose.count, 'final submission')}; places left open went to "
            f"their best by {heading(results.column(choose.fill_by))}, and the best final was ranked."
        )
    elif parent_boards(records.phase, records.competition, records.parents):
        yield "Each participant's best submission was ranked; of those to the parent phase, only finals counted."
    else:
        yield _ENTRY_RULES[leaderboard.entry]
    then_by = ", then ".join(heading(results.column(name)) for name in leaderboard.then_by)
    yield (
        f"The {counted(len(results.ranked), 'entry was', 'entries were')} ordered by "
        f"{_defined(results, results.order_column)}{f', with ties broken by {then_by}' if then_by else ''}."
    )
    if baselines := len(results.board.rows) - len(results.ranked):
        yield f"{counted(baselines, 'baseline is', 'baselines are')} shown without a rank."


def _defined(results: Results, column: Column) -> str:
    definition = ""
    if (computed := column.computed) and computed.over_cases:
        best = "lowest" if computed.case_order == "Ascending" else "highest"
        definition = (
            f"the mean of an entry's ranks on the cases, with the {best} {computed.over_cases} first, a missing case "
            f"last, and equal entries sharing {_TIES[computed.ties]}; "
        )
    elif computed:
        weights = f", weighted {' : '.join(f'{each:g}' for each in computed.weights)}" if computed.weights else ""
        inputs = listed([heading(results.column(name)) for name in column.inputs])
        definition = f"the {_FUNCTIONS[computed.function]} {inputs}{weights}; "
    return f"{heading(column)} ({definition}{'lower' if column.ascending else 'higher'} is better)"


def _intervals(results: Results) -> Iterator[str]:
    analysis, level = results.analysis, percent(results.level)
    if not analysis or not (analysis.result.ranks or analysis.result.bounds):
        yield "No confidence intervals were computed."
        return
    ranks, bounds = analysis.result.ranks, analysis.result.bounds
    order = analysis.request.order if ranks else None
    shown = analysis.request.shown if bounds else None
    targets = {target.column: target for target in (order, shown) if target}
    samples = {name: _sample(results, analysis, target) for name, target in targets.items()}
    if len(set(samples.values())) == 1:
        yield f"The analysis used {next(iter(samples.values()))}."
    else:
        yield from (f"For {heading(results.column(name))}, there were {text}." for name, text in samples.items())
    wilson = sum(bool(_estimate(analysis, shown).right_or_wrong[entry]) for entry in bounds) if shown else 0
    if ranks or wilson < len(bounds):
        is_grouped = any(_estimate(analysis, target).is_grouped for target in targets.values())
        yield (
            f"Uncertainty was estimated from {RESAMPLES:,} bootstrap resamples of "
            f"{'whole groups' if is_grouped else 'the cases'} (seed {SEED}), the same for all entries, with the "
            "resampled deviations widened to follow Student's t."
        )
    terms = [term for target in targets.values() for term in _terms(analysis, target)]
    of_scores = [(term.key, matrix) for term in terms if not term.ties for matrix in analysis.matrices(term)]
    if keys := sorted({key for key, matrix in of_scores if matrix.for_means is not matrix.values}):
        yield f"For {listed(keys)}, which is not a mean over cases, jackknife pseudo-values stood for the cases."
    if shown:
        yield _score_intervals(f"The {level} intervals for {heading(results.interval_column)}", wilson, len(bounds))
    if order:
        yield (
            f"The {level} intervals for ranks are marginal: each holds for one entry, and comes from simultaneous "
            f"intervals for its differences from all others in {heading(results.order_column)}, after Mogstad, Romano, "
            "Shaikh and Wilhelm (doi:10.1093/restud/rdad006), in a single step."
        )
        if lacking := len(results.ranked) - len(ranks):
            yield f"{counted(lacking, 'entry', 'entries')} had no usable cases, and got no interval."
    yield "The intervals reflect the sampling of test cases only, not the randomness of training."


def _score_intervals(subject: str, wilson: int, total: int) -> str:
    if wilson == total:
        return f"{subject} are Wilson's, since every case is either right or wrong."
    but = f", but Wilson's for the {counted(wilson, 'entry', 'entries')} with only right or wrong cases"
    return f"{subject} are percentile intervals{but if wilson else ''}."


def _sample(results: Results, analysis: BoardAnalysis, target: Target) -> str:
    """Counts a column's cases. Several scores of one Phase are taken to be about the same ones."""
    assert results.cases, "an analysis has them"
    used = [matrix for term in _terms(analysis, target) for matrix in analysis.matrices(term)]
    by_phase: dict[str, int] = {}
    for (phase, _), matrix in results.cases.matrices.items():
        if any(matrix is each for each in used):
            by_phase[phase] = max(by_phase.get(phase, 0), len(matrix.units))
    found, cases = _estimate(analysis, target), sum(by_phase.values())
    cases = max(cases, len(found.units))
    text = counted(cases, "case") + (f" from {len(by_phase)} tasks" if len(by_phase) > 1 else "")
    if found.is_grouped:
        return f"{text} in {counted(len(found.units), 'group')}"
    shared = f" ({len(found.units):,} distinct; those that tasks share were resampled together)"
    return text + (shared if len(found.units) < cases else "")


def _terms(analysis: BoardAnalysis, target: Target) -> list[Term]:
    return [term for term in analysis.request.terms if term.column in target.weights]


def _estimate(analysis: BoardAnalysis, target: Target) -> Estimate:
    found = analysis.estimate(target)
    assert found, "it gave intervals"
    return found


def _tests(tests: PairedTests) -> Iterator[str]:
    count, freedom = len(tests.rows), f"{tests.degrees_of_freedom:,} degrees of freedom"
    subject = f"Of the top {count + len(tests.left_out)} entries, the {count} with usable cases"
    subject = f"{subject if tests.left_out else f'The top {count} entries'} were compared in {heading(tests.column)}"
    if count == 2:
        yield f"{subject} by a two-sided paired t-test ({freedom}), at a significance level of {tests.alpha:g}."
    else:
        yield (
            f"{subject} by two-sided paired t-tests ({freedom}), with Holm's correction for the {len(tests.pairs):,} "
            f"pairs at a family-wise error rate of {tests.alpha:g}."
        )


def _aggregations(found: Aggregations) -> Iterator[str]:
    yield (
        "To check the order's stability, entries were also ranked by the mean, the median and the mean rank of their "
        f"cases (all cases counting alike, and equal entries on a case sharing "
        f"{' or '.join(_TIES[ties] for ties in found.ties)}), and each order was compared with the board's by "
        "Kendall's tau-b."
    )
    if found.combines:
        yield (
            f"Each score behind {heading(found.column)} was aggregated by itself, and the resulting {found.combines} "
            "were combined with that column's weights."
        )
    if found.incomplete:
        yield (
            f"In this check, a missing case ({counted(found.incomplete, 'entry', 'entries')} had some) ranked last, "
            "and in means and medians took the worst value that any entry had on any case of its task."
        )
