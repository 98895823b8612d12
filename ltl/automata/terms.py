"""Terms: formulas in negation normal form, over the few operators that progression needs.

`F g` becomes `true U g` and `G g` becomes `false R g`. Each temporal operator is strong or weak, which says whether
the trace may end while it is still waiting: X and WX, U and W, M and R.
"""

from __future__ import annotations

from collections.abc import Iterable

from ltlkit.automata.implication import Implications
from ltlkit.automata.memo import TreeMemo
from ltlkit.automata.term import ALWAYS_TRUE, NEVER_TRUE, Term
from ltlkit.formula import Formula, prop

_DUAL = {"and": "or", "or": "and", "next": "next", "until": "release", "release": "until"}
_TEMPORAL = {  # a formula's operator: the term's, and whether it is weak
    "next": ("next", False),
    "weak_next": ("next", True),
    "eventually": ("until", False),
    "always": ("release", True),
    "until": ("until", False),
    "weak_until": ("until", True),
    "release": ("release", True),
    "strong_release": ("release", False),
}


class Terms:
    """Translates formulas, sharing their common parts: `positive[f]` is the term for f, and `negative[f]` for !f.

    Terms that will not be progressed need not be `linked` with those that they imply.
    """

    def __init__(self, linked: bool = True) -> None:
        self.positive: TreeMemo[Formula, Term] = TreeMemo(self._translate)
        self.negative: TreeMemo[Formula, Term] = TreeMemo(lambda formula: self._translate(formula, True))
        self._implications = Implications()
        self._linked = linked

    def __len__(self) -> int:
        return len(self.positive) + len(self.negative)

    def implies(self, first: Formula, second: Formula) -> bool:
        """Whether the shapes of two formulas show that the first implies the second."""
        return self._implications.implies(self.positive[first], self.positive[second])

    def contested(self, names: Iterable[str]) -> list[str]:
        """The names that have been translated both plain and negated."""
        return [name for name in names if prop(name) in self.positive and prop(name) in self.negative]

    def _translate(self, formula: Formula, negated: bool = False) -> Term:
        op, args = formula.op, formula.args
        if op == "prop":
            return Term("literal", (), formula, negated)
        same, opposite = (self.negative, self.positive) if negated else (self.positive, self.negative)
        if op == "and" or op == "or":
            return Term(_DUAL[op] if negated else op, tuple([same[arg] for arg in args]), formula, negated)
        if op in _TEMPORAL:
            return self._temporal(formula, negated, tuple([same[arg] for arg in args]))
        if op == "not":
            return opposite[args[0]]
        if op == "implies":
            return Term("and" if negated else "or", (opposite[args[0]], same[args[1]]), formula, negated)
        if op == "iff" or op == "xor":
            agrees, differs = (same, opposite) if op == "iff" else (opposite, same)
            with_left = Term("and", (self.positive[args[0]], agrees[args[1]]), formula, negated)
            without_left = Term("and", (self.negative[args[0]], differs[args[1]]), formula, negated)
            return Term("or", (with_left, without_left), formula, negated)
        return ALWAYS_TRUE if (op == "true") != negated else NEVER_TRUE

    def _temporal(self, formula: Formula, negated: bool, args: tuple[Term, ...]) -> Term:
        op, weak = _TEMPORAL[formula.op]
        if negated:
            op, weak = _DUAL[op], not weak
        if op != "next" and len(args) == 1:
            args = (ALWAYS_TRUE if op == "until" else NEVER_TRUE, *args)
        term = Term(op, args, formula, negated, weak)
        if self._linked:
            self._implications.link(term)
        return term


def asks_to_reach(task: Term) -> bool:
    """Whether a task asks to reach something, rather than to keep something up."""

    def asks(term: Term) -> bool:
        if term.op == "and":
            return any(memo[arg] for arg in term.args)
        if term.op == "or":
            return all(memo[arg] for arg in term.args)
        if term.weak or not term.args:
            return False
        if term.op == "next":
            return memo[term.args[0]]
        goal = term.args[1 if term.op == "until" else 0]
        return not (goal.weak and goal.op != "next")

    memo: TreeMemo[Term, bool] = TreeMemo(asks)
    return memo[task]
