"""The machine for the alphabet of all labels: a decision diagram for each state, with shared branches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ltlkit.automata.diagrams import Branch, leaves_with_labels
from ltlkit.automata.guards import choose
from ltlkit.automata.machine import ODD, Machine, scramble
from ltlkit.formula import FALSE, TRUE, Formula, prop
from ltlkit.labels import EMPTY, Label


class DiagramMachine(Machine):
    """Each state has a root vertex. `vertices` is [3, vertex]: the level tested, and the vertices for false and true.

    A leaf has the level `len(names)` and points to itself. Only leaves' `cells` mean anything.
    """

    def __init__(self, roots: np.ndarray, vertices: np.ndarray, cells: np.ndarray, names: Sequence[str]) -> None:
        self.roots = roots
        self.vertices = vertices
        self.cells = cells
        self.names = names
        self._guards: dict[int, dict[int, dict[int, Formula]]] = {}  # by mask, row and value

    def __len__(self) -> int:
        return len(self.roots)

    @classmethod
    def side_by_side(cls, machines: Sequence[DiagramMachine]) -> DiagramMachine:
        roots, vertices, cells, states_before, vertices_before = [], [], [], 0, 0
        for machine in machines:
            roots.append(machine.roots + vertices_before)
            vertices.append(machine.vertices + np.array([[0], [vertices_before], [vertices_before]]))
            cells.append(machine.cells + 2 * states_before)
            states_before += len(machine)
            vertices_before += len(machine.cells)
        return cls(np.concatenate(roots), np.hstack(vertices), np.concatenate(cells), machines[0].names)

    def select(self, states: np.ndarray, outcomes: np.ndarray) -> DiagramMachine:
        return DiagramMachine(self.roots[states], self.vertices, outcomes[self.cells], self.names)

    @cached_property
    def _layers(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
        """The branches by their height above the leaves: their levels, themselves, and their two children."""
        levels, low, high = self.vertices
        placed, layers = levels == len(self.names), []
        waiting = (~placed).nonzero()[0]
        while len(waiting):
            ready = placed[low[waiting]] & placed[high[waiting]]
            group, waiting = waiting[ready], waiting[~ready]
            placed[group] = True
            layers.append((levels[group], group, low[group], high[group]))
        return layers

    @cached_property
    def _tests(self) -> list[np.ndarray]:
        """For each layer, a random-looking number for the proposition that each branch tests."""
        marks = scramble(np.arange(1, len(self.names) + 1, dtype=np.uint64) * ODD)
        return [marks[levels] for levels, *_ in self._layers]

    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        for tests, (_, group, low, high) in zip(self._tests, self._layers, strict=True):
            if_false, if_true = values[low], values[high]
            mixed = scramble(if_false + tests) + if_true
            values[group] = np.where(if_false == if_true, if_false, scramble(mixed))
        return values[self.roots]

    @property
    def fingerprinting_cost(self) -> float:
        return 20 + 8 * len(self._layers) + self.cells.size / 50

    def least(self, values: np.ndarray) -> np.ndarray:
        for _, group, low, high in self._layers:
            values[group] = np.minimum(values[low], values[high])
        return values[self.roots]

    def _following(self, targets: np.ndarray) -> Callable[[int], Iterable[int]]:
        low, high = self.vertices[1:].tolist()
        roots, leads_to = self.roots.tolist(), targets.tolist()
        seen = bytearray(len(low))

        def following(state: int) -> Iterator[int]:
            stack = [roots[state]]
            while stack:
                if not seen[vertex := stack.pop()]:
                    seen[vertex] = True
                    if low[vertex] == vertex:
                        yield leads_to[vertex]
                    else:
                        stack += high[vertex], low[vertex]

        return following

    def column(self, label: Label) -> np.ndarray:
        ends, true = np.arange(len(self.cells)), np.array([name in label for name in self.names])
        for levels, group, low, high in self._layers:
            ends[group] = ends[np.where(true[levels], high, low)]
        return self.cells[ends[self.roots]]

    def columns(self) -> tuple[Sequence[Label], np.ndarray]:
        levels, low, high = self.vertices.astype(np.int32)
        letters, ends, itself = [EMPTY], self.roots[:, None], np.arange(len(levels), dtype=np.int32)
        for level, name in enumerate(self.names):
            letters += [letter | {name} for letter in letters]
            ends = np.hstack([np.where(levels == level, child, itself)[ends] for child in (low, high)])
        return letters, self.cells[ends]

    @cached_property
    def _branches(self) -> list[Branch]:
        """The vertices in the form of `Diagrams.branches`, in which a leaf is `~outcome`."""
        levels, low, high = self.vertices
        return list(zip(levels.tolist(), self._as_row[low].tolist(), self._as_row[high].tolist(), strict=True))

    @cached_property
    def _as_row(self) -> np.ndarray:
        return np.where(self.vertices[0] == len(self.names), ~self.cells, np.arange(len(self.cells)))

    def examples(self, state: int) -> dict[int, Label]:
        return leaves_with_labels(int(self._as_row[self.roots[state]]), self._branches, self.names)

    def guards(self, state: int, mask: int, exact: bool = False) -> dict[int, Formula]:
        root = int(self._as_row[self.roots[state]])
        known = self._guards.setdefault(mask, {})
        stack = [root]
        while stack:
            if (row := stack.pop()) < 0:
                known[row] = {~row & mask: TRUE}
            elif row not in known:
                level, low, high = self._branches[row]
                if low in known and high in known:
                    test, if_false, if_true = prop(self.names[level]), known[low], known[high]
                    known[row] = {
                        value: choose(test, if_true.get(value, FALSE), if_false.get(value, FALSE))
                        for value in if_false | if_true
                    }
                else:
                    stack += row, high, low
        return known[root]
