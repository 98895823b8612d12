"""What an agent needs from a Q-learner."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from gymnasium import Space

Observations = Any
"""A batch of observations: an array with the batch first, or a dict or tuple of such arrays."""


class Learner(Protocol):
    """Holds Q-values for some number of heads, and knows nothing of logic.

    Actions are counted from 0. A learner may also have:

    - `target_values(observations)`: like `q_values`, from a target network; used to bootstrap.
    - `add_heads(n)`: append `n` heads and keep the others as they are.
    - `state()` and `load_state(state)`: all that it has learned, as a dict of numpy arrays, for saving.
    """

    def q_values(self, observations: Observations) -> np.ndarray:
        """The values, as `[batch, heads, actions]`."""

    def update(self, observations: Observations, actions: np.ndarray, targets: np.ndarray) -> None:
        """Move `Q(observations[i], head, actions[i])` towards `targets[i, head]`."""


LearnerFactory = Callable[[Space, Space, int], Learner]
"""`(observation_space, action_space, heads) -> learner`."""
