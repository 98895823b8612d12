"""The formulas that subtasks show, found only when someone asks for them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, overload

from ltlkit.automata.compile import Compiled
from ltlkit.automata.machine import NOWHERE
from ltlkit.automata.rewrite import rewrite
from ltlkit.formula import Formula
from ltlkit.labels import Label
from ltlkit.progression import progress
from ltlkit.simplify import simplify

_THOROUGH = 300  # in a graph of up to this many subtasks, each is compared along several ways in, and simplified
_WAYS_IN = 6


class Subtasks(Sequence[Formula]):
    """Subtask i is node i. It shows the shortest formula found among those that progression leads to there."""

    def __init__(self, compiled: Compiled, tasks: Iterable[Formula]) -> None:
        self._machine, self._parents = compiled.machine, compiled.parents
        self._starting: dict[int, list[Formula]] = {}
        for node, task in zip(compiled.starts, tasks, strict=True):
            self._starting.setdefault(node, []).append(task)
        self._first: dict[int, Formula] = {}
        self._shown: dict[int, Formula] = {}
        self._last_left: tuple[int, dict[int, Label]] = (NOWHERE, {})

    def __len__(self) -> int:
        return len(self._parents)

    @overload
    def __getitem__(self, index: int) -> Formula: ...
    @overload
    def __getitem__(self, index: slice) -> list[Formula]: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[node] for node in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(
                f"There is no subtask {index}: there are {len(self)}; success and failure are not among them."
            )
        node = int(index) % len(self)
        if node not in self._shown:
            self._shown[node] = self._shortest(node)
        return self._shown[node]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (Subtasks, list, tuple)) and len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) <= 50 else f"<{len(self):,} subtasks>"

    def _shortest(self, node: int) -> Formula:
        candidates = [*self._starting.get(node, ()), self._first_found(node)]
        if len(self) <= _THOROUGH:
            candidates += [progress(self._first_found(source), label) for source, label in self._ways_in[node]]
        shortest = min(map(rewrite, dict.fromkeys(candidates)), key=lambda formula: formula.size)
        return simplify(shortest) if len(self) <= _THOROUGH else shortest

    def _first_found(self, node: int) -> Formula:
        """The formula along the path by which the node was first reached."""
        path = [node]
        while path[-1] not in self._first and self._parents[path[-1]] != NOWHERE:
            path.append(int(self._parents[path[-1]]))
        source = path.pop()
        if source not in self._first:
            self._first[source] = self._starting[source][0]
        for target in reversed(path):
            self._first[target] = progress(self._first[source], self._ways_out(source)[target])
            source = target
        return self._first[node]

    def _ways_out(self, node: int) -> dict[int, Label]:
        if self._last_left[0] != node:  # a node's children have neighbouring numbers, so they are asked for together
            self._last_left = node, {outcome >> 1: label for outcome, label in self._machine.examples(node).items()}
        return self._last_left[1]

    @cached_property
    def _ways_in(self) -> list[list[tuple[int, Label]]]:
        ways: list[list[tuple[int, Label]]] = [[] for _ in range(len(self) + 2)]
        for source in range(len(self)):
            for target, label in self._ways_out(source).items():
                if source != target:
                    ways[target].append((source, label))
        return [found[-_WAYS_IN:] for found in ways]
