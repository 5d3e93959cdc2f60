"""Finds the TeX formulas in HTML, and typesets them as MathML."""

import html
import re

from math_core import LatexError, LatexToMathML

_MAX_LENGTH = 5000  # it also bounds how deep the converter recurses
_TAG = r"""</?[a-zA-Z][-:\w]*+(?:\s(?:[^<>"']|"[^"]*+"|'[^']*+')*+)?/?>"""
_BREAK = r"<br\s*/?>"
_ENVIRONMENTS = r"(?:equation|align|alignat|gather|multline|eqnarray)\*?"


def formula_pattern(stop: str) -> str:
    """Returns the pattern of a formula that has no match of `stop` inside it.

    Single dollars follow Pandoc's rule, which leaves prices alone: no space inside either, and no digit after the
    last. Nor may the last come before a letter or a brace, as in `$input/$output`, unless it is an ending: `$n$th`.
    """

    def body(ends: str) -> str:
        return rf"(?:(?!{ends}|{stop})(?:\\[\s\S]|[^\\])){{1,{4 * _MAX_LENGTH}}}+"

    dollar, round_ends, square_ends = r"\$", r"\\[()]", r"\\[][]"
    environment_ends = rf"\\(?:begin|end)\{{{_ENVIRONMENTS}\}}"
    return (
        rf"\$\$(?P<dollars>{body(dollar * 2)})\$\$(?!\$)"
        rf"|\\\[(?P<square>{body(square_ends)})\\\]"
        rf"|\\\((?P<round>{body(round_ends)})\\\)"
        rf"|(?P<environment>\\begin\{{{_ENVIRONMENTS}\}}{body(environment_ends)}\\end\{{{_ENVIRONMENTS}\}})"
        rf"|(?<![A-Za-z0-9$])\$(?![\s,;)]|&nbsp;)(?P<dollar>{body(dollar)})(?<![\s(/])(?<!&nbsp;)(?<!\sUS)\$"
        r"(?=(?:th|st|nd|rd|s|D)\b|[^A-Za-z0-9{]|\Z)"
    )


_IN_HTML = re.compile(
    r"<!--[\s\S]*?(?:-->|\Z)"
    r"|(?i:<(?P<literal>code|pre|kbd|samp|tt|script|style|textarea|title|math)[\s>][\s\S]*?(?:</(?P=literal)\s*>|\Z))"
    rf"|{_TAG}|(?P<escaped>\\\$)|\\\\|{formula_pattern(rf'(?!{_BREAK}){_TAG}')}"
)

# MathJax knows these, so pages from other platforms use them.
_MACROS = {"mbox": r"\text{#1}", "hbox": r"\text{#1}", "mathbbm": r"\mathbb{#1}", "mathds": r"\mathbb{#1}"}
_EQUIVALENTS = [
    (r"\\(begin|end)\{split\}", r"\\\1{aligned}"),
    (r"\\DeclareMathOperator(\*?)\{(\\\w+)\}\{([^{}]*)\}", r"\\newcommand{\2}{\\operatorname\1{\3}}"),
]
# This is the line of \overline and \underline. It is marked so that prose.css can draw it.
_BAR = '<mo stretchy="true">\N{COMBINING LOW LINE}</mo>'
_MARKED_BAR = _BAR.replace("<mo", '<mo notation="bar"')
_TEXT = re.compile(r"(\\(?:text(?:rm|bf|it|tt|sf)?|mbox))\{([^{}]*)\}")


def _in_known_terms(tex: str) -> str:
    """Rewrites what MathJax takes and the converter does not."""

    def text(match: re.Match[str]) -> str:  # text may have a bare underscore, and formulas of its own
        parts = re.split(r"(?<!\\)\$", match[2])
        parts[::2] = [match[1] + "{" + re.sub(r"(?<!\\)_", r"\\_", part) + "}" for part in parts[::2]]
        return "{" + "".join(parts) + "}" if len(parts) > 1 else parts[0]

    if "{eqnarray" in tex:
        tex = re.sub(r"&([^&\n]{0,20})&", r"&\1 ", tex.replace("{eqnarray", "{align"))
    for pattern, replacement in _EQUIVALENTS:
        tex = re.sub(pattern, replacement, tex)
    return _TEXT.sub(text, tex)


def typeset(page: str, faults: list[str]) -> str:
    """Returns the HTML with its formulas as MathML. One that cannot be typeset stays as its source, and is a fault."""
    # Each page has its own converter, which keeps the page's macros and counts its equations.
    converter = LatexToMathML(
        macros=_MACROS, annotation=True, allow_unreliable_rendering=True, global_group=True, fancy_error=False
    )

    def replaced(match: re.Match[str]) -> str:
        if match.lastgroup in (None, "literal"):
            return match[0]
        if match.lastgroup == "escaped":
            return "$"
        source, tex = (_plain(match[group]) for group in (0, match.lastgroup))
        is_block = match.lastgroup not in ("dollar", "round")
        try:
            if len(tex) > _MAX_LENGTH:
                raise LatexError(f"It has more than {_MAX_LENGTH:,} characters.")
            # TeX takes % for the start of a comment, which would hide the rest of `$5% + x$` in silence.
            tex = re.sub(r"(?<=\d)%", r"\\%", _in_known_terms(tex))
            return converter.convert_with_global_state(tex, displaystyle=is_block).replace(_BAR, _MARKED_BAR)
        except LatexError as error:
            reason = re.sub(r"^\d+: ", "", str(error))
            faults.append(f"The formula {' '.join(source.split())[:80]} is shown as its source. {reason}")
            return f"<code>{html.escape(source)}</code>"

    return _IN_HTML.sub(replaced, page)


def _plain(markup: str) -> str:
    # Only references that end in a semicolon count, since `a &not b` is a row of a table.
    text = re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), re.sub(_BREAK, "\n", markup))
    return text.replace("\N{NO-BREAK SPACE}", " ")
