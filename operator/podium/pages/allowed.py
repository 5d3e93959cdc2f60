"""Lists the elements, attributes and styles that a page may have."""

import nh3

_MATH_TAGS = {
    *("math", "semantics", "annotation", "mrow", "mi", "mn", "mo", "ms", "mtext", "mspace", "mstyle", "merror"),
    *("mfrac", "msqrt", "mroot", "mpadded", "mphantom", "menclose", "mtable", "mtr", "mtd", "mmultiscripts"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mprescripts", "none"),
}
_MATH_ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "mathsize", "encoding", "notation", "linethickness"),
    *("form", "fence", "separator", "stretchy", "symmetric", "largeop", "movablelimits", "minsize", "maxsize"),
    *("lspace", "rspace", "accent", "accentunder", "width", "height", "depth", "voffset", "columnspan", "rowspan"),
}

TAGS = nh3.ALLOWED_TAGS | _MATH_TAGS | {"video", "audio", "source", "section", "tfoot", "address", "big"}
TAGS_DROPPED_WHOLE = {"script", "style", "title", "iframe", "svg", "textarea", "select", "annotation-xml"}
ATTRIBUTES = (
    {tag: set(names) for tag, names in nh3.ALLOWED_ATTRIBUTES.items()}
    | dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES)
    | {
        "*": {"style", "title", "align", "id", "lang", "dir"},
        "a": {"href", "name"},
        "details": {"open"},
        "ol": {"start", "type", "reversed"},
        "video": {"src", "controls", "width", "height", "poster", "loop", "muted"},
        "audio": {"src", "controls"},
        "source": {"src", "type"},
    }
)
SCHEMES = {"http", "https", "ftp", "mailto", "tel", "data"}

# An author's colours become these two, from which prose.css takes a shade that is legible in light and in dark.
INK, PAPER = "--ink", "--paper"
_SIDES = ("", "-top", "-right", "-bottom", "-left")
STYLES = {
    *(INK, PAPER, "text-align", "text-decoration", "text-indent", "text-transform", "vertical-align", "white-space"),
    *("font-weight", "font-style", "font-variant", "font-size", "list-style-type", "justify-items"),
    *("width", "max-width", "height", "float", "clear", "border-collapse", "border-radius", "math-style", "math-shift"),
    *(f"{box}{side}" for box in ("margin", "padding", "border") for side in _SIDES),
}
