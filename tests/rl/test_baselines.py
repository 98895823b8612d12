from statistics import fmean

import gymnasium as gym
import pytest

from ltlkit import parse
from ltlkit.envs import craft_map, suite
from ltlkit.experiments.adversarial import adversarial_map, myopic_score
from ltlkit.rl import DQNL, HRLE, HRLL, LPOPL, evaluate
from ltlkit.rl.baselines.options import options_for

# The nearest wood is on the left, and the best on the right, on the way to the toolshed.
LINE = "XXXXXXXXXXXX\nXd a A  abcX\nXXXXXXXXXXXX\n"
TASKS = {"plank": "F(got_wood & F used_toolshed)", "grass": "F(used_workbench & F got_grass)"}


def steps_taken(kind, steps, learner="tabular", observation="index"):
    env = gym.make("ltlkit/Craft-v0", map=LINE, observation=observation)
    return [result.steps for result in evaluate(kind(env, TASKS, learner).learn(steps)).results]


@pytest.mark.parametrize(("kind", "plank"), [(LPOPL, 4), (DQNL, 4), (HRLE, 4), (HRLL, 8)])
def test_each_reaches_the_best_that_it_can(kind, plank):
    assert steps_taken(kind, 12_000) == [plank, 14]


@pytest.mark.parametrize("kind", [DQNL, HRLL])
def test_learning_with_networks(kind):
    assert None not in steps_taken(kind, 3_000, "dqn", "features")


def test_only_the_current_task_learns_in_dqn_l():
    agent = DQNL(gym.make("ltlkit/Craft-v0", map=LINE), TASKS, preset="paper").learn(900)
    assert [values.steps for values in agent.values] == [900, 0]


def test_options_keep_the_condition_that_all_tasks_keep():
    safety = options_for(map(parse, suite("safety").values()))
    assert len(safety) == 8
    assert safety["got_gem"] == parse("(is_night -> at_shelter) U ((is_night -> at_shelter) & got_gem)")
    assert options_for([parse("F a & G !lava")]) == {"a": parse("!lava U (!lava & a)")}
    assert options_for([parse("!a U b"), parse("F a")]) == {"a": parse("F a"), "b": parse("F b")}


def test_adversarial_maps_punish_going_to_the_nearest_object():
    typical = fmean(myopic_score(craft_map(seed)) for seed in range(10))
    assert myopic_score(adversarial_map(0, candidates=40)) < typical - 0.15


def test_the_papers_adversarial_maps_score_below_its_random_ones(data):
    scores = [myopic_score((data / f"craft/map_{index}.txt").read_text()) for index in range(10)]
    assert fmean(scores[5:]) < fmean(scores[:5]) - 0.2
