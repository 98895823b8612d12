"""Grids as text and as images."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from ltlkit.envs.grid import FLOOR, START, WALL, Cell, Grid, Tile

FLOOR_COLOUR, LINE_COLOUR, WALL_COLOUR, AGENT_COLOUR = "#f7f5ef", "#e4e0d5", "#3b4252", "#e5383b"
NIGHT_TINT = (0.52, 0.57, 0.76)
CANVAS = 192  # sprites are drawn this large and then shrunk, which smooths their edges


def text(grid: Grid, agent: Cell | None) -> str:
    """The map in the symbols of a map file, with `A` for the agent."""
    symbols = np.where(grid.walls, WALL, FLOOR)
    for cell, tile in grid.tiles.items():
        symbols[cell] = tile.symbol
    if agent is not None:
        symbols[agent] = START
    if grid.thin_walls:
        symbols = _with_thin_walls(symbols, grid)
    return "".join("".join(row) + "\n" for row in symbols.tolist())


def _with_thin_walls(symbols: np.ndarray, grid: Grid) -> np.ndarray:
    """The symbols spread out, with lines between them."""
    spread = np.full((2 * grid.shape[0] + 1, 2 * grid.shape[1] + 1), FLOOR)
    spread[1::2, 1::2] = symbols
    spread[:, [0, -1]], spread[[0, -1]] = "|", "-"
    for (top, left), (bottom, right) in sorted(grid.thin_walls):
        row, column = top + bottom + 1, left + right + 1
        if top == bottom:
            spread[row - 1 : row + 2, column] = "|"
        else:
            spread[row, column - 1 : column + 2] = "-"
    across, down = (spread == "-").sum(axis=1) > grid.shape[1], (spread == "|").sum(axis=0) > grid.shape[0] / 2
    spread[np.ix_(across, down)] = "+"
    return spread


def cell_size(grid: Grid) -> int:
    """The side of a cell in pixels."""
    return max(4, min(56, 600 // max(grid.shape)))


def picture(grid: Grid) -> np.ndarray:
    """The map with no agent."""
    size = cell_size(grid)
    numbers = {tile: number for number, tile in enumerate(dict.fromkeys(grid.tiles.values()), start=2)}
    sprites = [_square(FLOOR_COLOUR, size), Image.new("RGB", (size, size), WALL_COLOUR)]
    sprites += [_tile_sprite(tile, size) for tile in numbers]
    kinds = grid.walls.astype(int)
    for cell, tile in grid.tiles.items():
        kinds[cell] = numbers[tile]
    pixels = np.stack([np.asarray(sprite) for sprite in sprites])[kinds]
    image = pixels.swapaxes(1, 2).reshape(grid.shape[0] * size, grid.shape[1] * size, 3)
    if grid.thin_walls:
        _draw_thin_walls(image, grid, size)
    return image


def at_night(image: np.ndarray, grid: Grid, lit: str) -> np.ndarray:
    """The picture in the dark, but for the tiles on which the proposition `lit` holds."""
    size = cell_size(grid)
    dark = np.ones(grid.shape, bool)
    for cell, tile in grid.tiles.items():
        dark[cell] = tile.proposition != lit
    shaded = (image * np.array(NIGHT_TINT, np.float32)).astype(np.uint8)
    return np.where(dark.repeat(size, axis=0).repeat(size, axis=1)[..., None], shaded, image)


def with_agent(image: np.ndarray, grid: Grid, cell: Cell) -> np.ndarray:
    """A copy of the picture with the agent on a cell."""
    size, frame = cell_size(grid), image.copy()
    patch = frame[cell[0] * size :, cell[1] * size :][:size, :size]
    patch[:] = np.asarray(Image.alpha_composite(Image.fromarray(patch).convert("RGBA"), _agent_sprite(size)))[..., :3]
    return frame


def _draw_thin_walls(image: np.ndarray, grid: Grid, size: int) -> None:
    half, colour = max(1, size // 16), ImageColor.getrgb(WALL_COLOUR)
    for (top, left), (bottom, right) in grid.thin_walls:
        rows = slice(max(0, bottom * size - half), (top + 1) * size + half)
        columns = slice(max(0, right * size - half), (left + 1) * size + half)
        image[rows, columns] = colour
    image[: 2 * half] = image[-2 * half :] = image[:, : 2 * half] = image[:, -2 * half :] = colour


def _square(colour: str, size: int) -> Image.Image:
    square = Image.new("RGB", (size, size), LINE_COLOUR)
    square.paste(colour, (0, 0, size - 1, size - 1))
    return square


@lru_cache(maxsize=256)
def _tile_sprite(tile: Tile, size: int) -> Image.Image:
    if not tile.caption:
        return _square(tile.colour, size)
    badge = Image.new("RGBA", (CANVAS, CANVAS))
    draw = ImageDraw.Draw(badge)
    draw.rounded_rectangle((8, 8, CANVAS - 12, CANVAS - 12), radius=38, fill=tile.colour)
    width = ImageFont.load_default(100).getlength(tile.caption)
    font = ImageFont.load_default(min(124, 100 * 140 / width))
    ink = WALL_COLOUR if ImageColor.getcolor(tile.colour, "L") > 170 else "white"  # type: ignore[operator]
    left, top, right, bottom = draw.textbbox((0, 0), tile.caption, font)
    corner = (CANVAS - 4 - left - right) / 2, (CANVAS - 4 - top - bottom) / 2
    draw.text(corner, tile.caption, ink, font, stroke_width=2 if len(tile.caption) < 3 else 1)
    return Image.alpha_composite(_square(FLOOR_COLOUR, size).convert("RGBA"), _shrunk(badge, size)).convert("RGB")


@lru_cache(maxsize=16)
def _agent_sprite(size: int) -> Image.Image:
    sprite = Image.new("RGBA", (CANVAS, CANVAS))
    draw = ImageDraw.Draw(sprite)
    draw.ellipse((14, 14, 174, 174), AGENT_COLOUR, outline="white", width=10)
    for left in (54, 102):
        draw.ellipse((left, 58, left + 32, 102), "white")
        draw.ellipse((left + 8, 74, left + 26, 96), WALL_COLOUR)
    return _shrunk(sprite, size)


def _shrunk(sprite: Image.Image, size: int) -> Image.Image:
    return sprite.resize((size, size), Image.Resampling.LANCZOS)
