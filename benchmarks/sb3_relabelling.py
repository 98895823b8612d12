"""Steps until Stable-Baselines3's DQN solves nine of the ten interleaving tasks, with and without `RelabelBuffer`.

    python -m benchmarks.sb3_relabelling [--seeds 0 1 2] [--map FILE] [--limit STEPS]

The two runs of a seed differ only in the buffer. Every 4,000 steps, each task gets one greedy run of at most 100 steps.
"""

import argparse
from functools import partial
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from ltlkit.envs import suite
from ltlkit.rl import TaskEnv
from ltlkit.rl.sb3 import RelabelBuffer


def craft(map: int | str, time_limit: int) -> TaskEnv:
    world = gym.make("ltlkit/Craft-v0", map=map, observation="features", max_episode_steps=time_limit)
    return TaskEnv(world, suite("interleaving"))


def solves(model: DQN, scaler: VecNormalize, env: TaskEnv, task: str) -> bool:
    observation, info = env.reset(options={"task": task})
    terminated = truncated = False
    while not (terminated or truncated):
        action, _ = model.predict(scaler.normalize_obs(observation), deterministic=True)
        observation, _, terminated, truncated, info = env.step(int(action))
    return info["is_success"]


def steps_needed(map: int | str, seed: int, relabel: bool, limit: int, gamma: float) -> str:
    """The steps at which 90% of the tasks first succeed, or else the best share within `limit`."""
    envs = VecNormalize(DummyVecEnv([partial(craft, map, 200)] * 8), norm_obs_keys=["observation"], norm_reward=False)
    trial = craft(map, 100)
    buffer: dict[str, Any] = {
        "replay_buffer_class": RelabelBuffer,
        "replay_buffer_kwargs": {"decomposition": trial.decomposition},
    }
    model = DQN(
        "MultiInputPolicy",
        envs,
        learning_rate=1e-3,
        buffer_size=200_000,
        learning_starts=1_000,
        batch_size=256,
        gamma=gamma,
        train_freq=1,
        target_update_interval=400,
        exploration_fraction=20_000 / limit,
        exploration_final_eps=0.2,
        policy_kwargs={"net_arch": [128, 128], "optimizer_kwargs": {"fused": True}},
        seed=seed,
        **(buffer if relabel else {}),
    )
    shares = [0.0]

    def goes_on(*_: Any) -> bool:
        if model.num_timesteps % 4_000 == 0:
            tasks = trial.decomposition.tasks
            shares.append(sum(solves(model, envs, trial, task) for task in tasks) / len(tasks))
        return shares[-1] < 0.9

    model.learn(limit, callback=goes_on)
    return f"{model.num_timesteps:,}" if shares[-1] >= 0.9 else f"over {limit:,} (best: {max(shares):.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--map", help="a map file; by default, each seed generates its own map")
    parser.add_argument("--limit", type=int, default=240_000)
    parser.add_argument("--gamma", type=float, default=0.9)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print("| Seed | `RelabelBuffer` | Plain buffer |\n|---|---|---|")
    for seed in arguments.seeds:
        cells = [
            steps_needed(arguments.map or seed, seed, relabel, arguments.limit, arguments.gamma)
            for relabel in (True, False)
        ]
        print(f"| {seed} | {cells[0]} | {cells[1]} |", flush=True)


if __name__ == "__main__":
    main()
