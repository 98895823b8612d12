import random

import pytest

from ltlkit import FALSE, TRUE, Formula, prop
from ltlkit.formula import BINARY, UNARY

NAMES = [
    *["a", "b", "i", "e", "F", "GF", "WX", "U", "Goal", "X1", "true", "True", "False", "Until", "0", "1", "12", "prop"],
    *[
        "room 1",
        'say "hi"',
        "back\\slash",
        "\\n",
        "two\nlines",
        "\0\x1b\u2028\ud800",
        "a#b:c",
        "it's",
        '"a"',
        "[]",
        "⊤",
    ],
    *["x.y", "été", "e\u0301", "木", "पानी", "_", "ſ", "falſe", "<b>&amp;</b>"],
]


def draw(rng, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice([TRUE, FALSE, *map(prop, NAMES)])
    op = rng.choice([*UNARY, *BINARY, "and", "or"])
    return Formula(op, *[draw(rng, depth - 1) for _ in range(1 if op in UNARY else 2)])


@pytest.fixture(scope="session")
def formulas():
    """Random formulas over every operator and over awkward names."""
    rng = random.Random(0)
    return [*map(prop, NAMES), *(draw(rng, rng.randint(1, 5)) for _ in range(600))]
