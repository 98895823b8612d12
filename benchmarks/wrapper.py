"""`TaskEnv`'s overhead is the time of a step through the wrapper, less that of the same step without it, in a world
that only replays labels. Resets are included, one in 200 steps. The peer is a step of `gym.make("CartPole-v1")`,
timed in the same run.

`relabel` is timed on 256 transitions against a Python loop over transitions and subtasks. `RelabelBuffer` is timed
against Stable-Baselines3's plain `DictReplayBuffer`, which does no relabelling.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.harness import Row, best_times, duration, speedup
from ltlkit import Decomposition, decompose
from ltlkit.envs import suite
from ltlkit.rl import TaskEnv, relabel

TITLE = "The task wrapper and relabelling"
STEPS = 20_000
GOALS = [f"goal{index}" for index in range(12)]


class Replay(gym.Env):
    """Shows given labels in turn, and truncates after the last."""

    observation_space = action_space = gym.spaces.Discrete(2)

    def __init__(self, names: list[str]) -> None:
        self.labels = [frozenset([names[time // 10 % len(names)]] if time % 10 == 9 else []) for time in range(201)]
        self.time = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict]:
        self.time = 0
        return 0, {"label": self.labels[0]}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict]:
        self.time += 1
        return 0, 0.0, False, self.time == 200, {"label": self.labels[self.time]}


def run(env: gym.Env) -> None:
    env.reset(seed=0)
    for step in range(STEPS):
        _, _, terminated, truncated, _ = env.step(step & 1)
        if terminated or truncated:
            env.reset()


def overheads() -> Iterator[Row]:
    small, names = "F(a & F(b & F c)) & G !lava", ["a", "b"]
    encoded: dict[str, Any] = {"encode": lambda formula: 0, "task_space": gym.spaces.Discrete(1)}
    envs = {
        "a small task": TaskEnv(Replay(names), small),
        "with shaping and a labeller": TaskEnv(Replay(names), small, shaping=1, labeller=lambda _, i: set(i["label"])),
        "4,095 subtasks": TaskEnv(Replay(GOALS[1:]), " & ".join(f"F {goal}" for goal in GOALS), alphabet="exclusive"),
        "through a monitor (`encode=`)": TaskEnv(Replay(names), small, **encoded),
    }
    jobs = (partial(run, env) for env in (Replay(names), gym.make("CartPole-v1"), *envs.values()))
    bare, cartpole, *wrapped = (time / STEPS for time in best_times(*jobs, repeats=9))
    for what, time in zip(envs, wrapped, strict=True):
        goal = "3 µs, or 0.25 of a step" if what == "a small task" else ""
        ratio = f"{(time - bare) / cartpole:.2f} of a step"
        yield Row(f"`TaskEnv` overhead a step, {what}", duration(time - bare), duration(cartpole), ratio, goal)


def loop(d: Decomposition, letters: list[int]) -> list[list[tuple[float, bool, int]]]:
    table = d.table.tolist()[: d.success]
    return [[(float(row[each] == d.success), row[each] >= d.success, row[each]) for row in table] for each in letters]


def relabelling(d: Decomposition) -> Iterator[Row]:
    letters, flags = np.random.default_rng(0).integers(len(d.letters), size=256), np.zeros(256, bool)
    forms = {"letters": letters, "sets of names": [d.letters[letter] for letter in letters]}
    jobs = (partial(relabel, d, labels, flags, flags) for labels in forms.values())
    peer, *times = best_times(partial(loop, d, letters.tolist()), *jobs, repeats=7)
    for form, time in zip(forms, times, strict=True):
        yield speedup(f"`relabel`, {len(d.subtasks):,} subtasks, from {form}", time, peer)


def buffers() -> Iterator[Row]:
    from stable_baselines3 import DQN

    from ltlkit.rl.sb3 import RelabelBuffer

    env = TaskEnv(gym.make("ltlkit/Craft-v0", map=0, observation="features"), suite("interleaving"))
    ours: dict[str, Any] = {
        "replay_buffer_class": RelabelBuffer,
        "replay_buffer_kwargs": {"decomposition": env.decomposition},
    }
    models = [DQN("MultiInputPolicy", env, buffer_size=10_000, seed=0, **given) for given in (ours, {})]
    times = best_times(*(partial(model.learn, 1_000) for model in models))
    yield speedup("Stable-Baselines3's DQN, 1,000 steps of Craft", times[0], times[1])
    filled: list[Any] = [model.replay_buffer for model in models]
    times = best_times(*(partial(buffer.sample, 256) for buffer in filled), repeats=200)
    yield speedup("Sampling 256 transitions from its buffer", times[0], times[1])


def rows() -> Iterator[Row]:
    yield from overheads()
    yield from relabelling(decompose(suite("interleaving"), alphabet="exclusive"))
    yield from relabelling(decompose(" & ".join(f"F {goal}" for goal in GOALS), alphabet="exclusive"))
    yield from buffers()
