"""PickUpObj's compact observation: the room from where the agent stands and looks.

An offset is (cells forward, cells to the right).
"""

from collections.abc import Mapping
from functools import cache
from itertools import product

import numpy as np

from ltlkit.envs.objects import GOALS

Offset = tuple[int, int]

FARTHEST = 4
FADING = 0.85  # values fall off with distance in much this way, so they are close to linear in the features
NEIGHBOURS = [(forward, right) for forward, right in product((1, 0, -1), repeat=2) if forward or right]
SHAPE = len(GOALS), 15 + len(NEIGHBOURS)


def compact_observation(objects: Mapping[Offset, int], blocked: list[bool]) -> np.ndarray:
    """A row for each goal: where it lies, and then which `NEIGHBOURS` are blocked. All 0 if no object is that goal."""
    features = np.zeros(SHAPE, np.float32)
    for offset, goal in objects.items():
        along, across = _routes(*offset)
        sighting = _sighting(*offset, along.isdisjoint(objects), across.isdisjoint(objects))
        features[goal, : len(sighting)], features[goal, len(sighting) :] = sighting, blocked
    return features


@cache
def _routes(forward: int, right: int) -> tuple[set[Offset], set[Offset]]:
    """The cells on the two L-shaped ways to an offset: first along the agent's heading, or first across it."""
    rows, columns = (range(min(0, end), max(0, end) + 1) for end in (forward, right))
    along = {*product(rows, [0]), *product([forward], columns)}
    across = {*product([0], columns), *product(rows, [right])}
    return along - {(forward, right)}, across - {(forward, right)}


@cache
def _sighting(forward: int, right: int, clear_along: bool, clear_across: bool) -> np.ndarray:
    nearness = FADING ** max(0, abs(forward) + abs(right) - 1)
    sides = np.array([forward > 0, forward < 0, right > 0, right < 0])
    ways = sides & [clear_along, clear_along, clear_across, clear_across]
    return np.array(
        [
            *(nearness, (forward, right) == (1, 0), forward == 0, right == 0),
            *(abs(forward) / FARTHEST, abs(right) / FARTHEST),
            *(nearness * sides),
            *ways,
            nearness * (not ways.any()),
        ],
        np.float32,
    )
