"""A user's own learner, which starts from numpy's global generator."""

import numpy as np


class Table:
    def __init__(self, observation_space, action_space, heads):
        self.q = np.random.random((observation_space.n, heads, action_space.n)) * 0.01

    def q_values(self, observations):
        return self.q[observations]

    def update(self, observations, actions, targets):
        self.q[observations, :, actions] = targets

    def state(self):
        return {"q": self.q}

    def load_state(self, state):
        self.q = np.array(state["q"])
