"""Turns Markdown into HTML, and leaves each formula in it as it was written."""

import html
import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from podium.pages.formulas import formula_pattern

_FORMULA = re.compile(formula_pattern(r"`|\]\(http|</[a-z]"))
_BLOCK_START = re.compile(r"\$\$|\\\[|\\begin\{")
_BLOCK = re.compile(formula_pattern("`"))
_MAX_BLOCK_LINES = 200
_LOOKS_LIKE_TEX = re.compile(r"\\[a-zA-Z]|[=^+<>]|(?<!\\)_")


def _inline(state: StateInline, silent: bool) -> bool:
    if not (match := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    # Markdown also escapes plain brackets in this way, as in `see \[1\]`.
    if match["square"] and not _LOOKS_LIKE_TEX.search(match["square"]):
        return False
    if not silent:
        state.push("formula", "", 0).content = match[0]
    state.pos = match.end()
    return True


def _block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Takes a formula that has lines of its own, since one that starts with `+` or `=` would end a paragraph."""
    if state.is_code_block(first) or not _BLOCK_START.match(state.src, state.bMarks[first] + state.tShift[first]):
        return False
    text = state.getLines(first, min(end, first + _MAX_BLOCK_LINES), state.blkIndent, False).lstrip(" \t")
    if not (match := _BLOCK.match(text)) or text[match.end() :].partition("\n")[0].strip():
        return False
    if not silent:
        state.push("paragraph_open", "p", 1)
        state.push("formula", "", 0).content = match[0]
        state.push("paragraph_close", "p", -1)
        state.line = first + match[0].count("\n") + 1
    return True


def _render_formula(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return html.escape(tokens[index].content)


def _render_text(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    """Writes dollars and backslashes as references, so that what is text here is not taken for a formula later."""
    return html.escape(tokens[index].content, quote=False).replace("$", "&#36;").replace("\\", "&#92;")


_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MARKDOWN.inline.ruler.before("escape", "formula", _inline)
_MARKDOWN.block.ruler.before("table", "formula", _block, {"alt": ["paragraph"]})
_MARKDOWN.add_render_rule("formula", _render_formula)
_MARKDOWN.add_render_rule("text", _render_text)


def to_html(text: str) -> str:
    return str(_MARKDOWN.render(text))
