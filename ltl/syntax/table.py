"""Lark's terminals and LALR table for the grammar, reshaped for a tight loop."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from lark import Lark
from lark.parsers.lalr_analysis import Shift

from ltlkit.grammar import SOURCE
from ltlkit.syntax.builder import Builder

END = "$END"

# A state maps a terminal to the state to shift to, or to a rule to reduce by; and a rule's name to its `Goto`.
State = dict[str, Any]
Rule = tuple[str, int, Callable[..., Any] | None]  # its name, its length, and how to build its value


class Goto(dict[str, State]):
    """Where a finished rule leads, by the terminal ahead.

    It runs on through the rules that only pass their value up a level of precedence, which are most reductions.
    """

    def __init__(self, source: State, target: State) -> None:
        self.source, self.target = source, target

    def __missing__(self, ahead: str) -> State:
        action = self.target.get(ahead)
        passes_on = type(action) is tuple and action[2] is None
        self[ahead] = self.source[action[0]][ahead] if action and passes_on else self.target
        return self[ahead]


class Table(NamedTuple):
    """All that scanning and parsing need from the grammar."""

    words: re.Pattern[str]  # cuts text into words and symbols, taking a stray character as one
    terminals: re.Pattern[str]  # matches one of them whole, in the group named after its terminal
    name: re.Pattern[str]  # a bare or quoted name, keywords included
    starts: dict[str, State]


@cache
def table() -> Table:
    """Have Lark build the table. That is quick enough to do once in each process."""
    lark = Lark(SOURCE.read_text(encoding="utf-8"), parser="lalr", lexer="basic", start=["infix", "prefix"])
    patterns = {t.name: t.pattern.to_regexp() for t in lark.terminals if t.name not in lark.ignore_tokens}
    name = patterns.pop("NAME")
    words = "|".join([r"[()]", name, *patterns.values(), r'"[\s\S]*', r"\S"])
    terminals = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in [*patterns.items(), ("NAME", name)])
    return Table(re.compile(words), re.compile(terminals), re.compile(name), _starts(lark.parser.parser._parse_table))


def _starts(lalr: Any) -> dict[str, State]:
    states: dict[int, State] = {number: {} for number in lalr.states}
    for number, actions in lalr.states.items():
        state = states[number]
        for symbol, (action, arg) in actions.items():
            if action is not Shift:
                state[str(symbol)] = (
                    str(arg.origin.name),
                    len(arg.expansion),
                    arg.alias and getattr(Builder, arg.alias),
                )
            else:
                state[str(symbol)] = states[arg] if symbol.isupper() else Goto(state, states[arg])
    for number in lalr.end_states.values():
        states[number][END] = {}  # shifting the end accepts
    return {start: states[number] for start, number in lalr.start_states.items()}
