"""The Letter world, after Vaezipoor, Li, Toro Icarte and McIlraith, "LTL2Action" (ICML 2021)."""

from ltlkit.envs.grid import FLOOR, START, Grid, Tile, within_reach
from ltlkit.envs.grid_env import GridEnv
from ltlkit.envs.maps import MapSource, load_map, scatter, seeded

SIZE = 7
COLOURS = {
    "a": "#2f6fd0",
    "b": "#e07b28",
    "c": "#3f9e4d",
    "d": "#8250c4",
    "e": "#96603a",
    "f": "#d6569f",
    "g": "#76828f",
    "h": "#f5c518",
    "i": "#12a9b8",
    "j": "#1f3a78",
    "k": "#b4d96a",
    "l": "#a9cdf5",
}
LEGEND = {letter: Tile(letter, letter, colour, letter) for letter, colour in COLOURS.items()}


class Letter(GridEnv):
    """Visit the letters a to l on a grid that wraps round. The world never pays or ends.

    Args:
        map: A seed for `letter_map`, the path of a map file, or a map's text.
        slip: The probability that a move goes one of the other three ways.
        observation: "index" for the state's number, or "features" for the distance to every lettered cell.
        render_mode: "ansi" or "rgb_array".
    """

    def __init__(
        self, map: MapSource = 0, slip: float = 0.0, observation: str = "index", render_mode: str | None = None
    ) -> None:
        grid = Grid.from_rows(load_map(map, LEGEND, letter_map), LEGEND, wraps=True)
        super().__init__(grid, grid.tables(slip), LEGEND, observation, render_mode)


def letter_map(seed: int) -> str:
    """The text of a random 7 by 7 map with each letter twice, round a central start.

    Every cell can be reached from the start without crossing a letter, so a task to avoid one letter on the way to
    another is never impossible by accident.
    """
    rng, blank = seeded(seed), (FLOOR * SIZE + "\n") * (SIZE // 2)
    template = blank + START.center(SIZE, FLOOR) + "\n" + blank
    while True:
        text = scatter(template, "".join(LEGEND) * 2, rng)
        floor = {divmod(place, SIZE + 1) for place, symbol in enumerate(text) if symbol == FLOOR}
        if len(within_reach((SIZE // 2, SIZE // 2), floor, period=SIZE)) == SIZE * SIZE:
            return text
