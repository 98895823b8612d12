"""Your own learner under LPOPL: it needs two methods, and knows nothing of logic."""

import gymnasium as gym
import numpy as np

from ltlkit.envs import suite
from ltlkit.rl import LPOPL, check_learner, evaluate


class Table:
    """Q-values for every head, in one array."""

    def __init__(self, observation_space, action_space, heads):
        self.q = np.zeros((observation_space.n, heads, action_space.n))

    def q_values(self, observations):
        return self.q[observations]

    def update(self, observations, actions, targets):
        self.q[observations, :, actions] += 0.5 * (targets - self.q[observations, :, actions])


env = gym.make("ltlkit/Office-v0")
check_learner(Table, env.observation_space, env.action_space)

agent = LPOPL(env, suite("office"), learner=Table).learn(10_000)
evaluation = evaluate(agent)
for result in evaluation.results:
    print(f"{result.task}: {result.steps} steps, optimal {result.optimal}")
