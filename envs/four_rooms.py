"""Four Rooms with 40 goals, after Nangue Tasse, James and Rosman, "Generalisation in Lifelong Reinforcement Learning
through Logical Composition" (ICLR 2022)."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ltlkit.envs.goals import bit_tasks, goal_numbers
from ltlkit.envs.grid import Cell, Grid, Tile
from ltlkit.envs.grid_env import GridEnv
from ltlkit.envs.tables import Tables, checked

ROOMS = Grid.from_rows(
    [
        "XXXXXXXXXXXXX",
        "X     X     X",
        "X           X",
        "X     X     X",
        "X     X     X",
        "X     X     X",
        "XX XXXX     X",
        "X     XXXX XX",
        "X     X     X",
        "X     X     X",
        "X           X",
        "X     X     X",
        "XXXXXXXXXXXXX",
    ],
    legend={},
)

GOALS: tuple[Cell, ...] = (
    *((3, 3), (3, 9), (9, 3), (9, 9)),
    *((1, column) for column in (*range(1, 6), *range(7, 12))),
    *((11, column) for column in (*range(1, 6), *range(7, 11))),
    *((row, 1) for row in (*range(2, 6), *range(7, 11))),
    *((row, 11) for row in (*range(2, 7), *range(8, 12))),
)
"""Each goal's (row, column)."""

BASE_TASKS = bit_tasks(range(len(GOALS)))
"""The desirable goals of the six base tasks, by name: `bit0` holds the goals whose index is odd, and so on."""

STAY = 4
_WANTED = [Tile(f"goal_{goal}", "G", "#3f9e4d", str(goal)) for goal in range(len(GOALS))]
_UNWANTED = [tile._replace(symbol="o", colour="#d9d6cc") for tile in _WANTED]


class FourRooms(GridEnv):
    """Walk to a goal and stay, which ends the episode and pays 1 if the goal is desirable. The start is random.

    Actions 0 to 4 are up, right, down, left and stay. `info["goal"]` is the index of the goal that ended the episode.
    The proposition `goal_7` holds on goal 7, and so on.

    Args:
        goals: The indices, into `GOALS`, of the desirable goals.
        slip: The probability that a move goes one of the other three ways. Staying never slips.
        render_mode: "ansi" or "rgb_array".
    """

    def __init__(self, goals: Iterable[int] = (0, 1, 2, 3), slip: float = 0.0, render_mode: str | None = None) -> None:
        self.goals = goal_numbers(goals, len(GOALS))
        tables = _unrewarded_tables(slip)
        reward = tables.terminated * np.isin(tables.goal, self.goals)[:, None, None]
        tiles = {cell: (_WANTED if goal in self.goals else _UNWANTED)[goal] for goal, cell in enumerate(GOALS)}
        propositions = [tile.proposition for tile in _WANTED]
        super().__init__(Grid(ROOMS.walls, tiles), tables._replace(reward=reward), propositions, "index", render_mode)


@lru_cache(maxsize=8)
def _unrewarded_tables(slip: float) -> Tables:
    """What all tasks share."""
    walking = Grid(ROOMS.walls, dict(zip(GOALS, _WANTED, strict=True))).tables(slip)
    states, _, outcomes = walking.next_state.shape
    goal = np.full(states, -1)
    goal[[ROOMS.numbers[cell] for cell in GOALS]] = range(len(GOALS))

    def with_stay(table: np.ndarray, stay: np.ndarray | float) -> np.ndarray:
        return np.concatenate([table, np.broadcast_to(stay, (states, 1, outcomes))], axis=1)

    return checked(
        walking._replace(
            next_state=with_stay(walking.next_state, np.arange(states)[:, None, None]),
            probability=with_stay(walking.probability, np.arange(outcomes) == 0),
            reward=with_stay(walking.reward, 0.0),
            terminated=with_stay(walking.terminated, (goal >= 0)[:, None, None]),
            goal=goal,
        )
    )
