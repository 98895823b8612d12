"""Walks over a progression graph."""

from collections.abc import Callable, Hashable, Iterable, Sized
from functools import cache
from typing import TypeVar

from ltlkit.limits import Limits

Node = TypeVar("Node", bound=Hashable)
Edges = TypeVar("Edges", bound=Sized)


def reachable(start: Node, successors: Callable[[Node], Iterable[Node]]) -> dict[Node, int]:
    """The nodes that `start` leads to, numbered breadth first from 0 for itself."""
    numbers, queue = {start: 0}, [start]
    for node in queue:
        for target in successors(node):
            if target not in numbers:
                numbers[target] = len(queue)
                queue.append(target)
    return numbers


def edges_within_limit(edges: Callable[[int], Edges], limits: Limits) -> Callable[[int], Edges]:
    """`edges`, asked once for each node, and refusing once it has given too many in all."""
    count = 0

    @cache
    def counted(node: int) -> Edges:
        nonlocal count
        found = edges(node)
        count += len(found)
        if count > limits.edges:
            raise limits.exceeded("edges", "The graph's size", "Declare an alphabet, or follow the task with Monitor.")
        return found

    return counted
