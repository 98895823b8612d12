"""How a proposition's name is written: bare where that is safe, else in double quotes."""

import re
from functools import lru_cache

from ltlkit.syntax.table import lexicon

QUOTED = r'"(?:[^"\\]|\\.)*+"'  # a pattern for the files and labels in which quoted names stand
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U(?:000[0-9a-fA-F]|0010)[0-9a-fA-F]{4}|.)", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def terminal(word: str) -> str | None:
    """The grammar's terminal for a whole word or symbol, if it has one."""
    match = lexicon().terminals.fullmatch(word)
    return match and match.lastgroup


@lru_cache(maxsize=4096)
def written(name: str) -> str:
    """The name as text that the standard dialect reads back without knowing the propositions."""
    return quote(name) if name[0] in "FGX" or terminal(name) != "NAME" else bare_or_quoted(name)


def bare_or_quoted(name: str) -> str:
    """The name for a place with no operators, such as a label."""
    return name if name[0] != '"' and name.isprintable() and lexicon().name.fullmatch(name) else quote(name)


def quote(name: str) -> str:
    """The name in double quotes, on one line."""
    return '"' + visible(name.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def visible(text: str) -> str:
    """The text with backslash escapes in place of line breaks and other control characters."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def unquote(word: str) -> str:
    """The name that a quoted word stands for."""
    return _ESCAPE.sub(_unescape, word[1:-1])


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)
