"""The Craft world of Toro Icarte, Klassen, Valenzano and McIlraith, "Teaching Multiple Tasks to an RL Agent using
LTL" (AAMAS 2018)."""

from functools import cached_property

import numpy as np

from ltlkit.envs import rendering
from ltlkit.envs.checks import whole_number
from ltlkit.envs.grid import FLOOR, START, WALL, Grid, Tile
from ltlkit.envs.grid_env import GridEnv
from ltlkit.envs.maps import MAX_SIDE, MapSource, load_map, scatter, seeded
from ltlkit.envs.tables import Tables

SHELTER = Tile("at_shelter", "s", "#f6dfae")
TILES = (
    Tile("got_wood", "a", "#96603a", "W"),
    Tile("used_toolshed", "b", "#e07b28", "T"),
    Tile("used_workbench", "c", "#2f6fd0", "B"),
    Tile("got_grass", "d", "#3f9e4d", "G"),
    Tile("used_factory", "e", "#8250c4", "F"),
    Tile("got_iron", "f", "#76828f", "Fe"),
    Tile("got_gold", "g", "#f5c518", "Au"),
    Tile("got_gem", "h", "#12a9b8", "Ge"),
    SHELTER,
)
LEGEND = {tile.symbol: tile for tile in TILES}
OBJECTS = "adf" * 5 + "bcegh" * 2

NIGHT = "is_night"
HOURS = (12 + np.arange(24)) % 24  # the clock, from an episode's start
DARK = (HOURS < 5) | (HOURS > 21)
STEPS_TO_DARK = np.where((HOURS >= 4) & (HOURS <= 21), 22 - HOURS, 0)
MAX_STATES = 1_000_000


class Craft(GridEnv):
    """Gather raw materials and use workshops. Nothing is used up, and the world never pays or ends.

    Args:
        map: A seed for `craft_map`, the path of a map file, or a map's text. Seed 0 is not the paper's map 0.
        night: Add a clock that starts at 12 and gains an hour a step; `is_night` holds outside 5 to 21.
        observation: "index" for the state's number, or "features" for the Manhattan distance to every lettered
            cell and, with night, the steps left until dark.
        slip: The probability that a move goes one of the other three ways.
        render_mode: "ansi" or "rgb_array".
    """

    def __init__(
        self,
        map: MapSource = 0,
        night: bool = False,
        observation: str = "index",
        slip: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        if night not in (True, False):
            raise ValueError(f"night must be True or False, not {night!r}.")
        self.night = bool(night)
        grid = Grid.from_rows(load_map(map, LEGEND, craft_map), LEGEND)
        tables = _with_clock(grid.tables(slip)) if night else grid.tables(slip)
        propositions = [tile.proposition for tile in TILES] + [NIGHT] * self.night
        self.proposition_hints = {} if night else {NIGHT: "Craft has a clock only when it is made with night=True."}
        super().__init__(grid, tables, propositions, observation, render_mode)

    def _features(self) -> np.ndarray:
        distances = self.grid.distances()
        if not self.night:
            return distances
        features = np.empty((len(HOURS), len(distances), distances.shape[1] + 1), np.float32)
        features[..., :-1], features[..., -1] = distances, STEPS_TO_DARK[:, None]
        return features.reshape(len(self.cells), -1)

    @cached_property
    def _night_background(self) -> np.ndarray:
        return rendering.at_night(self._background, self.grid, lit=SHELTER.proposition)

    def _scenery(self, state: int) -> np.ndarray:
        return self._night_background if DARK[state // len(self.grid.cells)] else self._background

    def _text(self, state: int) -> str:
        tick = state // len(self.grid.cells)
        clock = f"{HOURS[tick]:02}:00, {'night' if DARK[tick] else 'day'}\n"
        return super()._text(state) + (clock if self.night else "")


def craft_map(seed: int, size: int = 21) -> str:
    """The text of a random map, `size` cells square with its outer wall.

    Whatever its size, it holds five each of wood, grass and iron, two each of the other five objects, and a shelter
    of 5 by 9 cells to the right of the central start.
    """
    size = whole_number("A Craft map's size", size, range(21, MAX_SIDE + 1))
    middle = (size - 1) // 2
    symbols = np.full((size, size), WALL)
    symbols[1:-1, 1:-1] = FLOOR
    symbols[middle - 2 : middle + 3, middle + 1 : middle + 10] = SHELTER.symbol
    symbols[middle, middle] = START
    return scatter("".join("".join(row) + "\n" for row in symbols.tolist()), OBJECTS, seeded(seed))


def _with_clock(day: Tables) -> Tables:
    """The world once for each hour. State `tick * cells + cell` is that cell, `tick` hours after noon."""
    cells, hours = len(day.start), len(HOURS)
    if cells * hours > MAX_STATES:
        raise ValueError(f"With night, a map may have {MAX_STATES // hours:,} open cells; this one has {cells:,}.")

    def hourly(table: np.ndarray) -> np.ndarray:
        return np.concatenate([table] * hours)

    next_tick = np.roll(np.arange(hours, dtype=np.int32), -1).repeat(cells)
    return Tables(
        next_state=hourly(day.next_state) + cells * next_tick[:, None, None],
        probability=hourly(day.probability),
        reward=hourly(day.reward),
        terminated=hourly(day.terminated),
        start=np.pad(day.start, (0, cells * (hours - 1))),
        label=hourly(day.label) + len(day.labels) * DARK.repeat(cells),
        labels=day.labels + tuple(label | {NIGHT} for label in day.labels),
        observations=np.arange(cells * hours),
        goal=hourly(day.goal),
    )
