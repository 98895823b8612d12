"""The Office world of Toro Icarte, Klassen, Valenzano and McIlraith, "Using Reward Machines for High-Level Task
Specification and Decomposition in Reinforcement Learning" (ICML 2018)."""

import numpy as np

from ltlkit.envs.grid import Cell, Grid, Tile
from ltlkit.envs.grid_env import GridEnv

WIDTH, HEIGHT = 12, 9

# Positions are the paper's (x, y), with y upwards.
START = (2, 1)
PLACES = {
    Tile("a", "a", "#2f6fd0", "a"): [(1, 1)],
    Tile("b", "b", "#2f6fd0", "b"): [(1, 7)],
    Tile("c", "c", "#2f6fd0", "c"): [(10, 7)],
    Tile("d", "d", "#2f6fd0", "d"): [(10, 1)],
    Tile("mail", "m", "#f5c518", "mail"): [(7, 4)],
    Tile("coffee", "k", "#96603a", "coffee"): [(8, 2), (3, 6)],
    Tile("office", "o", "#8250c4", "office"): [(4, 4)],
    Tile("decoration", "*", "#3f9e4d", "decor"): [(4, 1), (7, 1), (4, 7), (7, 7), (1, 4), (10, 4)],
}
DOORS_RIGHT = {(x, y) for x in (2, 5, 8) for y in (1, 7)}
DOORS_UP = {(1, 5), (4, 5), (7, 5), (10, 5), (1, 2), (10, 2)}


class Office(GridEnv):
    """Fetch coffee and mail in twelve rooms with thin walls. The world never pays or ends.

    `info["cell"]` is (row, column) from the top left, so the paper's (x, y) is (8 - y, x).

    Args:
        slip: The probability that a move goes one of the other three ways.
        observation: "index" for the state's number, or "features" for the Manhattan distance to every marked cell.
        render_mode: "ansi" or "rgb_array".
    """

    def __init__(self, slip: float = 0.0, observation: str = "index", render_mode: str | None = None) -> None:
        tiles = {_cell(*place): tile for tile, places in PLACES.items() for place in places}
        grid = Grid(np.zeros((HEIGHT, WIDTH), bool), tiles, _cell(*START), _thin_walls())
        super().__init__(grid, grid.tables(slip), [tile.proposition for tile in PLACES], observation, render_mode)


def _cell(x: int, y: int) -> Cell:
    return HEIGHT - 1 - y, x


def _thin_walls() -> frozenset[tuple[Cell, Cell]]:
    right = {(x, y) for x in (2, 5, 8) for y in range(HEIGHT)} - DOORS_RIGHT
    up = {(x, y) for x in range(WIDTH) for y in (2, 5)} - DOORS_UP
    return frozenset(
        [(_cell(x, y), _cell(x + 1, y)) for x, y in right] + [(_cell(x, y + 1), _cell(x, y)) for x, y in up]
    )
