"""Tests how a page's formulas, colours and encodings are read."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.pages.reading import read, text_of

BOTH = pytest.mark.parametrize("markdown", [True, False], ids=["Markdown", "HTML"])


def formulas(text, markdown=True):
    """Returns the TeX of each formula that was typeset, and whether it is displayed."""
    found = re.findall(r"<math( display)?.*?<annotation[^>]*>(.*?)</annotation>", read(text, markdown).html, re.DOTALL)
    return [(html.unescape(tex).strip(), bool(display)) for display, tex in found]


def visible(text, markdown=True):
    return html.unescape(re.sub(r"<[^>]*>", "", read(text, markdown).html)).strip()


@BOTH
@pytest.mark.parametrize(
    ("start", "end", "display"), [("$", "$", False), (r"\(", r"\)", False), ("$$", "$$", True), (r"\[", r"\]", True)]
)
@pytest.mark.parametrize(
    "tex", [r"a_i * b_j + c_k * d", r"\{x\}^2\,\|y\|", "a<b", r"\begin{matrix}a&b\\c&d\end{matrix}", "x^{[0]}(1)"]
)
def test_a_formula_reaches_the_typesetter_as_it_was_written(tex, start, end, display, markdown):
    assert formulas(f"Let {start}{tex}{end}, then.", markdown) == [(tex, display)]


@BOTH
@pytest.mark.parametrize(
    "text",
    [
        "$5 and $10",
        "Prizes: $5,000/$2,000/$1,000, or $5-$10",
        "5$ or 10$, US$5 or US$ 10",
        "$500 (or 400 US$)",
        "$5 (in $)",
        "python $program/run.py $input/$output ${a}_${b}",
        "Costs $, $$ or $$$",
    ],
)
def test_prices_and_variables_stay_text(text, markdown):
    assert visible(text, markdown) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`$x$`", "$x$"),
        ("```\n$$x$$\n```", "$$x$$"),
        ("    $$x$$", "$$x$$"),
        ("<pre>\\(x\\)</pre>", r"\(x\)"),
        (r"\$x\$", "$x$"),
        ("$5 and `a$`", "$5 and a$"),
        (r"As in \[1\].", "As in [1]."),
        ('<a title="$x$">y</a>', "y"),
    ],
)
def test_code_and_escapes_stay_text(text, shown):
    assert visible(text) == shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sum:\n$$\na\n+ b\n=\n\nc\n$$\nafter", [("a\n+ b\n=\n\nc", True)]),
        ("- item\n\n  \\[\n  x\n  \\]", [("x", True)]),
        ("> $$\n> a\n> $$", [("a", True)]),
        ("<div>$a &lt; b$ and $$c<br>d$$</div>", [("a < b", False), ("c\nd", True)]),
        ("| a |\n|---|\n| $x_1$ |", [("x_1", False)]),
        ("$5 for the $n$th, and 误差$e$为", [("n", False), ("e", False)]),
        (
            "\\begin{align}\na&=b\\\\[2pt]\nc&=d\n\\end{align}",
            [("\\begin{align}\na&=b\\\\[2pt]\nc&=d\n\\end{align}", True)],
        ),
    ],
)
def test_formulas_are_found_wherever_they_stand(text, expected):
    assert formulas(text) == expected


@pytest.mark.parametrize(
    "tex",
    [
        r"\mbox{log_loss}\mathbbm{1}",
        r"\text{if $x>0$}",
        r"\begin{split}a&=b\end{split}",
        r"\begin{eqnarray}a&=&b\end{eqnarray}",
        r"\DeclareMathOperator*{\best}{best}\best_x",
        r"\begin{array}{c|l}1&2\\\hline 3&4\end{array}\color{red}\boxed{x}\binom{n}{k}\sqrt[3]{\hat y}\big(\!\bm{w}",
    ],
)
def test_what_other_platforms_typeset_is_typeset_with_no_loss(tex):
    reading = read(f"$${tex}$$")
    assert ("<math" in reading.html, reading.faults, reading.dropped) == (True, [], {})


def test_a_percentage_does_not_hide_the_rest_of_a_formula():
    assert "<mi>y</mi>" in read("$x = 5% + y$").html


def test_a_macro_lasts_for_its_page():
    assert "ℝ" in read(r"$\newcommand{\reals}{\mathbb{R}}$ and $\reals$").html  # noqa: RUF001
    assert read(r"$\newcommand{\own}{x}$").faults == []
    assert read(r"$\own$").faults


@BOTH
@pytest.mark.parametrize("source", [r"$\nonsense{a_1}*b*c_2<3$", "$$" + "{" * 4999 + "$$", "$$" + "x+" * 3000 + "$$"])
def test_a_formula_that_cannot_be_typeset_shows_its_source(source, markdown):
    assert visible(source, markdown) == source
    assert len(read(source, markdown).faults) == 1


PIECES = ["$", "$$", r"\(", r"\)", r"\[", r"\]", "\\", "{", "}", "^", "x", " ", "\n", "`", "&", "<", ">", "<![", '"']
PIECES += [r"\text{", "<math>", "<mtext>", "<table>", "<style>", "<!--", "<script>", "<img src=x onerror=act()>"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), st.booleans())
def test_any_text_is_read_and_comes_out_inert(text, markdown):
    tags = re.findall(r"<[^>]*>", re.sub(r'="[^"]*"', "", read(text, markdown).html))
    assert not [tag for tag in tags if re.search(r"^<(script|style)|onerror", tag)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<font color="red">x</font>', '<span style="--ink:red">x</span>'),
        (
            '<b style="COLOR: #00F; background-color: rgb(1,2,3)">x</b>',
            '<b style="--ink:#00f;--paper:rgb(1, 2, 3)">x</b>',
        ),
        ('<b style="--ink: url(x); color: url(x)">x</b>', "<b>x</b>"),
        ('<iframe src="https://example.org/v">no</iframe>', ">https://example.org/v</a>"),
        ('<video controls><source src="a.mp4"></video>', '<source src="/assets/a.mp4">'),
        ("<html><head><title>T</title></head><body><![if x]>a &amp; b<![endif]></body>", "a &amp; b"),
    ],
)
def test_harmless_markup_is_kept_or_gets_an_equivalent(text, expected):
    assert expected in read(text, False).html


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "page.md").write_text("# Café\n$x$", encoding, newline="\r\n")
    assert text_of(tmp_path / "page.md") == "# Café\n$x$"
