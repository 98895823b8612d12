"""The geometry that all grid worlds share: cells, walls, tiles and moves."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from ltlkit.envs.tables import Tables

Cell = tuple[int, int]  # (row, column), from the top left

WALL, START, FLOOR = "X", "A", " "
DIRECTIONS = ((-1, 0), (0, 1), (1, 0), (0, -1))  # actions 0 to 3: up, right, down, left


class Tile(NamedTuple):
    """A marked cell: the proposition that holds on it, and how it is drawn."""

    proposition: str
    symbol: str
    colour: str
    caption: str = ""  # written on the tile in pictures; with none, the tile is a plain patch of floor


@dataclass(frozen=True, eq=False)
class Grid:
    """A map. Its open cells are numbered row by row. The edge blocks like a wall, unless the grid wraps."""

    walls: np.ndarray
    tiles: Mapping[Cell, Tile]
    start: Cell | None = None  # None: any open cell
    thin_walls: frozenset[tuple[Cell, Cell]] = frozenset()  # between neighbours, the upper or left one first
    wraps: bool = False

    @classmethod
    def from_rows(cls, rows: Sequence[str], legend: Mapping[str, Tile], wraps: bool = False) -> "Grid":
        """The grid that rows of equal length draw, where `legend` gives the tile for each symbol."""
        symbols = np.array([list(row) for row in rows])
        marked = np.argwhere(np.isin(symbols, list(legend))).tolist()
        tiles = {(row, column): legend[rows[row][column]] for row, column in marked}
        starts = [(row, column) for row, column in np.argwhere(symbols == START).tolist()]
        return cls(symbols == WALL, tiles, starts[0] if starts else None, wraps=wraps)

    @property
    def shape(self) -> tuple[int, int]:
        return self.walls.shape

    @cached_property
    def cells(self) -> np.ndarray:
        """[cells, 2]: each open cell's row and column."""
        return np.argwhere(~self.walls)

    @cached_property
    def numbers(self) -> np.ndarray:
        """[rows, columns]: each cell's number, or -1 for a wall."""
        numbers = np.full(self.shape, -1, np.int32)
        numbers[~self.walls] = np.arange(len(self.cells))
        return numbers

    @cached_property
    def moves(self) -> np.ndarray:
        """[cells, 4]: the cell that each action leads to."""
        around = np.pad(self.numbers, 1, "wrap") if self.wraps else np.pad(self.numbers, 1, constant_values=-1)
        targets = self.cells[:, None] + 1 + DIRECTIONS
        moves = around[targets[..., 0], targets[..., 1]]
        for pair in self.thin_walls:
            for here, there in (pair, pair[::-1]):
                moves[self.numbers[here], DIRECTIONS.index((there[0] - here[0], there[1] - here[1]))] = -1
        return np.where(moves < 0, np.arange(len(moves), dtype=np.int32)[:, None], moves)

    def tables(self, slip: float = 0.0) -> Tables:
        """A world with a state per open cell, which never pays or ends. A move slips another way with `slip`."""
        if not isinstance(slip, Real) or not 0 <= slip <= 1:
            raise ValueError(f"slip is a probability from 0 to 1, not {slip!r}.")
        chances = [1 - slip, slip / 3, slip / 3, slip / 3] if slip else [1.0]
        turns = (np.arange(4)[:, None] + np.arange(len(chances))) % 4
        next_state = self.moves[:, turns]
        count = len(next_state)
        start = np.ones(count) if self.start is None else np.arange(count) == self.numbers[self.start]
        label = np.zeros(count, np.int32)
        numbers: dict[str, int] = {}
        for cell, tile in self.tiles.items():
            label[self.numbers[cell]] = numbers.setdefault(tile.proposition, len(numbers) + 1)
        return Tables(
            next_state=next_state,
            probability=np.full(next_state.shape, chances, np.float64),
            reward=np.zeros(next_state.shape),
            terminated=np.zeros(next_state.shape, bool),
            start=start / start.sum(),
            label=label,
            labels=(frozenset(), *(frozenset([name]) for name in numbers)),
            observations=np.arange(count),
            goal=np.full(count, -1, np.int32),
        )

    def distances(self) -> np.ndarray:
        """float32 [cells, tiles]: the Manhattan distance to every tile, ignoring walls. Tiles go row by row."""
        targets = np.array(sorted(self.tiles), np.float32).reshape(-1, 2)
        total = np.zeros((len(self.cells), len(targets)), np.float32)
        for axis, length in enumerate(self.shape):
            gaps = np.abs(np.arange(length, dtype=np.float32)[:, None] - targets[:, axis])
            total += (np.minimum(gaps, length - gaps) if self.wraps else gaps)[self.cells[:, axis]]
        return total


def within_reach(start: Cell, floor: Container[Cell], period: int | None = None) -> set[Cell]:
    """The cells that a walk over `floor` can stand on or next to, on a grid that wraps every `period` cells."""
    seen, frontier = {start}, [start]
    while frontier:
        row, column = frontier.pop()
        for down, right in DIRECTIONS:
            cell = ((row + down) % period, (column + right) % period) if period else (row + down, column + right)
            if cell not in seen:
                seen.add(cell)
                if cell in floor:
                    frontier.append(cell)
    return seen
