import pickle
from collections import Counter

import numpy as np
import pytest

from ltlkit import AvoidanceSampler, LTLError, PartiallyOrderedSampler, SequenceSampler
from ltlkit.formula import subformulas

LETTERS = list("abcdefghijkl")


def sample(sampler, count=1000):
    rng = np.random.default_rng(0)
    return [sampler(rng) for _ in range(count)]


def conjuncts(f):
    return f.args if f.op == "and" else (f,)


def steps(sequence):
    """The goals of `F(a & F(b & ...))` or `!p U (a & ...)`, in order."""
    goal, *rest = conjuncts(sequence.args[-1])
    return [goal, *(steps(*rest) if rest else [])]


def test_sequences():
    tasks = [steps(task) for task in sample(SequenceSampler(["a", "b"], steps=(2, 4)))]
    assert {len(task) for task in tasks} == {2, 3, 4}
    assert {"".join(map(str, task)) for task in tasks} == {"ab", "ba", "aba", "bab", "abab", "baba"}


def test_partially_ordered_tasks_follow_the_paper():
    tasks = sample(PartiallyOrderedSampler(LETTERS))
    sequences = [steps(sequence) for task in tasks for sequence in conjuncts(task)]
    assert {len(conjuncts(task)) for task in tasks} == {1, 2, 3, 4}
    lengths = Counter(map(len, sequences))
    assert [lengths[n] / len(sequences) for n in range(1, 6)] == pytest.approx([0.2] * 5, abs=0.03)
    assert np.mean([step.op == "or" for sequence in sequences for step in sequence]) == pytest.approx(0.25, abs=0.02)
    assert all(not s[i].propositions & s[i + 1].propositions for s in sequences for i in range(len(s) - 1))


def test_avoidance_tasks_can_be_done():
    for task in sample(AvoidanceSampler(LETTERS), 200):
        goals = [goal.name for chain in conjuncts(task) for goal in steps(chain)]
        avoided = [part.args[0].name for part in subformulas(task) if part.op == "not"]
        assert len(task.propositions) == 2 * len(goals)
        assert task.holds(goals)
        assert not task.holds([set(avoided), *goals])


def test_tasks_depend_only_on_the_generator():
    sampler = pickle.loads(pickle.dumps(PartiallyOrderedSampler(set(LETTERS))))
    assert sample(sampler, 20) == sample(PartiallyOrderedSampler(LETTERS[::-1]), 20)


@pytest.mark.parametrize(
    "build",
    [
        lambda: SequenceSampler("abc"),
        lambda: SequenceSampler(["a"]),
        lambda: SequenceSampler(LETTERS, steps=0),
        lambda: SequenceSampler(LETTERS, steps=(3, 2)),
        lambda: PartiallyOrderedSampler(LETTERS, choice=2),
        lambda: AvoidanceSampler(LETTERS, chains=3),
    ],
)
def test_bad_settings(build):
    with pytest.raises(LTLError):
        build()
