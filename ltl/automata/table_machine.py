"""The machine for a declared alphabet: a table with a row for each state and a column for each letter."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from ltlkit.automata.guards import LetterGuards
from ltlkit.automata.machine import ODD, Machine, scramble
from ltlkit.automata.states import LOST
from ltlkit.formula import Formula
from ltlkit.labels import Label


@lru_cache(maxsize=256)
def _weights(count: int) -> np.ndarray:
    """Odd, random-looking numbers, which give each letter its own part in a fingerprint."""
    return scramble(np.arange(1, count + 1, dtype=np.uint64) * ODD) | 1


class TableMachine(Machine):
    """`cells[state, column]` is the outcome on `letters[column]`. `names` are the propositions that guards may test."""

    def __init__(self, cells: np.ndarray, letters: Sequence[Label], names: Sequence[str]) -> None:
        self.cells = cells
        self.letters = letters
        self.names = names

    def __len__(self) -> int:
        return len(self.cells)

    def _with(self, cells: np.ndarray) -> TableMachine:
        return TableMachine(cells, self.letters, self.names)

    @classmethod
    def side_by_side(cls, machines: Sequence[TableMachine]) -> TableMachine:
        offsets = np.cumsum([0, *map(len, machines)])
        return machines[0]._with(np.concatenate([m.cells + 2 * at for m, at in zip(machines, offsets, strict=False)]))

    def product(self, other: TableMachine) -> TableMachine:
        """The conjunction. The pair (i, j) is state `(i - 1) * (len(other) - 1) + j`, or false if either is."""
        left, right = self.cells[1:, None], other.cells[None, 1:]
        hopeless = -4 * len(self) * len(other)  # so low that a sum with it is negative
        high = np.where(left > 1, ((left & ~1) - 2) * (len(other) - 1), hopeless)
        pairs = np.maximum(high + np.where(right > 1, right & ~1, hopeless), LOST) | (left & 1 & right)
        return self._with(np.concatenate([self.cells[:1], pairs.reshape(-1, len(self.letters))]))

    def select(self, states: np.ndarray, outcomes: np.ndarray) -> TableMachine:
        return self._with(outcomes.take(self.cells.take(states, axis=0)))

    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        return values.dot(_weights(len(self.letters)))

    @property
    def fingerprinting_cost(self) -> float:
        return 8 + self.cells.size / 400

    def least(self, values: np.ndarray) -> np.ndarray:
        return values.min(axis=1)

    def _following(self, targets: np.ndarray) -> Callable[[int], Iterable[int]]:
        return targets.tolist().__getitem__ if targets.size < 1_000_000 else lambda state: targets[state].tolist()

    def column(self, label: Label) -> np.ndarray:
        return self.cells[:, self.letters.index(label)]

    def columns(self) -> tuple[Sequence[Label], np.ndarray]:
        return self.letters, self.cells

    def examples(self, state: int) -> dict[int, Label]:
        return dict(zip(self.cells[state, ::-1].tolist(), reversed(self.letters), strict=True))

    def guards(self, state: int, mask: int, exact: bool = False) -> dict[int, Formula]:
        chosen: dict[int, int] = {}
        for column, value in enumerate((self.cells[state] & mask).tolist()):
            chosen[value] = chosen.get(value, 0) | 1 << column
        describe = self._guards.exact if exact else self._guards.brief
        return {value: describe(letters) for value, letters in chosen.items()}

    @cached_property
    def _guards(self) -> LetterGuards:
        return LetterGuards(self.letters, self.names)
