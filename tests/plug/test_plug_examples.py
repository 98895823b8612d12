import runpy
from pathlib import Path

import pytest

SHORTEST = {"errand": 8, "tour": 10}  # counted on FrozenLake's 4 x 4 map


def run(name, needs="numpy"):
    pytest.importorskip(needs)
    return runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))


def steps(example):
    return {result.task: result.steps for result in example["evaluation"].results}


def test_own_learner():
    assert run("own_learner")["evaluation"].score == 1


def test_one_task_learner():
    assert steps(run("one_task_learner")) == SHORTEST


def test_own_dqn_loop():
    assert run("own_dqn_loop", "torch")["steps"] == SHORTEST


def test_vector_worlds():
    example = run("vector_worlds")
    assert list(example["scores"].values()) == [1, 1, 1]
    assert len(set(example["solved"])) > 10
    assert all((after <= before).all() for before, _, after in example["transitions"])  # none begins a new task


@pytest.mark.filterwarnings("ignore:.*ReseedWrapper")
def test_minigrid():
    assert run("minigrid_tasks", "minigrid")["evaluation"].success == 1


def test_sb3_dqn():
    assert run("sb3_dqn", "stable_baselines3")["steps"] == SHORTEST


def test_sb3_continuous():
    example = run("sb3_continuous", "stable_baselines3")
    assert example["before"] < 0.2 and example["after"] >= 0.5
