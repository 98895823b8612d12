"""What a step of a task pays. The task wrapper and the relabelling buffer share this one rule."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from ltlkit.decomposition import Decomposition
from ltlkit.errors import LTLError


@dataclass(frozen=True)
class RewardScheme:
    """`TaskEnv`'s arguments of the same names. Its methods take numbers or arrays."""

    success_reward: float = 1.0
    failure_reward: float = 0.0
    step_reward: float = 0.0
    world_reward: float = 0.0
    shaping: float = 0.0
    gamma: float = 0.99

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, Real) or not math.isfinite(value):
                raise LTLError(f"{name} must be a finite number, not {value!r}.")
        if not 0 <= self.gamma <= 1:
            raise LTLError(f"gamma is the agent's discount, from 0 to 1, not {self.gamma!r}.")

    def __deepcopy__(self, memo: dict) -> Self:
        return self  # Stable-Baselines3 copies every step's info

    def for_outcome(self, succeeded: Any, done: Any) -> Any:
        """The reward for succeeding, for failing or for going on."""
        return np.where(done, np.where(succeeded, self.success_reward, self.failure_reward), self.step_reward)

    def for_move(self, potential: np.ndarray, before: Any, after: Any, succeeded: Any, done: Any) -> Any:
        """The reward for a move between two nodes, with shaping. An episode that is done has no potential left."""
        return self.for_outcome(succeeded, done) + np.where(done, 0, self.gamma * potential[after]) - potential[before]

    def potential(self, d: Decomposition) -> np.ndarray:
        """Each node's potential, which rises evenly from 0 towards `shaping` as fewer labels remain to success.

        Ng, Harada and Russell, "Policy Invariance Under Reward Transformations", ICML 1999.
        """
        if not self.shaping:
            return np.zeros(d.failure + 1)
        return np.where(d.distances > 0, self.shaping * (1 - d.distances / (d.distances.max() + 1)), 0)
