"""The errors that input can cause."""

from collections.abc import Iterable


class LTLError(ValueError):
    """The root of every error that input can cause."""


class LimitError(LTLError):
    """The input is past a stated limit of size or nesting."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, naming the choice nearest to `word`; empty if none is near."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    near = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""
