"""Continuous actions: SAC with LPOPL's relabelling, in Gymnasium's Pendulum. Needs the `sb3` extra."""

import gymnasium as gym
import numpy as np
from stable_baselines3 import SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from ltlkit.rl import TaskEnv
from ltlkit.rl.sb3 import RelabelBuffer


def labeller(observation, info):
    speed = observation[2]
    return {"spin_left": speed > 7, "spin_right": speed < -7, "slow": observation[0] < -0.9 and abs(speed) < 1}


def pendulum():
    tasks = ["F(spin_left & F slow)", "F(slow & F spin_right)"]
    return TaskEnv(gym.make("Pendulum-v1"), tasks, labeller=labeller, alphabet="exclusive")


def success_rate(model):
    rewards, _ = evaluate_policy(model, make_vec_env(pendulum, 10, seed=1), 40, return_episode_rewards=True)
    return np.mean(rewards)


model = SAC(
    "MultiInputPolicy",
    make_vec_env(pendulum, 8, seed=0),
    replay_buffer_class=RelabelBuffer,
    replay_buffer_kwargs={"decomposition": pendulum().decomposition},
    gamma=0.95,
    learning_rate=2e-3,
    learning_starts=4_000,
    ent_coef=0.002,
    tau=0.05,
    policy_kwargs={"net_arch": [64, 64]},
    seed=0,
)
before = success_rate(model)
after = success_rate(model.learn(24_000))
print(f"Success: {before:.0%} before, {after:.0%} after")
