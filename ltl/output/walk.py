"""Walks over a progression graph."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(start: Node, successors: Callable[[Node], Iterable[Node]]) -> dict[Node, int]:
    """The nodes that `start` leads to, numbered breadth first from 0 for itself."""
    numbers, queue = {start: 0}, [start]
    for node in queue:
        for target in successors(node):
            if target not in numbers:
                numbers[target] = len(queue)
                queue.append(target)
    return numbers
