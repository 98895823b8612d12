"""A finished deterministic automaton, held in arrays, and its minimisation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np

from ltlkit.automata.memo import Budget
from ltlkit.formula import Formula
from ltlkit.labels import Label

NOWHERE = -1
ODD = np.array(0x9E3779B97F4A7C15, np.uint64)
_HALF = np.array(32, np.uint64)


class Machine(ABC):
    """A Mealy machine: each state and label select a cell, which holds an outcome, `2 * next state + accepts`.

    Until the states are renumbered as subtasks, state 0 is false and state 1 is true.
    """

    cells: np.ndarray

    @abstractmethod
    def __len__(self) -> int:
        """The number of states."""

    @classmethod
    @abstractmethod
    def side_by_side(cls, machines: Sequence[Self]) -> Self:
        """One machine with the states of all, in order."""

    @abstractmethod
    def select(self, states: np.ndarray, outcomes: np.ndarray) -> Self:
        """A machine of just these states, in which the outcome o has become `outcomes[o]`."""

    @abstractmethod
    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        """For each state, a hash of the function from labels to `values`, of which there is one for each cell."""

    @property
    @abstractmethod
    def fingerprinting_cost(self) -> float:
        """The work of one call of `fingerprints`, in the units of a Budget."""

    @abstractmethod
    def least(self, values: np.ndarray) -> np.ndarray:
        """For each state, the least of the `values` of its cells."""

    def walk(self, starts: Sequence[int], targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The states reached breadth first from each start in turn, and for each the place of the one that led to it.

        `targets` holds a state, or NOWHERE, for each cell. The order depends only on how the states behave.
        """
        following = self._following(targets)
        order: list[int] = []
        parents: list[int] = []
        seen = {NOWHERE}
        for start in starts:
            place = len(order)
            if start not in seen:
                seen.add(start)
                order.append(start)
                parents.append(NOWHERE)
            while place < len(order):
                for target in following(order[place]):
                    if target not in seen:
                        seen.add(target)
                        order.append(target)
                        parents.append(place)
                place += 1
        return np.array(order, np.intp), np.array(parents, np.intp)

    @abstractmethod
    def _following(self, targets: np.ndarray) -> Callable[[int], Iterable[int]]:
        """A function from a state to its targets, in the order of their first letters. It may skip any given before."""

    @abstractmethod
    def column(self, label: Label) -> np.ndarray:
        """Every state's outcome on one label."""

    @abstractmethod
    def columns(self) -> tuple[Sequence[Label], np.ndarray]:
        """All letters, and the outcomes as [state, letter]."""

    @abstractmethod
    def examples(self, state: int) -> dict[int, Label]:
        """Each outcome of a state, with a label that brings it."""

    @abstractmethod
    def guards(self, state: int, mask: int, exact: bool = False) -> dict[int, Formula]:
        """The condition for each value of `outcome & mask`. Unless `exact`, labels that cannot occur go either way."""


def scramble(values: np.ndarray) -> np.ndarray:
    """Mixes the bits of 64-bit words, one to one."""
    values = (values ^ values >> _HALF) * ODD
    return values ^ values >> _HALF


def representatives(machine: Machine, budget: Budget) -> np.ndarray:
    """For each state, the first state that gives the same outputs on every trace.

    This is Moore's refinement, with 64-bit fingerprints as the names of classes. Each round folds in the last, so a
    wrong result needs every state that should split in some round to collide in it.
    """
    following, cost = machine.cells >> 1, machine.fingerprinting_cost
    marks = scramble(machine.fingerprints((machine.cells & 1).astype(np.uint64)) + ODD)
    classes, rounds = 0, 4 if cost < 25 else 1  # counting classes costs about as much as a cheap round
    while True:
        budget.spend(rounds * cost)
        for _ in range(rounds):
            marks = machine.fingerprints(marks.take(following)) + marks * ODD
            marks ^= marks >> _HALF
        if not classes < (classes := _count(marks)) < len(marks):
            break
    if classes == len(marks):
        return np.arange(classes)
    _, first, inverse = np.unique(marks, return_index=True, return_inverse=True)
    return first[inverse]


def _count(marks: np.ndarray) -> int:
    if len(marks) < 100:
        return len(set(marks.tolist()))
    ordered = np.sort(marks)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def renumbering(states: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """What each outcome becomes when `states` are numbered in order, and all others follow their class."""
    numbers = np.zeros(len(classes), np.intp)
    numbers[states] = np.arange(len(states))
    outcomes = (2 * numbers[classes]).repeat(2)
    outcomes[1::2] += 1
    return outcomes
