"""LTL tasks in MiniGrid, with the ready labels. Needs the `minigrid` extra."""

import gymnasium as gym
from minigrid.wrappers import FullyObsWrapper, ImgObsWrapper, ReseedWrapper

from ltlkit.envs import MiniGridLabels
from ltlkit.rl import LPOPL, evaluate

tasks = {
    "escape": "F(carrying_key & F(door_open & F on_goal))",
    "tidy": "F(door_open & F(door_closed & !carrying_key))",
}

room = ReseedWrapper(gym.make("MiniGrid-DoorKey-5x5-v0"), seeds=[0])  # one layout, so that a table can hold it
env = MiniGridLabels(ImgObsWrapper(FullyObsWrapper(room)))

agent = LPOPL(env, tasks).learn(5_000)
evaluation = evaluate(agent, episodes=1)
for result in evaluation.results:
    print(f"{result.task}: {result.steps} steps")
