"""A finite world on a grid: its observations, its cells and its rendering."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from ltlkit.envs import rendering
from ltlkit.envs.checks import one_of
from ltlkit.envs.finite import FiniteEnv
from ltlkit.envs.grid import Cell, Grid
from ltlkit.envs.tables import Tables

MAX_FEATURE_VALUES = 100_000_000


class GridEnv(FiniteEnv):
    """A finite world whose states run through the grid's open cells, once or (with a clock, say) several times.

    Attributes:
        grid: The map.
        shape: Its rows and columns.
        cells: int [states, 2], each state's row and column. `info["cell"]` gives the current one.
    """

    metadata: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 6}  # noqa: RUF012

    def __init__(
        self,
        grid: Grid,
        tables: Tables,
        propositions: Iterable[str] | None = None,
        observation: str = "index",
        render_mode: str | None = None,
    ) -> None:
        self.grid, self.shape = grid, grid.shape
        self.cells = np.tile(grid.cells, (len(tables.start) // len(grid.cells), 1))
        self.render_mode = render_mode and one_of("render_mode", render_mode, self.metadata["render_modes"])
        if one_of("observation", observation, ["index", "features"]) == "features":
            self._check_feature_count()
            tables = tables._replace(observations=self._features())
        super().__init__(tables, propositions)

    def picture(self) -> np.ndarray:
        """The map with no agent, as uint8 [height, width, 3]. All cells are equal squares, with no margin."""
        return self._background.copy()

    def map_text(self) -> str:
        """The map as text, with `A` at the start. Craft and Letter take this text as `map=`."""
        return rendering.text(self.grid, self.grid.start)

    def render(self) -> Any:
        """The map with the agent on it: text for "ansi", an image for "rgb_array"."""
        if self.render_mode is None:
            gym.logger.warn('To render, make the world with render_mode="ansi" or render_mode="rgb_array".')
            return None
        if self.state is None:
            raise gym.error.ResetNeeded("Call reset before render.")
        return self._text(self.state) if self.render_mode == "ansi" else self.frame(self.state)

    def frame(self, state: int) -> np.ndarray:
        """The image of a state, whatever the render mode."""
        return rendering.with_agent(self._scenery(state), self.grid, self._cell(state))

    @cached_property
    def _background(self) -> np.ndarray:
        return rendering.picture(self.grid)

    def _scenery(self, state: int) -> np.ndarray:
        return self._background

    def _text(self, state: int) -> str:
        return rendering.text(self.grid, self._cell(state))

    def _features(self) -> np.ndarray:
        return self.grid.distances()

    def _check_feature_count(self) -> None:
        if not self.grid.tiles:
            raise ValueError(
                'Features are distances to lettered cells, and this map has none. Use observation="index".'
            )
        if len(self.cells) * len(self.grid.tiles) > MAX_FEATURE_VALUES:
            raise ValueError(
                f"{len(self.cells):,} states with {len(self.grid.tiles):,} features each pass the limit of "
                f'{MAX_FEATURE_VALUES:,} values. Use observation="index", or a smaller map.'
            )

    def _cell(self, state: int) -> Cell:
        return tuple(self.cells[state].tolist())

    def _info(self, state: int, terminated: bool = False) -> dict[str, Any]:
        return super()._info(state, terminated) | {"cell": self._cell(state)}

    def _chosen_start(self, options: dict[str, Any]) -> int | None:
        if "cell" not in options:
            return super()._chosen_start(options)
        cell = options["cell"]
        if np.shape(cell) != (2,) or not (here := (self.cells == cell).all(axis=1)).any():
            raise ValueError(f"{cell!r} is not the (row, column) of an open cell.")
        return int(here.argmax())
