"""The options of the hierarchical baselines: one for each proposition that the tasks seek."""

from collections.abc import Iterable, Iterator

from ltlkit.formula import TRUE, Formula, prop, subformulas

_BOOLEAN = ("true", "false", "prop", "not", "and", "or", "xor", "implies", "iff")


def options_for(tasks: Iterable[Formula]) -> dict[str, Formula]:
    """`F p` for each proposition p. If all tasks keep one and the same condition c, then `c U (c & p)` instead."""
    tasks = list(tasks)
    conditions = {frozenset(_kept_conditions(task)) for task in tasks}
    shared = conditions.pop() if len(conditions) == 1 else frozenset()
    if len(shared) != 1:
        return {name: Formula("eventually", prop(name)) for name in _sought(tasks, None)}
    (kept,) = shared
    return {name: Formula("until", kept, Formula("and", kept, prop(name))) for name in _sought(tasks, kept)}


def _kept_conditions(task: Formula) -> Iterator[Formula]:
    for part in subformulas(task):
        kept = part.op in ("until", "always") and part.args[0] is not TRUE
        if kept and all(inner.op in _BOOLEAN for inner in subformulas(part.args[0])):
            yield part.args[0]


def _sought(tasks: list[Formula], kept: Formula | None) -> list[str]:
    """The propositions that occur outside the kept condition."""
    parts = subformulas(*tasks)
    inside = set() if kept is None else set(subformulas(kept))
    used = [*tasks, *(arg for part in parts if part not in inside for arg in part.args if arg is not kept)]
    return sorted({part.name for part in used if part.op == "prop"})
