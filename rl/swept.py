"""Values in a table, taught by compiled sweeps."""

from typing import Any

import numpy as np
from gymnasium import Space

from ltlkit.rl.learners.tabular import TabularLearner
from ltlkit.rl.memory import DistinctMemory
from ltlkit.rl.settings import Settings
from ltlkit.rl.sweeping import back_up_all, learn_from, sweep
from ltlkit.rl.targets import Meaning
from ltlkit.rl.values import HeadValues

SETTLING_PASSES = 1_000
"""`settle` replays each transition at most about this many times."""


class SweptValues(HeadValues):
    """A table, taught by compiled sweeps over the distinct transitions."""

    learner: TabularLearner
    memory: DistinctMemory

    def __init__(
        self, observation_space: Space, action_space: Any, meaning: Meaning, settings: Settings, seed: int
    ) -> None:
        learner = TabularLearner(observation_space, action_space, 0, step_size=1.0)
        memory = DistinctMemory(learner.states, int(action_space.n))
        super().__init__(learner, memory, observation_space, meaning, settings, seed)

    def refresh(self) -> None:
        super().refresh()
        back_up_all(*self.arrays(), self._scratch)

    def q(self, observation: Any) -> np.ndarray:
        state = self.learner.states.number(observation)
        self.learner.make_room()
        return self.learner.table[state].T

    def settle(self) -> None:
        sweep(*self.arrays(), SETTLING_PASSES * len(self.memory), self._scratch)

    def arrays(self) -> tuple[Any, Any, Any]:
        """The table, the experience and the effects, for compiled code."""
        self.learner.make_room()
        return self.learner.table, self.memory.experience, self.events.effects

    @property
    def _scratch(self) -> np.ndarray:
        return np.empty((2, self.heads))

    def _learn(self, observation: Any, action: int) -> None:
        arrays = self.arrays()
        learn_from(*arrays, self.learner.states.number(observation), action, self.settings.replay, self._scratch)
