"""Value iteration over (subtask, goal): the steps that remain on standing at a goal with a subtask still to do."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ltlkit.rl.composer.atlas import NOWHERE, Legs
from ltlkit.rl.composer.components import components
from ltlkit.rl.composer.guards import GoalGraph

TIE_BREAK = 1e-9


class Blanks(NamedTuple):
    """What blank steps alone can do for each node, as numbers of steps that may be infinite.

    Attributes:
        to_succeed: The steps after which the task has succeeded.
        to_settle: The steps after which it stays satisfied.
        harmless: The steps through which it stays satisfied from the first.
    """

    to_succeed: np.ndarray
    to_settle: np.ndarray
    harmless: np.ndarray


class Schedule:
    """The steps that remain until success. With `holds`, keeping the task satisfied for ever is as good."""

    def __init__(self, graph: GoalGraph, links: Legs, holds: bool) -> None:
        self.graph, self.holds = graph, holds
        self._blanks = _blanks(graph, holds)
        self._remaining = _solve(graph, self._blanks, links, *components(graph.successors()), holds)

    def costs(self, node: int, legs: Legs) -> np.ndarray:
        """For each leg, its own steps and all those that remain after it."""
        return _costs(self.graph, self._blanks, self._remaining, node, legs)

    def fewest(self, node: int, legs: Legs) -> float:
        return float(self.costs(node, legs).min(initial=np.inf))

    def ranked(self, node: int, legs: Legs) -> np.ndarray:
        """The costs, with ties going to the shortest leg, which under chance is the surest."""
        return self.costs(node, legs) + TIE_BREAK * legs.steps


def _blanks(graph: GoalGraph, holds: bool) -> Blanks:
    won = graph.drift == graph.success
    to_succeed = np.where(won[-1], won.argmax(axis=0), np.inf)
    if not holds:
        return Blanks(to_succeed, np.full(len(to_succeed), np.inf), np.full(len(to_succeed), -1.0))
    satisfied = graph.blank_accepts[graph.drift]  # [count, node]: at the blank step after `count` others
    stays = np.logical_and.accumulate(satisfied[::-1])[::-1]
    to_settle = np.where(stays[-1], stays.argmax(axis=0), np.inf)
    return Blanks(to_succeed, to_settle, np.where(stays[0], np.inf, satisfied.argmin(axis=0)))


@njit(cache=True, inline="always")
def _cost(graph: GoalGraph, blanks: Blanks, remaining: np.ndarray, node: int, legs: Legs, leg: int) -> float:
    goal, count = legs.goal[leg], legs.blanks[leg]
    if goal == NOWHERE:
        succeeds = blanks.to_succeed[node] if count >= blanks.to_succeed[node] else np.inf
        return min(succeeds, blanks.to_settle[node] if count == np.inf else np.inf)
    before = graph.drift[min(int(count), len(graph.drift) - 1), node]
    rest = remaining[graph.after[before, goal], goal]
    if rest == 0 and count <= blanks.harmless[node] and graph.accepts[before, goal]:
        return 0.0  # the task is satisfied all the way, and can be kept so
    return legs.steps[leg] + rest


@njit(cache=True)
def _costs(graph: GoalGraph, blanks: Blanks, remaining: np.ndarray, node: int, legs: Legs) -> np.ndarray:
    costs = np.empty(len(legs.goal))
    for leg in range(len(costs)):
        costs[leg] = _cost(graph, blanks, remaining, node, legs, leg)
    return costs


@njit(cache=True)
def _solve(
    graph: GoalGraph, blanks: Blanks, links: Legs, order: np.ndarray, bounds: np.ndarray, holds: bool
) -> np.ndarray:
    """Solve the DAG's components from success backwards, iterating only inside each."""
    remaining = np.full(graph.after.shape, np.inf)
    remaining[-2] = 0
    firsts = np.searchsorted(links.origin, np.arange(remaining.shape[1] + 1))
    for component in range(len(bounds) - 1):
        nodes = order[bounds[component] : bounds[component + 1]]
        if nodes[0] >= len(remaining) - 2:
            continue
        if holds:  # suppose that the task can be kept satisfied everywhere, and strike out where it cannot
            remaining[nodes] = 0
            while _sweep(graph, blanks, remaining, nodes, links, firsts, True):
                pass
        while _sweep(graph, blanks, remaining, nodes, links, firsts, False):
            pass
    return remaining


@njit(cache=True)
def _sweep(
    graph: GoalGraph,
    blanks: Blanks,
    remaining: np.ndarray,
    nodes: np.ndarray,
    links: Legs,
    firsts: np.ndarray,
    only_free: bool,
) -> bool:
    """Back up these nodes at every goal, and say whether anything changed."""
    changed = False
    for node in nodes:
        for goal in range(remaining.shape[1]):
            best = np.inf
            for leg in range(firsts[goal], firsts[goal + 1]):
                best = min(best, _cost(graph, blanks, remaining, node, links, leg))
            if only_free and best > 0:
                best = np.inf
            changed |= best != remaining[node, goal]
            remaining[node, goal] = best
    return changed
