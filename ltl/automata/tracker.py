"""Follows one formula along a trace, lazily, and says whether it can still come true."""

from collections.abc import Sequence
from functools import reduce

from ltlkit.automata.memo import Budget, Memo
from ltlkit.automata.rows import OneLabel
from ltlkit.automata.search import Search
from ltlkit.automata.states import ALWAYS, NEVER, States
from ltlkit.automata.term import Term
from ltlkit.errors import LimitError
from ltlkit.labels import Label
from ltlkit.progression import Progression

Parts = tuple[int, ...]  # the states of a formula's conjuncts, which are never multiplied out
_UNBOUNDED = float("inf")


class Tracker:
    """Progression of a term's conjuncts, one label at a time."""

    def __init__(self, term: Term, names: Sequence[str], letters: Sequence[Label] | None, effort: int) -> None:
        self.states = states = States(Budget())
        self.start = tuple([states.of[part] for part in (term.args if term.op == "and" else (term,))])
        self.can_hold: Memo[Parts, bool] = Memo(self._can_hold)
        self._on: Memo[Label, Progression[int]] = Memo(lambda label: Progression(states, OneLabel(states, label)))
        self._search = Search(states, names, letters)
        self._effort = effort

    def step(self, parts: Parts, label: Label) -> tuple[Parts, bool]:
        """What is left after the label, and whether the trace may end on it."""
        progression, rest, accepts = self._on[label], [], 1
        for part in parts:
            outcome = progression.of_state(part)
            accepts &= outcome
            if outcome >> 1 != ALWAYS:
                rest.append(outcome >> 1)
        return tuple(rest), bool(accepts)

    def _can_hold(self, parts: Parts) -> bool:
        """False if no trace satisfies all the parts. True if one does, or if the search ran out of effort."""
        if NEVER in parts:
            return False
        self.states.budget.left = self._effort
        try:
            return self._search.trace(reduce(self.states.conjoin, parts, ALWAYS)) is not None
        except LimitError:
            return True
        finally:
            self.states.budget.left = _UNBOUNDED
