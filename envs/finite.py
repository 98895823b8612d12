"""A Gymnasium world that is defined by its tables, so that solvers and compiled loops see exactly the same world."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import gymnasium as gym
import numpy as np

from ltlkit.envs.checks import whole_number
from ltlkit.envs.tables import Tables, checked

Outcome = tuple[int, float, bool, dict[str, Any]]  # next state, reward, terminated, info
Choice = tuple[list[float], list[Outcome]]  # an action's thresholds (see `_thresholds`) and outcomes


class FiniteEnv(gym.Env):
    """A labelled world with finitely many states. Subclasses leave `step`, `reset` and `tables` as they are.

    `reset` draws one uniform number and takes the first state whose cumulative `start` exceeds it. `step` does
    likewise over an action's outcomes, and draws nothing if the tables have one outcome per action.

    Args:
        tables: The world; see `make_tables`.
        propositions: The names that tasks may use. By default, those that occur in a label.

    Attributes:
        state: The current state's number, or None before the first reset.
        alphabet: The labels that occur.
    """

    def __init__(self, tables: Tables, propositions: Iterable[str] | None = None) -> None:
        self._tables = tables = checked(tables)
        occurring = np.flatnonzero(np.bincount(tables.label))
        self.alphabet = list(dict.fromkeys(tables.labels[index] for index in occurring))
        names = frozenset[str]().union(*self.alphabet)
        self.propositions = tuple(sorted(names) if propositions is None else propositions)
        if undeclared := names.difference(self.propositions):
            raise ValueError(f"The labels use {', '.join(sorted(undeclared))}, which propositions does not list.")

        self.observation_space = _space_of(tables.observations)
        self.action_space = gym.spaces.Discrete(tables.next_state.shape[1])
        self.state: int | None = None
        discrete = isinstance(self.observation_space, gym.spaces.Discrete)
        self._indices: list[int] | None = tables.observations.tolist() if discrete else None
        self._starts = np.flatnonzero(tables.start).tolist()
        self._start_thresholds = _thresholds(tables.start[self._starts].tolist())
        self._choices: dict[tuple[int | None, int], Choice] = {}

    @property
    def tables(self) -> Tables:
        """The whole world as arrays. Do not change them."""
        return self._tables

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode; `options={"state": number}` says where."""
        super().reset(seed=seed)
        drawn = self._starts[bisect_right(self._start_thresholds, self.np_random.random())]
        chosen = self._chosen_start(options) if options else None
        self.state = state = drawn if chosen is None else chosen
        return self._indices[state] if self._indices else self._tables.observations[state].copy(), self._info(state)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take one action. The world never truncates."""
        try:
            thresholds, outcomes = self._choices[self.state, action]
        except (KeyError, TypeError):
            thresholds, outcomes = self._choice(action)
        drawn = bisect_right(thresholds, self.np_random.random()) if thresholds else 0
        state, reward, terminated, info = outcomes[drawn]
        self.state = state
        observation = self._indices[state] if self._indices else self._tables.observations[state].copy()
        return observation, reward, terminated, False, info.copy()

    def _choice(self, action: Any) -> Choice:
        """The tables' entry for this action here, as plain Python values, which are much quicker to read again."""
        if self.state is None:
            raise gym.error.ResetNeeded("Call reset before step.")
        tables = self._tables
        key = self.state, whole_number("An action", action, range(tables.next_state.shape[1]))
        if key not in self._choices:
            columns = (table[key].tolist() for table in (tables.next_state, tables.reward, tables.terminated))
            outcomes = [(to, pay, end, self._info(to, end)) for to, pay, end in zip(*columns, strict=True)]
            self._choices[key] = _thresholds(tables.probability[key].tolist()), outcomes
        return self._choices[key]

    def _info(self, state: int, terminated: bool = False) -> dict[str, Any]:
        info: dict[str, Any] = {"label": self._tables.labels[self._tables.label[state]]}
        if terminated and self._tables.goal[state] >= 0:
            info["goal"] = int(self._tables.goal[state])
        return info

    def _chosen_start(self, options: dict[str, Any]) -> int | None:
        if "state" not in options:
            return None
        return whole_number("A state", options["state"], range(len(self._tables.start)))


def _thresholds(probabilities: list[float]) -> list[float]:
    """The cumulative sums but the last: a uniform number picks the outcome that counts the thresholds it reaches."""
    return list(accumulate(probabilities[:-1]))


def _space_of(observations: np.ndarray) -> gym.Space:
    """`Discrete` for one whole number per state, else a `Box` that spans the observations."""
    if observations.ndim == 1:
        if observations.dtype.kind not in "iu" or observations.min() < 0:
            raise ValueError("observations must give each state a whole number from 0, or an array.")
        return gym.spaces.Discrete(int(observations.max()) + 1)
    low, high = min(observations.min(), 0), max(observations.max(), 1)
    return gym.spaces.Box(low, high, observations.shape[1:], observations.dtype.type)
