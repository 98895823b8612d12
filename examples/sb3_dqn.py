"""Stable-Baselines3's DQN with LPOPL's relabelling, in Gymnasium's FrozenLake. Needs the `sb3` extra."""

import gymnasium as gym
from stable_baselines3 import DQN

from ltlkit.rl import TaskEnv
from ltlkit.rl.sb3 import RelabelBuffer

PLACES = {3: "shed", 13: "jetty", 15: "goal"}

env = TaskEnv(
    gym.make("FrozenLake-v1", is_slippery=False),
    {"errand": "F(shed & F goal)", "tour": "F shed & F jetty & F goal"},
    labeller=lambda cell, info: PLACES.get(cell, ""),
    alphabet="exclusive",
)
model = DQN(
    "MultiInputPolicy",
    env,
    replay_buffer_class=RelabelBuffer,
    replay_buffer_kwargs={"decomposition": env.decomposition},
    gamma=0.9,
    learning_rate=2e-3,
    batch_size=256,
    target_update_interval=200,
    exploration_fraction=0.8,
    seed=0,
).learn(10_000)

steps = {}
for task in env.decomposition.tasks:
    observation, info = env.reset(options={"task": task})
    for step in range(1, 101):
        action, _ = model.predict(observation, deterministic=True)
        observation, _, terminated, _, info = env.step(int(action))
        if terminated:
            steps[task] = step if info["is_success"] else None
            break
print(steps)
