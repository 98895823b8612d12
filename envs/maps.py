"""Maps as text: reading them from files and strings, and scattering objects by seed."""

import os
import random
import textwrap
from collections.abc import Callable, Collection
from numbers import Number

from ltlkit.envs.checks import whole_number
from ltlkit.envs.grid import FLOOR, START, WALL

MapSource = int | str | os.PathLike

MAX_SIDE = 500
MAX_CHARACTERS = 4 * MAX_SIDE**2
DOT = "."  # floor that an editor cannot strip


def load_map(source: MapSource, letters: Collection[str], generate: Callable[[int], str]) -> list[str]:
    """The rows, all of one length, of a map given as a seed, a path, or text (a string with a line break)."""
    if isinstance(source, Number):
        return generate(source).splitlines()  # type: ignore[arg-type]
    if isinstance(source, str) and ("\n" in source or "\r" in source):
        return parse_map(source, letters)
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"map must be a seed, a path or the text of a map, not {source!r}.")
    try:
        with open(source, encoding="utf-8-sig") as file:
            return parse_map(file.read(MAX_CHARACTERS + 1), letters)
    except OSError as error:
        hint = "A seed is an int, and the text of a map has a line break."
        raise ValueError(f"Cannot read the map file {os.fspath(source)!r}: {error.strerror}. {hint}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{os.fspath(source)}: The map is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise ValueError(f"{os.fspath(source)}: {error}") from None


def parse_map(text: str, letters: Collection[str]) -> list[str]:
    """The rows of a map, all of one length.

    If every row starts and ends with a wall, white space around the map is dropped and the rows must be equally
    long. In any other map spaces are floor, and short rows are filled with floor, since editors strip it.
    """
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"The map is too large: the limit is {MAX_SIDE} rows by {MAX_SIDE} columns.")
    lines = text.removeprefix("\ufeff").splitlines()
    drawn = [line.strip() for line in lines if line.strip()]
    walled = all(line[0] == line[-1] == WALL for line in drawn) and set("".join(drawn[:1] + drawn[-1:])) == {WALL}
    if walled:
        lines = [line.rstrip() for line in textwrap.dedent("\n".join(lines)).splitlines()]
    numbers = [number for number, line in enumerate(lines, start=1) if line]
    if not drawn:
        raise ValueError("The map is empty.")
    rows = dict(enumerate(lines[numbers[0] - 1 : numbers[-1]], start=numbers[0]))
    width = max(map(len, rows.values()))
    if max(len(rows), width) > MAX_SIDE:
        raise ValueError(f"The map has {len(rows)} rows and {width} columns; the limit is {MAX_SIDE} of each.")
    _check_symbols(rows, letters)
    if walled:
        _check_widths(rows)
    _check_start(rows)
    return [row.replace(DOT, FLOOR).ljust(width) for row in rows.values()]


def _check_symbols(rows: dict[int, str], letters: Collection[str]) -> None:
    for number, row in rows.items():
        if unknown := set(row).difference(letters, WALL, START, FLOOR, DOT):
            column = min(map(row.index, unknown))
            raise ValueError(
                f"Line {number}, column {column + 1} of the map has the unknown symbol {row[column]!r}. "
                f"Use {WALL} for a wall, {START} for the start, a space or a dot for floor, "
                f"or one of {' '.join(letters)}."
            )


def _check_widths(rows: dict[int, str]) -> None:
    first, top = next(iter(rows.items()))
    for number, row in rows.items():
        if not row:
            raise ValueError(f"Line {number} of the map is blank. Delete it, or draw a row of floor with dots.")
        if len(row) != len(top):
            raise ValueError(
                f"Line {number} of the map has {len(row)} columns, but line {first} has {len(top)}. "
                "The rows of a walled map must be equally long."
            )


def _check_start(rows: dict[int, str]) -> None:
    starts = [number for number, row in rows.items() for _ in range(row.count(START))]
    if not starts:
        raise ValueError(f"The map has no start. Mark one cell with {START}.")
    if len(starts) > 1:
        raise ValueError(
            f"The map has {len(starts)} starts, the first on line {starts[0]} and the next on {starts[1]}. Keep one."
        )


def seeded(seed: int) -> random.Random:
    """The source of randomness for the map with this seed."""
    return random.Random(whole_number("A map's seed", seed, range(2**64)))


def scatter(template: str, objects: str, rng: random.Random) -> str:
    """The map with each of the objects on a random cell of floor."""
    symbols = list(template)
    floor = [place for place, symbol in enumerate(symbols) if symbol == FLOOR]
    for place, symbol in zip(rng.sample(floor, len(objects)), objects, strict=True):
        symbols[place] = symbol
    return "".join(symbols)
