"""The errors that input can cause."""

from collections.abc import Collection, Iterable
from unicodedata import combining, east_asian_width


class LTLError(ValueError):
    """The root of every error that input can cause."""


class LimitError(LTLError):
    """The input is past a stated limit of size or nesting."""


class ParseError(LTLError):
    """Text that is not a formula. Printed, it shows the place with a caret.

    Attributes:
        text: The whole text that was read.
        position: The index in `text` of the first character at fault.
        expected: What could have stood there, in words.
    """

    def __init__(self, reason: str, text: str, position: int, expected: tuple[str, ...] = ()) -> None:
        super().__init__(reason, text, position, expected)
        self.text, self.position, self.expected = text, position, expected

    @property
    def reason(self) -> str:
        """What is wrong, in a sentence or two."""
        return self.args[0]

    def __str__(self) -> str:
        before = self.text[: self.position].rpartition("\n")[2]
        after = self.text[self.position :].partition("\n")[0]
        before = _visible(before if len(before) <= 50 else "..." + before[-47:])
        after = _visible(after if len(after) <= 25 else after[:22] + "...")
        return f"{self.reason}\n  {(before + after).rstrip()}\n  {' ' * _columns(before)}^"


def _visible(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _columns(text: str) -> int:
    """The width of text in a terminal."""
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, naming the choice nearest to `word`; empty if none is near."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    near = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""


def unknown(kind: str, word: object, choices: Collection[str]) -> str:
    """The message for a `word` that is none of the `choices`: it names the nearest, or else lists the first few."""
    listed = ", ".join(map(repr, sorted(choices)[:20])) + (", ..." if len(choices) > 20 else "")
    return f"Unknown {kind} {word!r}.{suggestion(str(word), choices) or f' Known: {listed or None}.'}"
