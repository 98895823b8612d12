"""Text to `Formula`."""

from collections.abc import Iterable
from typing import Any

from ltlkit.errors import LTLError, unknown
from ltlkit.formula import Formula
from ltlkit.limits import DEFAULT_LIMITS, Limits
from ltlkit.syntax.builder import Builder, check_length
from ltlkit.syntax.diagnosis import unexpected
from ltlkit.syntax.scanner import Token, scanner
from ltlkit.syntax.table import State, first_state
from ltlkit.syntax.tuples import from_tuple

DIALECTS = {"standard": "infix", "spot": "infix", "spot-ltlf": "infix", "prefix": "prefix"}  # each one's start rule


def parse(
    text: str, dialect: str = "standard", propositions: Iterable[str] | None = None, limits: Limits = DEFAULT_LIMITS
) -> Formula:
    """Read a formula.

    Args:
        text: The formula, such as `F(wood & F workbench) & G !lava`.
        dialect: "standard", "spot", "spot-ltlf" or "prefix".
        propositions: The names that exist. They settle words such as `Goal`, and any other name is an error.
        limits: The limits on the text's size, its nesting and its bounded operators.

    Raises:
        ParseError: If the text is not a formula.
        LimitError: If it is past a limit.
    """
    if not isinstance(text, str):
        raise LTLError(f"A formula's text must be a str, not {type(text).__name__}.")
    if dialect not in DIALECTS:
        raise LTLError(unknown("dialect", dialect, DIALECTS))
    check_length(text, limits)
    words = scanner(dialect, known_names(propositions))
    tokens = words.scan(text)
    try:
        formula = _reduce(tokens, first_state(DIALECTS[dialect]), limits)
    except _Stuck as stuck:
        raise unexpected(text, words, tokens, *stuck.args) from None
    if formula.depth > limits.nesting:
        raise limits.exceeded("nesting", "The formula's nesting")
    return formula


def as_formula(
    task: str | tuple[Any, ...] | Formula, propositions: Iterable[str] | None = None, limits: Limits = DEFAULT_LIMITS
) -> Formula:
    """A formula from text, nested tuples or a formula. With `propositions`, any other name in it is an error."""
    if isinstance(task, str):
        return parse(task, "standard", propositions, limits)
    if isinstance(task, tuple):
        task = from_tuple(task, limits)
    elif not isinstance(task, Formula):
        raise LTLError(f"A task must be text, nested tuples or a Formula, not {type(task).__name__}.")
    known = known_names(propositions)
    if known is not None and not task.propositions <= known:
        raise LTLError(unknown("proposition", min(task.propositions - known), known))
    return task


def known_names(propositions: Iterable[str] | None) -> frozenset[str] | None:
    """Declared propositions as a set. A bare string is one name."""
    if propositions is None:
        return None
    try:
        return frozenset([propositions] if isinstance(propositions, str) else propositions)
    except TypeError:
        raise LTLError(f"Propositions must be a collection of names, not {propositions!r}.") from None


class _Stuck(Exception):
    """The table has no action for a token. The argument is that token's index."""


def _reduce(tokens: list[Token], state: State, limits: Limits) -> Formula:
    """Run the LALR table over the tokens."""
    builder = Builder(limits)
    tallest = 4 * limits.nesting + 4  # no level of a formula takes more of the stack, idle brackets aside
    states: list[State] = []
    values: list[Any] = []
    for index, (kind, value) in enumerate(tokens):
        action = state.get(kind)
        while type(action) is tuple:
            rule, length, build = action
            if length > 1:
                values[-length:] = (build(builder, *values[-length:]),)
                del states[1 - length :]
            elif build:
                values[-1] = build(builder, values[-1])
            state = states[-1][rule][kind]
            action = state.get(kind)
        if action is None:
            raise _Stuck(index)
        if index > tallest and len(states) > tallest:
            raise limits.exceeded("nesting", "The formula's nesting")
        states.append(state)
        values.append(value)
        state = action
    return values[0]
