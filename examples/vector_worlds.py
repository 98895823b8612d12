"""Vector worlds: under an agent, and as `TaskEnv`s for a loop of your own, with a new random task each episode."""

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from ltlkit import SequenceSampler
from ltlkit.envs import suite
from ltlkit.rl import LPOPL, TaskEnv, evaluate

# An agent takes the bare worlds, in any autoreset mode.
scores = {}
for mode in AutoresetMode:
    offices = gym.make_vec("ltlkit/Office-v0", 4, "sync", {"autoreset_mode": mode})
    agent = LPOPL(offices, suite("office")).learn(6_000)
    scores[mode.name] = evaluate(agent, gym.make("ltlkit/Office-v0")).score
print(scores)

# For your own loop, wrap each world before vectorising. An endless sampler needs encode= in place of a graph.
LETTERS = list("abcdefghijkl")


def letters_left(formula):
    return np.array([letter in formula.propositions for letter in LETTERS], np.int8)


def with_tasks(env):
    sampler = SequenceSampler(LETTERS, steps=(1, 3))
    return TaskEnv(env, sampler, encode=letters_left, task_space=gym.spaces.MultiBinary(len(LETTERS)))


envs = gym.make_vec("ltlkit/Letter-v0", 4, "sync", wrappers=[with_tasks])
envs.action_space.seed(0)
observations, infos = envs.reset(seed=0)
ended = np.zeros(envs.num_envs, bool)
transitions, solved = [], []
for _ in range(1_000):
    actions = envs.action_space.sample()
    next_observations, rewards, terminated, truncated, infos = envs.step(actions)
    for world in np.flatnonzero(~ended):  # by default, the step after an episode's end is a reset, not a transition
        transitions.append((observations["subtask"][world], actions[world], next_observations["subtask"][world]))
    solved += list(infos["task"][infos["is_success"]])
    observations, ended = next_observations, terminated | truncated
print(f"A random walk of {len(transitions)} steps solved {len(solved)} tasks, such as {solved[0]}")
