"""Turns a report's findings into its files."""

import json

from podium.cli.report.figures import figures_of
from podium.cli.report.findings import Findings
from podium.cli.report.folder import PAGE
from podium.cli.report.latex import board_tex
from podium.cli.report.orders import Aggregations
from podium.cli.report.page import page_of
from podium.cli.report.paired_tests import PairedTests
from podium.cli.report.ranking import Results
from podium.rules.board_csv import Cell, safe_csv, to_csv


def parts_of(findings: Findings) -> dict[str, bytes]:
    """Returns each file's content by its name."""
    results, drawings = findings.results, figures_of(findings)
    texts = {
        PAGE: page_of(findings, drawings),
        "board.csv": to_csv(results.board),
        "board.tex": board_tex(results),
        "methods.txt": findings.methods + "\n",
        "digests.json": json.dumps(findings.digests, indent=2) + "\n",
        **{f"{name}.svg": drawing.svg for name, drawing in drawings.items()},
    }
    if isinstance(findings.tests, PairedTests):
        texts["paired-tests.csv"] = _tests_csv(findings.tests)
    if isinstance(findings.aggregations, Aggregations):
        texts["aggregations.csv"] = _aggregations_csv(results, findings.aggregations)
    pdfs = {f"{name}.pdf": drawing.pdf for name, drawing in drawings.items()}
    return {name: text.encode() for name, text in texts.items()} | pdfs


def _tests_csv(tests: PairedTests) -> str:
    names = [f"{name}_{side}" for side in "ab" for name in ("rank", "participant", "submission")]
    lines: list[list[Cell]] = [[*names, "difference", "standard_error", "t", "df", "p", "p_holm", "significant"]]
    for pair in tests.pairs:
        rows = tests.rows[pair.first], tests.rows[pair.second]
        numbers = pair.difference, pair.standard_error, pair.t, tests.degrees_of_freedom, pair.p, pair.p_holm
        lines.append([cell for row in rows for cell in (row.rank, row.participant, row.submission)])
        lines[-1] += [*map(_rounded, numbers), "true" if pair.significant else "false"]
    return safe_csv(lines)


def _rounded(value: float | None) -> float | None:
    """Drops the last digits, which depend on the processor."""
    return float(f"{value:.10g}") if isinstance(value, float) else value


def _aggregations_csv(results: Results, found: Aggregations) -> str:
    names = [f"rank_by_{order.name.lower().replace(' ', '_')}" for order in found.orders]
    lines: list[list[Cell]] = [["rank", "participant", "submission", *names]]
    for place, row in enumerate(results.ranked):
        lines.append([row.rank, row.participant, row.submission, *(order.ranks[place] for order in found.orders)])
    return safe_csv(lines)
