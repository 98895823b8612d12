"""One task as a reward machine, in the text format of Toro Icarte, Klassen, Valenzano and McIlraith (ICML 2018)."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING

from ltlkit.automata.guards import cubes
from ltlkit.errors import LTLError
from ltlkit.formula import Formula
from ltlkit.limits import Limits
from ltlkit.output.walk import reachable
from ltlkit.syntax.names import bare_or_quoted, quote

if TYPE_CHECKING:
    from ltlkit.decomposition import Decomposition


def to_reward_machine(d: Decomposition, task: str) -> str:
    """The start state, the terminal states, and then one edge a line. Reaching success pays 1."""
    if d.until[task] == "end":
        raise LTLError(
            f"The task {task!r} is judged when the episode ends, and a reward machine cannot pay then. "
            'Export it as HOA or JSON, or decompose it with until="satisfied" if that is what it means.'
        )
    edges = cache(d.edges)
    states = reachable(d.start[task], edges)
    condition = cache(partial(_condition, limits=d.limits))
    lines = ["0", str([number for node, number in states.items() if node >= d.success])]
    lines += [
        f"({number},{states[target]},{condition(guard)!r},ConstantRewardFunction({int(target == d.success)}))"
        for node, number in states.items()
        if node < d.success
        for target, guard in edges(node).items()
    ]
    return "\n".join(lines) + "\n"


def _condition(guard: Formula, limits: Limits) -> str:
    products = [[_literal(name, value) for name, value in cube.items()] for cube in cubes(guard, limits)]
    return "|".join("&".join(product) or "True" for product in products)


def _literal(name: str, value: bool) -> str:
    return ("" if value else "!") + (quote(name) if name in ("True", "False") else bare_or_quoted(name))
