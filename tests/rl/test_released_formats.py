"""Agents saved in each released format must go on loading. Run this file to write those of the current format."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from ltlkit.envs import FiniteEnv, make_tables
from ltlkit.rl import DQNL, HRLL, LPOPL, SOPGOL, Composer, evaluate, load
from ltlkit.rl.storage import FORMAT_VERSION

FOLDER = Path(__file__).with_name("saved")
TASKS = {"errand": "F(got_wood & F used_toolshed) & F got_grass", "rest": "!got_wood U used_toolshed"}


def corridor(observation="index"):
    return gym.make("ltlkit/Craft-v0", map="XXXXXXXXX\nXda A bcX\nXXXXXXXXX\n", observation=observation)


def two_exits(desirable):
    """From the middle state, each action ends the episode at a goal of its own."""
    ends = np.array([[False, False], [True, True], [False, False]])
    reward = ends * (np.arange(2) == desirable)
    moves = [[0, 0], [0, 2], [2, 2]]
    return FiniteEnv(make_tables(moves, [set()] * 3, start=1, reward=reward, terminated=ends, goal=[0, -1, 1]))


def saved(name):
    return pytest.mark.parametrize("path", sorted(FOLDER.glob(f"*/{name}.safetensors")), ids=lambda path: path.stem)


@saved("*-tabular")
def test_tabular_agents_act_and_go_on_learning(path):
    agent = load(path, corridor())
    assert agent.steps == 3_000
    for steps in (0, 100):
        assert [result.success for result in evaluate(agent.learn(steps), tasks=TASKS).results] == [1, 1]


@saved("LPOPL-dqn")
def test_a_network_acts_and_goes_on_learning(path):
    assert evaluate(load(path, corridor("features")).learn(10)).score == 1


@saved("SOPGOL")
def test_a_library_composes(path):
    result = load(path, two_exits(0)).solve(two_exits(1))
    assert (result.zero_shot, result.expression, result.policy(1)) == (True, "!left", 1)


def test_the_current_format_has_its_files():
    assert len(list(FOLDER.glob(f"version-{FORMAT_VERSION}/*.safetensors"))) == 6


if __name__ == "__main__":
    folder = FOLDER / f"version-{FORMAT_VERSION}"
    for agent in (*(kind(corridor(), TASKS) for kind in (LPOPL, DQNL, HRLL)), Composer(corridor())):
        agent.learn(3_000).save(folder / f"{type(agent).__name__}-tabular.safetensors")
    LPOPL(corridor("features"), TASKS, "dqn", hidden=(32,)).learn(8_000).save(folder / "LPOPL-dqn.safetensors")
    lifelong = SOPGOL()
    lifelong.solve(two_exits(0), name="left")
    lifelong.save(folder / "SOPGOL.safetensors")
