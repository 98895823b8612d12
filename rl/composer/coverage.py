"""What experience shows for certain, whatever a learner makes of it."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ltlkit.rl.experience import Experience
from ltlkit.rl.memory import DistinctMemory
from ltlkit.rl.targets import Effects
from ltlkit.rl.values import HeadValues


class Coverage(NamedTuple):
    """
    Attributes:
        complete: Whether every action has been tried in every state that has been reached.
        chancy: Whether some action has had different outcomes in one state.
    """

    complete: bool = False
    chancy: bool = False


def coverage(values: HeadValues) -> Coverage:
    """What the memory shows. One that is only a history shows neither."""
    memory = values.memory
    if not isinstance(memory, DistinctMemory) or not len(memory):
        return Coverage()
    outcomes = memory.experience.outcomes[1 : len(memory) + 1]
    reached = np.union1d(outcomes["state"], outcomes["next_state"][~outcomes["terminated"]])
    return Coverage(bool(memory.experience.pairs["count"][reached].all()), len(memory) > memory.tried)


@njit(cache=True)
def payable(experience: Experience, effects: Effects) -> np.ndarray:
    """`[state, head, action]`: whether any experienced path that begins so pays the head. Untried actions may."""
    states, actions = experience.pairs.shape
    outcomes = experience.outcomes[: experience.totals[0].outcomes + 1]
    paid = np.ones((states, effects.rewards.shape[1], actions), np.bool_)
    for outcome in outcomes[1:]:
        paid[outcome.state, :, outcome.action] = False
    for head in range(paid.shape[1]):
        waiting = [number for number in range(1, len(outcomes)) if effects.rewards[outcomes[number].event, head]]
        seen = np.zeros(states, np.bool_)
        while waiting:
            outcome = outcomes[waiting.pop()]
            paid[outcome.state, head, outcome.action] = True
            number = 0 if seen[outcome.state] else experience.states[outcome.state].first_incoming
            seen[outcome.state] = True
            while number:
                if effects.discounts[outcomes[number].event, head]:
                    waiting.append(number)
                number = outcomes[number].next_incoming
    return paid
