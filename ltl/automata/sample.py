"""A fixed pool of varied traces, on all of which a term is evaluated at once.

One trace of the pool that satisfies a formula proves it satisfiable, and one that tells two formulas apart proves them
different. That settles most questions in microseconds. When the pool has no such trace, nothing is concluded.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from random import Random

from ltlkit.labels import Label
from ltlkit.semantics import Truth

_LENGTHS = (256, *[48] * 12, *[12] * 96)
_OFFSETS = (0, *accumulate(length + 1 for length in _LENGTHS[:-1]))
_TRACES = [(1 << length) - 1 << offset for length, offset in zip(_LENGTHS, _OFFSETS, strict=True)]
_EVERYWHERE = sum(_TRACES)
_LAST = sum(1 << offset for offset in _OFFSETS)


def sample(names: Sequence[str], letters: Sequence[Label] | None = None) -> Truth:
    """Truth on a pool of traces over `letters`, or over all labels of `names` if there are none."""
    if letters is None:
        positions = {name: _free_positions(index) for index, name in enumerate(names)}
    else:
        positions = dict.fromkeys(names, 0)
        for letter, where in zip(letters, _letter_positions(len(letters)), strict=True):
            for name in letter:
                positions[name] |= where
    return Truth(positions.__getitem__, _EVERYWHERE, _LAST)


@lru_cache(maxsize=4096)
def _free_positions(index: int) -> int:
    """Where one proposition holds: in each trace never, seldom, half the time, mostly or always."""
    random = Random(index)
    half, other, third = (random.getrandbits(_EVERYWHERE.bit_length()) for _ in range(3))
    densities = (0, half & other & third, half & other, half, half, half | other, -1)
    return _TRACES[0] & half | _TRACES[1] | sum(trace & random.choice(densities) for trace in _TRACES[3:])


@lru_cache(maxsize=64)
def _letter_positions(count: int) -> list[int]:
    """Where each of `count` letters occurs. The first trace draws on all of them, and the others on a few."""
    random, positions = Random(count), [0] * count
    for length, offset in zip(_LENGTHS, _OFFSETS, strict=True):
        few = random.sample(range(count), min(random.choice((1, 2, 3, 4, 6, 8, 12)), count))
        for step, letter in enumerate(random.choices(few if offset else range(count), k=length)):
            positions[letter] |= 1 << offset + step
    return positions
