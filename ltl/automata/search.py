"""Searches for a trace that satisfies a state. Its nodes are clauses, which are far fewer than states."""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Any

from ltlkit.automata.diagrams import Diagrams
from ltlkit.automata.rows import Listed
from ltlkit.automata.states import States
from ltlkit.labels import Label
from ltlkit.progression import Progression


class Search:
    """Searches over `letters`, or over all labels of `names` if there are none. It spends the budget of `states`."""

    def __init__(self, states: States, names: Sequence[str], letters: Sequence[Label] | None = None) -> None:
        self._states = states
        self._rows: Any = Diagrams(states, names) if letters is None else Listed(states, letters)
        self._progression = Progression(states, self._rows)
        self._dead: set[int] = set()

    def trace(self, state: int, shortest: bool = False) -> list[Label] | None:
        """A trace that satisfies the state, or None if none does.

        Unless it must be a shortest one, clauses with the fewest obligations are tried first.
        """
        reached: dict[int, tuple[int, Label] | None] = dict.fromkeys(self._states.clauses[state])
        queue = [(0, 0, clause) for clause in reached]
        while queue:
            _, depth, clause = heappop(queue)
            if clause in self._dead:
                continue
            for outcome, label in self._rows.examples(self._progression.of_clause(clause)).items():
                if outcome & 1:
                    return _path(reached, (clause, label))
                self._states.budget.spend(1)
                for new in self._states.clauses[outcome >> 1]:
                    if new not in reached:
                        reached[new] = (clause, label)
                        heappush(queue, (0 if shortest else new.bit_count(), depth + 1, new))
        self._dead.update(reached)
        return None


def _path(reached: dict[int, tuple[int, Label] | None], step: tuple[int, Label] | None) -> list[Label]:
    labels = []
    while step is not None:
        labels.append(step[1])
        step = reached[step[0]]
    return labels[::-1]
