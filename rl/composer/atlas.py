"""Goal-conditioned values, read as legs: the ways from a state to each goal that touch no other label."""

import math
from typing import Any, NamedTuple

import numpy as np

from ltlkit.rl.composer.coverage import coverage, payable
from ltlkit.rl.composer.goals import BLANK, FIRST_GOAL, LINGER, STEP_OFF, Goals
from ltlkit.rl.learners.protocol import Observations
from ltlkit.rl.memory import DistinctMemory
from ltlkit.rl.observations import batch_of_one
from ltlkit.rl.swept import SweptValues
from ltlkit.rl.values import HeadValues
from ltlkit.rl.world import World

NOWHERE = LINGER - FIRST_GOAL
"""The goal of the leg that stays on unlabelled states for as long as it can."""
BATCH = 256


class Legs(NamedTuple):
    """Legs from several origins, one for each goal and first action that can lead to it, in order of origin.

    Attributes:
        blanks: The unlabelled steps on the way. For the leg to `NOWHERE`, the most there can be; it may be infinite.
        steps: The length, as the logarithm of the value, which sums over a plan without underflow.
    """

    origin: np.ndarray
    goal: np.ndarray
    action: np.ndarray
    blanks: np.ndarray
    steps: np.ndarray

    def only(self, chosen: np.ndarray) -> "Legs":
        return Legs(*(column[chosen] for column in self))


class Atlas:
    """All that an agent has learned so far, in the form that planning needs. It does not depend on any task.

    Attributes:
        labels: The different labels of the goals; `label_of` gives each goal's place among them.
        approximate: Whether the values come from a learner that may err.
    """

    def __init__(self, values: HeadValues, goals: Goals, world: World) -> None:
        values.settle()
        self.goals, self.time_limit = goals, world.time_limit or math.inf
        self.complete, self.chancy = coverage(values)
        self.approximate = not isinstance(values, SweptValues)
        self.has_blanks = BLANK in values.events.numbers
        numbers: dict[frozenset[str], int] = {}
        self.label_of = np.array([numbers.setdefault(goal.label, len(numbers)) for goal in goals.found], np.int64)
        self.labels = list(numbers)
        self.terminal = np.array([goal.terminal for goal in goals.found], bool)
        self._values, self._space, self._gamma = values, world.observation_space, values.settings.gamma
        self._payable = None
        if self.approximate and self.complete and isinstance(values.memory, DistinctMemory):
            self._payable = payable(values.memory.experience, values.events.effects)
        self._links = self._legs_between_goals()
        self._shortest: dict[int, Legs] = {}

    def legs_from(self, observation: Any) -> Legs:
        return self.legs(batch_of_one(self._space, observation))

    def legs(self, observations: Observations) -> Legs:
        """The legs from a batch of observations."""
        q = self._believed(observations)
        origin, goal, action = np.nonzero(q[:, LINGER:])
        value, goal = q[origin, goal + LINGER, action], goal + NOWHERE
        steps = 1 + np.log(value) / math.log(self._gamma)
        # A way over unlabelled states cannot be worth more than the chance of stepping onto one.
        blanks = np.where(value > q[origin, STEP_OFF, action], 0, np.maximum(np.rint(steps) - 1, 1))
        lingering = goal == NOWHERE
        blanks[lingering], steps[lingering] = self._longest_stay(value[lingering]), steps[lingering] - 1
        return Legs(origin, goal, action, blanks, steps)

    def links(self, depth: int) -> Legs:
        """The legs between goals that matter to a task which cannot tell `depth` blank steps from more."""
        if depth not in self._shortest:
            links = self._links
            blanks = np.where(links.goal == NOWHERE, links.blanks, np.minimum(links.blanks, depth))
            kinds = np.stack([links.origin, links.goal, blanks])
            first = np.ones(len(blanks), bool)
            first[1:] = (kinds[:, 1:] != kinds[:, :-1]).any(axis=0)
            self._shortest[depth] = links.only(first)
        return self._shortest[depth]

    def _believed(self, observations: Observations) -> np.ndarray:
        """A learner's values are seldom exactly 0, so those of ways that experience rules out are cleared."""
        heads = FIRST_GOAL + len(self.terminal)
        q = np.clip(self._values.learner.q_values(observations)[:, :heads], 0, 1, dtype=np.float64)
        if self._payable is not None and isinstance(memory := self._values.memory, DistinctMemory):
            states = memory.states.numbers(observations)
            known = states < len(self._payable)
            q[known] = np.where(self._payable[states[known], :heads], np.maximum(q[known], np.finfo(float).tiny), 0)
        return q

    def _longest_stay(self, values: np.ndarray) -> np.ndarray:
        """Blank steps in a row, from `LINGER`'s values. Near enough to 1, or to the time limit, is for ever."""
        slack = 0.5 if self.chancy else 0.05 if self.approximate else 1e-9
        stay = np.rint(np.log(np.maximum(1 - values, slack)) / math.log(self._gamma))
        return np.where((1 - values <= slack) | (stay >= self.time_limit), math.inf, stay)

    def _legs_between_goals(self) -> Legs:
        """Sorted by origin, then goal, then length."""
        origins = np.flatnonzero(~self.terminal)
        parts = [Legs(*np.zeros((3, 0), np.int64), *np.zeros((2, 0)))]
        for first in range(0, len(origins), BATCH):
            batch = origins[first : first + BATCH]
            legs = self.legs(self.goals.observations([self.goals.found[goal].state for goal in batch]))
            legs = legs._replace(origin=batch[legs.origin])
            parts.append(legs.only(np.lexsort((legs.steps, legs.goal, legs.origin))))
        return Legs(*map(np.concatenate, zip(*parts, strict=True)))
