"""Sets up matplotlib for figures with users' names in them, and saves those with the same bytes every time."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from podium.api.leaderboard import Row
from podium.cli.report.wording import printable, printable_name, shortened

_WIDTH, _ROW_HEIGHT = 7.0, 0.22  # in inches
_NAME_WIDTH = 30
_STYLE = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # the second is for browsers, and about as wide
    "font.size": 8.5,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "podium",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "ytick.major.size": 0,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Drawing:
    """Holds one figure as files."""

    svg: str
    pdf: bytes

    def inline(self, name: str) -> str:
        """Returns the SVG for a page, on which its IDs must differ from those of the other figures."""

        def renamed(tag: re.Match[str]) -> str:
            return re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", tag[0])

        return re.sub("<[^>]*>", renamed, self.svg[self.svg.index("<svg") :])


@contextmanager
def styled() -> Iterator[None]:
    """Ignores the user's matplotlibrc."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        yield


def axes_for(rows: Sequence[Row], of: int, row_height: float = _ROW_HEIGHT) -> Axes:
    """Returns axes with a line for each row, the first on top. They say so if there are more, `of` in all."""
    axes = Figure(figsize=(_WIDTH, 1.1 + row_height * len(rows)), layout="constrained").add_subplot()
    ranks = ["Baseline:" if row.baseline else f"{row.rank}." for row in rows]
    names = [f"{rank} {printable_name(row, _can_draw, _NAME_WIDTH)}" for rank, row in zip(ranks, rows, strict=True)]
    axes.set_yticks(range(len(rows)), names)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    if of > len(rows):
        axes.set_title(f"The top {len(rows)} of {of:,}", loc="right", fontsize="medium", color="#555555")
    return axes


def label(text: str) -> str:
    return shortened(printable(text, _can_draw), 40)


def is_drawable(text: str) -> bool:
    return printable(text, _can_draw) == printable(text, lambda character: True)


def saved(axes: Axes) -> Drawing:
    figure, svg, pdf = axes.get_figure(), io.StringIO(), io.BytesIO()
    assert isinstance(figure, Figure), "it has no subfigures"
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    figure.set_layout_engine(None)  # the PDF keeps that layout, which takes most of the time
    figure.savefig(pdf, format="pdf", metadata=dict.fromkeys(["Creator", "Producer", "CreationDate"]))
    return Drawing(svg.getvalue(), pdf.getvalue())


def _can_draw(character: str) -> bool:
    return ord(character) in _glyphs() and character.isprintable()


@cache
def _glyphs() -> frozenset[int]:
    """Goes by the font that comes with matplotlib, so that every machine draws the same."""
    return frozenset(FT2Font(str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"))).get_charmap())
