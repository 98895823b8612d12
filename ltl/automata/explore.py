"""Builds machines by progressing tasks until no new state turns up."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from ltlkit.automata.diagram_machine import DiagramMachine
from ltlkit.automata.diagrams import Diagrams
from ltlkit.automata.memo import Budget, Memo
from ltlkit.automata.rows import Listed
from ltlkit.automata.states import ALWAYS, LOST, NEVER, WON, States
from ltlkit.automata.table_machine import TableMachine
from ltlkit.automata.term import Term
from ltlkit.labels import Label
from ltlkit.progression import Progression


class _Frontier:
    """Numbers states as they turn up. With `stop`, whatever accepts has won, and nothing after it is explored."""

    def __init__(self, stop: bool, budget: Budget, most: int) -> None:
        self.queue = [NEVER, ALWAYS]
        self.outcomes: Memo[int, int] = Memo(self._outcome)
        self._numbers = {NEVER: NEVER, ALWAYS: ALWAYS}
        self._stop, self._budget, self._most = stop, budget, most

    def number(self, state: int) -> int:
        number = self._numbers.setdefault(state, len(self.queue))
        if number == len(self.queue):
            if number - 2 >= self._most:
                raise self._budget.refusal()
            self._budget.spend(5)
            self.queue.append(state)
        return number

    def _outcome(self, outcome: int) -> int:
        return WON if self._stop and outcome & 1 else 2 * self.number(outcome >> 1) | (outcome & 1)


def explore_letters(
    task: Term, stop: bool, letters: Sequence[Label], names: Sequence[str], budget: Budget, most: int
) -> tuple[TableMachine, int]:
    """A machine of at most `most` states for one task over some letters, and its start."""
    states, frontier = States(budget), _Frontier(stop, budget, most)
    progression = Progression(states, Listed(states, letters))
    start = frontier.number(states.of[task])
    outcomes = chain.from_iterable(map(progression.of_state, frontier.queue))
    cells = np.fromiter(map(frontier.outcomes.__getitem__, outcomes), np.intp)
    return TableMachine(cells.reshape(-1, len(letters)), letters, names), start


def explore_labels(
    tasks: Iterable[Term], stop: bool, names: Sequence[str], budget: Budget, most: int
) -> tuple[DiagramMachine, list[int]]:
    """A machine of at most `most` states for some tasks over all labels, and their starts."""
    states, frontier = States(budget), _Frontier(stop, budget, most)
    diagrams = Diagrams(states, names)
    progression = Progression(states, diagrams)
    starts = [frontier.number(states.of[task]) for task in tasks]
    roots, seen, branches, cells = [], {}, diagrams.branches, []
    for state in frontier.queue:
        roots.append(progression.of_state(state))
        stack = [roots[-1]]
        while stack:
            if (row := stack.pop()) not in seen:
                seen[row] = None
                cells.append(frontier.outcomes[~row] if row < 0 else LOST)
                if row >= 0:
                    stack += branches[row][1:]
    return _compact(roots, list(seen), np.array(cells), diagrams), starts


def _compact(roots: list[int], rows: list[int], cells: np.ndarray, diagrams: Diagrams) -> DiagramMachine:
    """A machine whose vertices are just the given rows."""
    branches, bottom = diagrams.branches, len(diagrams.names)
    flat = chain.from_iterable([branches[row] if row >= 0 else (bottom, row, row) for row in rows])
    vertices = np.fromiter(flat, np.intp).reshape(-1, 3).T.copy()
    vertex_of = np.zeros(len(branches) - min(rows), np.intp)  # leaves are negative, and so count from the end
    vertex_of[rows] = np.arange(len(rows))
    vertices[1:] = vertex_of[vertices[1:]]
    return DiagramMachine(vertex_of[roots], vertices, cells, diagrams.names)
