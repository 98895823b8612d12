"""One task as an automaton in the Hanoi Omega-Automata format (Babiak et al., CAV 2015)."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING

from ltlkit.formula import Formula, subformulas
from ltlkit.output.walk import reachable
from ltlkit.syntax.names import visible
from ltlkit.syntax.printer import abbreviate

if TYPE_CHECKING:
    from ltlkit.decomposition import Decomposition

_PATTERNS = {
    "true": "t",
    "false": "f",
    "not": "!{0}",
    "xor": "({0}&!{1} | !{0}&{1})",
    "iff": "({0}&{1} | !{0}&!{1})",
    "implies": "(!{0} | {1})",
}
_LONGEST_LABEL = 200  # a longer part gets an alias, so that shared parts are not written out again and again


def to_hoa(d: Decomposition, task: str) -> str:
    """A deterministic automaton over finite traces: the task succeeds on a trace that ends in an accepting state.

    A state is a node together with whether the last label accepted.
    """
    transitions = cache(partial(d.transitions, exact=True))
    states = reachable((d.start[task], False), lambda state: transitions(state[0]))
    names = sorted(d.propositions)
    labels, aliases = _labels([guard for node, _ in states for guard in transitions(node).values()], names)
    lines = [
        "HOA: v1",
        'tool: "ltlkit"',
        f"name: {_string(visible(str(task)))}",
        f'until: "{d.until[task]}"',
        f"States: {len(states)}",
        "Start: 0",
        " ".join([f"AP: {len(names)}", *map(_string, names)]),
        *aliases,
        "acc-name: Buchi",
        "Acceptance: 1 Inf(0)",
        "properties: trans-labels explicit-labels state-acc deterministic",
        "--BODY--",
    ]
    ends = {d.success: "success", d.failure: "failure"}
    for (node, accepts), number in states.items():
        name = ends.get(node) or abbreviate(d.subtasks[node], 1000)
        lines.append(f"State: {number} {_string(name)}{' {0}' if accepts else ''}")
        lines += [f"[{labels[guard]}] {states[target]}" for target, guard in transitions(node).items()]
    return "\n".join([*lines, "--END--\n"])


def _labels(guards: list[Formula], names: list[str]) -> tuple[dict[Formula, str], list[str]]:
    """Each guard as an expression over the names' numbers, and the header lines for the aliases that they use."""
    numbers = {name: str(number) for number, name in enumerate(names)}
    labels: dict[Formula, str] = {}
    aliases: list[str] = []
    for part in subformulas(*guards):
        args = [labels[arg] for arg in part.args]
        if part.op in ("and", "or"):
            label = "(" + ("&" if part.op == "and" else " | ").join(args) + ")"
        else:
            label = numbers[part.name] if part.name else _PATTERNS[part.op].format(*args)
        if len(label) > _LONGEST_LABEL:
            aliases.append(f"Alias: @g{len(aliases)} {label}")
            label = f"@g{len(aliases) - 1}"
        labels[part] = label
    return labels, aliases


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
