"""How far a policy falls short of the optimum in a finite world with rewards, by exact policy iteration."""

import numpy as np

from ltlkit.envs.tables import Tables

ROUNDING = 1e-12


def regrets(tables: Tables, actions: np.ndarray, gamma: float) -> np.ndarray:
    """For each start state, the share of the optimal value that is lost by taking `actions[state]` everywhere."""
    value = best = policy_values(tables, actions, gamma)
    while True:
        q = (tables.probability * (tables.reward + gamma * ~tables.terminated * best[tables.next_state])).sum(axis=2)
        if np.all(q.max(axis=1) <= best + ROUNDING):
            return ((best - value).clip(0) / np.abs(best).clip(ROUNDING))[tables.start > 0]
        best = policy_values(tables, q.argmax(axis=1), gamma)


def policy_values(tables: Tables, actions: np.ndarray, gamma: float) -> np.ndarray:
    """Each state's expected discounted return under `actions[state]`."""
    states = np.arange(len(actions))
    chances = tables.probability[states, actions]
    moves = np.zeros((len(states), len(states)))
    np.add.at(
        moves, (states[:, None], tables.next_state[states, actions]), chances * ~tables.terminated[states, actions]
    )
    return np.linalg.solve(np.eye(len(states)) - gamma * moves, (chances * tables.reward[states, actions]).sum(axis=1))


def goal_values(tables: Tables, gamma: float) -> np.ndarray:
    """The optimal `[state, action, goal]` values, where only ending at that goal pays."""
    own = tables.goal[tables.next_state][..., None] == np.arange(tables.goal.max() + 1)
    paid = np.einsum("sak,sakg->sag", tables.probability * tables.reward, own)
    onward, q, before = gamma * tables.probability * ~tables.terminated, paid, np.inf
    while np.abs(q - before).max() > ROUNDING:
        before, q = q, paid + np.einsum("sak,sakg->sag", onward, q.max(axis=1)[tables.next_state])
    return q
