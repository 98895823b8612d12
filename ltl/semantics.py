"""What formulas mean on finite traces (De Giacomo and Vardi, IJCAI 2013), evaluated at every position at once."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ltlkit.automata.memo import TreeMemo
from ltlkit.automata.term import Term
from ltlkit.automata.terms import Terms
from ltlkit.formula import Formula
from ltlkit.labels import Label, as_trace


def holds(formula: Formula, trace: Iterable[Any]) -> bool:
    """Whether a finite, non-empty list of labels satisfies the formula."""
    labels = as_trace(trace)
    return holds_at_start(Terms(linked=False).positive[formula], lambda name: positions_of(name, labels), len(labels))


def positions_of(name: str, labels: Sequence[Label]) -> int:
    """Where a proposition is true, with the first label as the highest bit."""
    return int("".join(["1" if name in label else "0" for label in labels]), 2)


def holds_at_start(term: Term, positions: Callable[[str], int], length: int) -> bool:
    """Whether a trace, given by each proposition's positions, satisfies the term."""
    return Truth(positions, everywhere=(1 << length) - 1, last=1).of[term] >> length - 1 == 1


class Truth:
    """`of[term]` is the set of positions from which the rest of a trace satisfies the term.

    A set of positions is an integer. Time runs from high bits to low ones. Several traces may share one integer, if a
    bit that is no position lies between them.

    Args:
        positions: Where a proposition is true.
        everywhere: All positions.
        last: The last position of each trace.
    """

    def __init__(self, positions: Callable[[str], int], everywhere: int, last: int) -> None:
        self.of: TreeMemo[Term, int] = TreeMemo(self._evaluate)
        self.everywhere = everywhere
        self._positions = positions
        self._last = last

    def _evaluate(self, term: Term) -> int:
        op, of, everywhere = term.op, self.of, self.everywhere
        if op == "literal":
            true = self._positions(term.source.name)
            return everywhere ^ true if term.negated else true
        if op == "and" or op == "true":
            true = everywhere
            for arg in term.args:
                true &= of[arg]
            return true
        if op == "or" or op == "false":
            true = 0
            for arg in term.args:
                true |= of[arg]
            return true
        may_end = self._last if term.weak else 0
        if op == "next":
            return of[term.args[0]] << 1 & everywhere | may_end
        left, right = of[term.args[0]], of[term.args[1]]
        waiting, goal = (left, right) if op == "until" else (right, left & right)
        goal |= waiting & may_end
        either = waiting | goal
        return goal | either & ~(either + goal)  # a carry runs from each goal back through the waiting before it
