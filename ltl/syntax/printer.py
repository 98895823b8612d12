"""`Formula` to text: ASCII, Unicode or LaTeX."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ltlkit.errors import LTLError, unknown
from ltlkit.formula import Formula
from ltlkit.limits import DEFAULT_LIMITS, Limits
from ltlkit.syntax.names import visible, written

# fmt: off
_SYMBOLS = {
    "true":           ("true",  "⊤",  r"\top"),
    "false":          ("false", "⊥",  r"\bot"),
    "not":            ("!",     "¬",  r"\lnot"),
    "next":           ("X",     "○",  r"\mathsf{X}"),
    "weak_next":      ("WX",    "WX", r"\mathsf{WX}"),
    "eventually":     ("F",     "◇",  r"\mathsf{F}"),
    "always":         ("G",     "□",  r"\mathsf{G}"),
    "and":            ("&",     "∧",  r"\land"),
    "or":             ("|",     "∨",  r"\lor"),
    "xor":            ("xor",   "⊕",  r"\oplus"),
    "implies":        ("->",    "→",  r"\rightarrow"),
    "iff":            ("<->",   "↔",  r"\leftrightarrow"),
    "until":          ("U",     "U",  r"\mathbin{\mathsf{U}}"),
    "release":        ("R",     "R",  r"\mathbin{\mathsf{R}}"),
    "weak_until":     ("W",     "W",  r"\mathbin{\mathsf{W}}"),
    "strong_release": ("M",     "M",  r"\mathbin{\mathsf{M}}"),
}
# fmt: on

# These escapes mean the same to LaTeX, MathJax and KaTeX, which differ on what may stand inside \text.
_LATEX_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "_$%&#{} "}
    | {"\\": r"\backslash{}", "^": r"\hat{\ }", "~": r"{\sim}", "<": "{<}", ">": "{>}", "-": r"\text{-}"}
)


def _latex_name(name: str) -> str:
    return r"\mathit{" + visible(name).translate(_LATEX_ESCAPES) + "}"


class Style(NamedTuple):
    """How to write operators and names, and what parts a unary operator from an operand with no brackets."""

    symbols: dict[str, str]
    name: Callable[[str], str]
    gaps: dict[str, str]


def _style(column: int, name: Callable[[str], str], gap: str, **gaps: str) -> Style:
    return Style({op: row[column] for op, row in _SYMBOLS.items()}, name, dict.fromkeys(_SYMBOLS, gap) | gaps)


STYLES = {
    "ascii": _style(0, written, " ", **{"not": ""}),
    "unicode": _style(1, written, "", weak_next=" "),
    "latex": _style(2, _latex_name, r"\,", **{"not": " "}),
}


def to_text(formula: Formula, style: str = "ascii", limits: Limits = DEFAULT_LIMITS) -> str:
    """The formula in one of the `STYLES`. A binary operator inside another is bracketed, whatever its precedence."""
    if style not in STYLES:
        raise LTLError(unknown("style", style, STYLES))
    if formula.size <= limits.printed_size:
        text = _start(formula, STYLES[style], limits.printed_size)
        if len(text) <= limits.printed_size:
            return text
    raise limits.exceeded("printed_size", "The length of the printed formula")


def abbreviate(formula: Formula, width: int, style: str = "ascii") -> str:
    """At most `width` characters of the formula, however large it is."""
    text = _start(formula, STYLES[style], width)
    return text if len(text) <= width else text[: width - 3] + "..."


def _start(formula: Formula, style: Style, length: int) -> str:
    """The whole text, or a start of it that is longer than `length`."""
    taken = []
    for piece in _pieces(formula, style):
        taken.append(piece)
        length -= len(piece)
        if length < 0:
            break
    return "".join(taken)


def _pieces(formula: Formula, style: Style) -> Iterator[str]:
    symbols, name, gaps = style
    todo: list[Formula | str] = [formula]
    while todo:
        item = todo.pop()
        if isinstance(item, str):
            yield item
        elif not item.args:
            yield name(item.name) if item.name else symbols[item.op]
        elif len(item.args) > 1:
            between = f" {symbols[item.op]} "
            for arg in reversed(item.args):
                todo += (")", arg, "(", between) if len(arg.args) > 1 else (arg, between)
            todo.pop()
        elif len(item.args[0].args) > 1:
            yield symbols[item.op] + "("
            todo += (")", item.args[0])
        else:
            yield symbols[item.op] + gaps[item.op]
            todo.append(item.args[0])
