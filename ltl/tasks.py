"""What monitors and decompositions are given: named tasks, and the rule that judges each."""

from collections.abc import Collection, Iterable, Mapping, Set
from typing import Any

from ltlkit.automata.term import Term
from ltlkit.automata.terms import Terms, asks_to_reach
from ltlkit.errors import LTLError, unknown
from ltlkit.formula import ARITY, Formula, subformulas
from ltlkit.limits import DEFAULT_LIMITS, Limits
from ltlkit.syntax.parser import as_formula

RULES = ("satisfied", "end")


def as_tasks(
    tasks: Any, propositions: Collection[str] | None = None, limits: Limits = DEFAULT_LIMITS
) -> dict[str, Formula]:
    """Formulas by name, from one task, a list or a dict. An unnamed task's name is its printed formula."""
    if isinstance(tasks, Mapping):
        return {name: as_formula(task, propositions, limits) for name, task in tasks.items()}
    if isinstance(tasks, (str, bytes)) or not isinstance(tasks, Iterable) or _is_nested_tuple(tasks):
        tasks = [tasks]
    formulas = [as_formula(task, propositions, limits) for task in tasks]
    named = {formula.to_text(limits=limits): formula for formula in formulas}
    return dict(sorted(named.items())) if isinstance(tasks, Set) else named


def _is_nested_tuple(tasks: Any) -> bool:
    return isinstance(tasks, tuple) and len(tasks) > 1 and tasks[0] in (*ARITY, "and", "or")


def rules_by_name(until: Any, names: Collection[str]) -> dict[str, Any]:
    """The rule asked for each task, from one rule for all or a dict by name. None stands for the default."""
    if not isinstance(until, Mapping):
        return dict.fromkeys(names, until)
    for name in until:
        if name not in names:
            raise LTLError(unknown("task", name, names))
    return {name: until.get(name) for name in names}


def default_rule(task: Formula) -> str:
    """The rule that judges a task when none is asked for."""
    return rule_for(Terms(linked=False).positive[task], None)


def rule_for(task: Term, until: Any) -> str:
    """The rule asked for; by default "satisfied" if the task asks to reach something, and else "end"."""
    if until is None:
        return "satisfied" if asks_to_reach(task) else "end"
    if until not in RULES:
        raise LTLError(f'{unknown("rule", str(until), RULES)} `until` is "satisfied", "end" or None.')
    return until


def names_in(*formulas: Formula) -> tuple[str, ...]:
    """The propositions in the order of their first use, which keeps related ones close in a decision diagram."""
    return tuple([part.name for part in subformulas(*formulas) if part.op == "prop"])
