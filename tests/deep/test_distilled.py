"""Targets from the graph of experience, and the change to plain replay."""

import numpy as np
import pytest
from gymnasium import spaces

from ltlkit.rl import distilled
from ltlkit.rl.distilled import DistilledValues
from ltlkit.rl.memory import DistinctMemory, History
from ltlkit.rl.settings import Settings

PLACE = spaces.Box(0, 1000, (1,))


class Stubborn:
    """Values every action at 0.5 whatever it is taught, and notes the latest targets."""

    def __init__(self, observation_space, action_space, heads):
        self.heads, self.taught = heads, {}

    def q_values(self, observations):
        return np.full((len(observations), self.heads, 2), 0.5)

    def update(self, observations, actions, targets):
        self.taught.update(
            zip(zip(np.ravel(observations).tolist(), actions.tolist(), strict=True), targets, strict=True)
        )

    def add_heads(self, count):
        self.heads += count

    def state(self):
        return {}

    def load_state(self, state):
        pass


def values_in(space=PLACE, **settings):
    """Values whose event is the number of the head that it pays and stops."""

    def meaning(event):
        heads = np.arange(values.heads)
        return heads == event, heads == event, heads

    values = DistilledValues(Stubborn, space, spaces.Discrete(2), meaning, Settings(sweeps=100, **settings), 0)
    values.add_heads(1)
    return values


def step(values, place, action, reached, event=-1):
    values.observe(np.float32([place]), action, np.float32([reached]), event, False)


def walk_corridor(values, length):
    """Try both ways from every cell. The last cell pays head 0, and the first pays head 1."""
    for place in range(length):
        for action, reached in enumerate([max(place - 1, 0), min(place + 1, length - 1)]):
            step(values, place, action, reached, {length - 1: 0, 0: 1}.get(reached, -1))


def targets(values):
    for _ in range(100):
        values.replay()
    return values.learner.parts[0].taught


def test_targets_are_exact_however_wrong_the_learner_is():
    values = values_in()
    walk_corridor(values, 80)
    assert [targets(values)[place, 1][0] for place in (78, 40, 0)] == pytest.approx([1, 0.9**38, 0.9**78], rel=1e-3)


def test_a_later_head_is_taught_from_old_experience():
    values = values_in()
    walk_corridor(values, 30)
    values.add_heads(1)
    values.settle()
    assert targets(values)[29, 0] == pytest.approx([0.9, 0.9**28], rel=1e-3)


def test_the_learner_values_untried_actions_and_chance_is_averaged():
    values = values_in()
    for reached, event in [(1, -1), (1, -1), (1, -1), (2, 0)]:
        step(values, 0, 1, reached, event)
    assert targets(values)[0, 1] == pytest.approx([0.75 * 0.9 * 0.5 + 0.25])


def test_observations_that_never_repeat_become_a_bounded_history():
    values = values_in(capacity=550, update_every=100)
    for place in range(600):
        assert isinstance(values.memory, DistinctMemory) == (place < distilled.TRIAL_TRANSITIONS)
        step(values, place, place % 2, place + 1)
    batch = values.memory.sample(2000, values.rng)
    assert len(values.memory) == 550
    assert batch.observations.min() < 100
    assert np.array_equal(batch.next_observations, batch.observations + 1)
    assert np.array_equal(batch.actions, batch.observations[:, 0] % 2)
    assert targets(values)[599, 1] == pytest.approx([0.45])


def test_a_graph_past_its_bounds_is_given_up(monkeypatch):
    crowded = values_in(capacity=20)
    walk_corridor(crowded, 30)
    assert isinstance(crowded.memory, History)
    monkeypatch.setattr(distilled, "MOST_VALUES", 100)
    discrete = values_in(spaces.Discrete(30))
    discrete.observe(0, 1, 1, -1, False)
    assert discrete.graph is not None
    discrete.add_heads(1)
    assert discrete.graph is None
    assert discrete.explore(0) == 0  # its memory still knows what has not been tried
    assert targets(discrete)[0, 1] == pytest.approx([0.45, 0.45])


@pytest.mark.parametrize("capacity", [20, 1000])
def test_resumes_with_the_graph_or_without(capacity):
    first, second = values_in(capacity=capacity), values_in(capacity=capacity)
    walk_corridor(first, 30)
    first.explore(np.float32([0]))
    second.load_state(first.state())
    for values in (first, second):
        values.learner.parts[0].taught.clear()
    np.testing.assert_equal(targets(first), targets(second))
    np.testing.assert_equal(*([values.explore(np.float32([0])) for _ in range(99)] for values in (first, second)))
