"""Shortens formulas for people to read. Nothing here runs at each step or for each state.

Three means take turns until none helps: rewrite rules; dropping whatever part makes no difference, which is proved by
search; and sympy, for the Boolean structure. The last two run only on small pieces, so the time is bounded.
"""

from collections.abc import Iterator

from ltlkit.automata.memo import Budget
from ltlkit.automata.rewrite import rewrite
from ltlkit.automata.sample import sample
from ltlkit.automata.terms import Terms
from ltlkit.equivalence import proved_equivalent
from ltlkit.errors import LimitError
from ltlkit.formula import FALSE, TRUE, Formula, join, prop, subformulas
from ltlkit.tasks import names_in

_BOOLEAN = ("not", "and", "or", "xor", "implies", "iff")
_SMALL = 80  # the most nodes in a piece that is searched, or handed to sympy
_SYMPY_VARIABLES = 6  # sympy's time grows faster than 2^n
_EFFORT = 400_000  # the work that one call may spend on those pieces, in about microseconds
_ROUNDS = 8


def simplify(formula: Formula) -> Formula:
    """An equivalent formula, as short as could be found, and never longer."""
    budget = Budget(_EFFORT)
    for _ in range(_ROUNDS):
        shorter = _by_pieces(rewrite(formula), budget)
        if shorter.size >= formula.size:
            break
        formula = shorter
    return formula


def _by_pieces(formula: Formula, budget: Budget) -> Formula:
    """Shortens each largest small piece, while the budget lasts."""
    parts = subformulas(formula)
    pieces = {formula}.union(*[part.args for part in parts if part.size > _SMALL])
    done: dict[Formula, Formula] = {}
    for part in parts:
        if part.size > _SMALL:
            done[part] = Formula(part.op, *[done[arg] for arg in part.args])
        elif part in pieces:
            done[part] = part
            try:
                while (shorter := _shortened(done[part], budget)) is not done[part]:
                    done[part] = rewrite(shorter)
            except LimitError:
                pass
    return done[formula]


def _shortened(formula: Formula, budget: Budget) -> Formula:
    """A shorter equivalent, or else the same formula."""
    budget.spend(formula.size)
    if formula.depth < 2 and formula.op != "not":
        return formula
    terms, truth = Terms(linked=False).positive, sample(names_in(formula)).of
    for candidate in _without_a_part(formula):
        budget.spend(5 * candidate.depth)
        if truth[terms[candidate]] == truth[terms[formula]] and proved_equivalent(formula, candidate, budget):
            return candidate
    return _with_sympy(formula, budget)


def _without_a_part(formula: Formula) -> Iterator[Formula]:
    """Smaller formulas that differ from this one in one place, boldest first."""
    op, args = formula.op, formula.args
    if args:
        yield from (TRUE, FALSE)
        yield from sorted([*args, *[inner for arg in args for inner in arg.args]], key=lambda part: part.size)
    if op in ("and", "or") and len(args) > 2:
        yield from (join(op, args[:index] + args[index + 1 :]) for index in reversed(range(len(args))))
    if op in ("and", "or") and len(args) == 2:
        yield from (joined for arg in args for joined in _as_one_operator(arg))
    if op in ("until", "release"):
        yield Formula("eventually" if op == "until" else "always", args[1])
    for index, arg in enumerate(args):
        for smaller in _without_a_part(arg):
            yield Formula(op, *args[:index], smaller, *args[index + 1 :])


def _as_one_operator(half: Formula) -> Iterator[Formula]:
    """Operators whose definition may have this as one half, as `(a U b) | G a` is `a W b`."""
    if half.op in ("until", "release"):
        yield Formula("weak_until" if half.op == "until" else "strong_release", *half.args)
    elif half.op in _BOOLEAN and len(half.args) == 2:
        plain = [arg.args[0] if arg.op == "not" else arg for arg in half.args]
        yield from (Formula("iff", *plain), Formula("xor", *plain))


def _with_sympy(formula: Formula, budget: Budget) -> Formula:
    """Minimises each stretch of Boolean operators in which an operand occurs twice."""
    leaves = list(_boolean_leaves(formula))
    variables = {leaf: prop(f"v{index}") for index, leaf in enumerate(dict.fromkeys(leaves))}
    inner = {leaf: Formula(leaf.op, *[_with_sympy(a, budget) for a in leaf.args]) for leaf in variables if leaf.args}
    options = [_substitute(formula, inner)]
    if len(variables) < len(leaves) and len(variables) <= _SYMPY_VARIABLES:
        from sympy import simplify_logic

        from ltlkit.sympy_bridge import from_sympy, to_sympy

        budget.spend(100 * 2 ** len(variables) + 20 * formula.size * 2 ** len(variables))
        expression = to_sympy(_substitute(formula, variables))
        meanings = {variable: inner.get(leaf, leaf) for leaf, variable in variables.items()}
        options += [_substitute(from_sympy(simplify_logic(expression, form)), meanings) for form in ("dnf", "cnf")]
    return min(options, key=lambda option: option.size)


def _boolean_leaves(formula: Formula) -> Iterator[Formula]:
    if formula.op in _BOOLEAN:
        for arg in formula.args:
            yield from _boolean_leaves(arg)
    else:
        yield formula


def _substitute(formula: Formula, leaves: dict[Formula, Formula]) -> Formula:
    if formula.op in _BOOLEAN:
        return Formula(formula.op, *[_substitute(arg, leaves) for arg in formula.args])
    return leaves.get(formula, formula)
