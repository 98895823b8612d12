"""An ordinary one-task Q-learner under LPOPL, in a Gymnasium world that has no labels of its own."""

import gymnasium as gym
import numpy as np

from ltlkit.rl import LPOPL, PerHead, evaluate


class QLearner:
    """Textbook Q-learning for one task. `PerHead` makes a copy for each subtask."""

    def __init__(self, observation_space, action_space):
        self.q = np.zeros((observation_space.n, action_space.n))

    def q_values(self, observations):
        return self.q[observations]

    def update(self, observations, actions, targets):
        self.q[observations, actions] += 0.5 * (targets - self.q[observations, actions])


PLACES = {3: "shed", 13: "jetty", 15: "goal"}
tasks = {"errand": "F(shed & F goal)", "tour": "F shed & F jetty & F goal"}

agent = LPOPL(
    gym.make("FrozenLake-v1", is_slippery=False),
    tasks,
    learner=PerHead(QLearner),
    labeller=lambda cell, info: PLACES.get(cell, ""),
    propositions=list(PLACES.values()),
).learn(2_000)
evaluation = evaluate(agent)
for result in evaluation.results:
    print(f"{result.task}: {result.steps} steps")
