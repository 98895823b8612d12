"""Lark's terminals and LALR table for the grammar, reshaped for a tight loop."""

import re
from functools import cache
from typing import Any, NamedTuple

from lark import Lark
from lark.parsers.lalr_analysis import Shift

from ltlkit.grammar import SOURCE
from ltlkit.syntax.builder import Builder

END = "$END"


class State(dict[str, Any]):
    """Maps a terminal to the state to shift to, or to the rule to reduce by; and a finished rule's name to a `Goto`.

    A rule is a tuple of its name, its length and its method of `Builder`.
    """

    def __repr__(self) -> str:
        return f"<State of {list(self)}>"  # dict's own would follow every path through the table, for hours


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


class Lexicon(NamedTuple):
    """The grammar's terminals as regular expressions."""

    words: re.Pattern[str]  # cuts text into words and symbols, taking a stray character as one
    terminals: re.Pattern[str]  # matches one of them whole, in the group named after its terminal
    name: re.Pattern[str]  # a bare or quoted name, keywords included


@cache
def _lark(start: str) -> Lark:
    """Lark's analysis of the grammar from one start rule, which is quick enough to repeat in each process."""
    return Lark(SOURCE.read_text(encoding="utf-8"), parser="lalr", lexer="basic", start=start)


@cache
def lexicon() -> Lexicon:
    """What all dialects scan with."""
    lark = _lark("infix")
    patterns = {t.name: t.pattern.to_regexp() for t in lark.terminals if t.name not in lark.ignore_tokens}
    name = patterns.pop("NAME")
    words = "|".join([r"[()]", name, *patterns.values(), r'"[\s\S]*', r"\S"])
    terminals = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in [*patterns.items(), ("NAME", name)])
    return Lexicon(re.compile(words), re.compile(terminals), re.compile(name))


@cache
def first_state(start: str) -> State:
    """The table for the start rule "infix" or "prefix", as the state from which all others hang."""
    lalr = _lark(start).parser.parser._parse_table
    states = {number: State() for number in lalr.states}
    for number, actions in lalr.states.items():
        state = states[number]
        for symbol, (action, arg) in actions.items():
            if action is Shift:
                state[str(symbol)] = states[arg] if symbol.isupper() else Goto(state, states[arg])
            else:
                build = arg.alias and getattr(Builder, arg.alias)
                state[str(symbol)] = (str(arg.origin.name), len(arg.expansion), build)
    states[lalr.end_states[start]][END] = State()  # shifting the end accepts
    return states[lalr.start_states[start]]
