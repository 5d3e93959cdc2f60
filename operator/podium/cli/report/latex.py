"""Writes the board as a LaTeX document that is all ASCII, so that pdflatex sets it whatever the names hold."""

import re
import unicodedata

from podium.cli.report.board_table import board_table
from podium.cli.report.ranking import Results
from podium.cli.report.wording import NONE, counted, heading, printable, printable_name, shortened

_MOST_COLUMNS = 3
_NAME_WIDTH = 60
_LONGEST_WORD = 12
_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a row's end, `[` and `*` would be its arguments. The others would join in ligatures.
    **{character: f"{{{character}}}" for character in "[]*`'"},
    "-": "-{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "{''}",
    NONE: "--{}",
    "\N{EM DASH}": "---{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "{'}",
    "\N{LATIN SMALL LETTER DOTLESS I}": r"\i{}",
    **{
        letter: f"\\{name}{{}}"
        for letter, name in zip("ßæÆœŒøØłŁ", ["ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L"], strict=True)
    },
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)


def board_tex(results: Results) -> str:
    table, records = board_table(results, _MOST_COLUMNS), results.records
    caption = f"Results of {records.competition.name}, phase {records.phase.name}, by {heading(results.order_column)}."
    if table.left_out:
        caption += f" Not shown: {counted(table.left_out, 'further column')}."
    if not all(_can_set(each) for row, _ in table.rows for each in unicodedata.normalize("NFC", row.participant)):
        caption += " A ? stands for characters that cannot be set, and the submission's name then follows in brackets."
    headings = " & ".join(["Rank", "Participant", *map(_heading, table.headings)])
    head = [r"\hline", rf"{headings} \\", r"\hline"]
    lines = [
        "% To use the table in a paper, copy the longtable, and load the packages array and longtable.",
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{array,longtable}",
        r"\DeclareTextSymbol{\textdollar}{OT1}{36} % the default needs a font that a small TeX installation lacks",
        r"\begin{document}",
        r"\small",
        rf"\begin{{longtable}}{{r>{{\raggedright\arraybackslash}}p{{4cm}}{'r' * len(table.headings)}}}",
        rf"\caption{{{_escaped(caption)}}} \\",
        *(*head, r"\endfirsthead", *head, r"\endhead", r"\hline", r"\endfoot"),
    ]
    for row, cells in table.rows:
        name = _escaped(printable_name(row, _can_set, _NAME_WIDTH))
        numbers = (re.sub(r"(?<!e)-", "$-$", cell).replace(NONE, "--") for cell in cells)
        lines.append(" & ".join([str(row.rank or "baseline"), name, *numbers]) + r" \\")
    return "\n".join([*lines, r"\end{longtable}", r"\end{document}", ""])


def _heading(text: str) -> str:
    """Stacks the words, so that a heading is about as narrow as its numbers."""
    lines = [""]
    for word in re.findall(rf"[^ _]{{1,{_LONGEST_WORD}}}[ _]*|[ _]+", shortened(text, 40)):
        lines[-1:] = [lines[-1] + word] if len((lines[-1] + word).strip()) <= _LONGEST_WORD else [lines[-1], word]
    stacked = r"\\".join(_escaped(line.strip()) for line in lines if line.strip())
    return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{stacked}\end{{tabular}}" if len(lines) > 1 else stacked


def _escaped(text: str) -> str:
    """Also lets a long word break, which TeX would otherwise run into the next column."""
    words = []
    for word in printable(text, _can_set).split(" "):
        joint = r"\allowbreak{}" if len(word) > 2 * _LONGEST_WORD else ""
        words.append(joint.join(_command(character) or "" for character in word))
    return " ".join(words)


def _can_set(character: str) -> bool:
    return _command(character) is not None


def _command(character: str) -> str | None:
    """Returns what sets the character in TeX's standard fonts, or None if nothing does."""
    if character in _SYMBOLS or " " <= character <= "~":
        return _SYMBOLS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        is_dotless = letter == "i" and _ACCENTS[accents[0]] not in "dc"
        return "\\" + _ACCENTS[accents[0]] + "{" + (r"\i" if is_dotless else letter) + "}"
    return None
