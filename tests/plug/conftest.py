import gymnasium as gym
import pytest


class Script(gym.Env):
    """Shows these labels in turn, pays 10 a step, and ends on the last as `ending` says."""

    action_space = gym.spaces.Discrete(2)

    def __init__(self, labels, ending=None, **declared):
        self.labels, self.ending = labels, ending
        self.observation_space = gym.spaces.Discrete(len(labels))
        vars(self).update(declared)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return 0, {"label": self.labels[0], "options": options}

    def step(self, action):
        self.time += 1
        ending = self.ending if self.time == len(self.labels) - 1 else None
        return self.time, 10, ending == "terminated", ending == "truncated", {"label": self.labels[self.time]}


@pytest.fixture
def script():
    return Script
