"""Random formulas, and the textbook meaning of LTLf written naively, to check the engine against."""

import itertools
import random

import pytest

from ltlkit.formula import BINARY, FALSE, TRUE, UNARY, Formula, prop


def random_formula(rng, size, names):
    if size <= 1:
        return rng.choice([TRUE, FALSE]) if rng.random() < 0.08 else prop(rng.choice(names))
    if size == 2 or rng.random() < 0.4:
        return Formula(rng.choice(UNARY), random_formula(rng, size - 1, names))
    left = rng.randint(1, size - 2)
    op = rng.choice([*BINARY, "and", "and", "or", "or"])
    return Formula(op, random_formula(rng, left, names), random_formula(rng, size - 1 - left, names))


def satisfies(f, trace):
    if not f.args:
        return f.op == "true" or f.name in trace[0]
    suffixes = [trace[start:] for start in range(len(trace))]
    first, last = f.args[0], f.args[-1]

    def until(waiting, goal):
        return any(goal(suffix) and all(map(waiting, suffixes[:i])) for i, suffix in enumerate(suffixes))

    def left(suffix):
        return satisfies(first, suffix)

    def right(suffix):
        return satisfies(last, suffix)

    return {
        "not": lambda: not left(trace),
        "and": lambda: all(satisfies(arg, trace) for arg in f.args),
        "or": lambda: any(satisfies(arg, trace) for arg in f.args),
        "xor": lambda: left(trace) != right(trace),
        "iff": lambda: left(trace) == right(trace),
        "implies": lambda: not left(trace) or right(trace),
        "next": lambda: len(trace) > 1 and left(trace[1:]),
        "weak_next": lambda: len(trace) == 1 or left(trace[1:]),
        "eventually": lambda: any(map(left, suffixes)),
        "always": lambda: all(map(left, suffixes)),
        "until": lambda: until(left, right),
        "weak_until": lambda: until(left, right) or all(map(left, suffixes)),
        "release": lambda: not until(lambda suffix: not left(suffix), lambda suffix: not right(suffix)),
        "strong_release": lambda: until(right, lambda suffix: left(suffix) and right(suffix)),
    }[f.op]()


@pytest.fixture(scope="session")
def textbook():
    """`textbook(formula, trace)`: whether the trace satisfies the formula, by the definition."""
    return satisfies


@pytest.fixture
def formulas(request):
    """`formulas(count, size, names)`: random formulas of up to `size` nodes, the same at each run of a test."""
    rng = random.Random(request.node.name)
    return lambda count, size, names="ab": [random_formula(rng, rng.randint(1, size), names) for _ in range(count)]


@pytest.fixture(scope="session")
def labels_of():
    """`labels_of(names)`: every set of the names."""
    return lambda names: [frozenset(c) for n in range(len(names) + 1) for c in itertools.combinations(names, n)]


@pytest.fixture(scope="session")
def traces_over():
    """`traces_over(letters, longest)`: every trace of up to that length, shortest first."""
    return lambda letters, longest: [
        list(trace) for length in range(1, longest + 1) for trace in itertools.product(letters, repeat=length)
    ]


@pytest.fixture(scope="session")
def sequence():
    """`sequence(n)`: the text of `F(p0 & F(p1 & ...))`."""
    return lambda n, then="": "".join(f"F(p{i} & {then}" for i in range(n - 1)) + f"F p{n - 1}" + ")" * (n - 1)


@pytest.fixture(scope="session")
def goals():
    """`goals(n)`: the text of `F p0 & F p1 & ...`."""
    return lambda n: " & ".join(f"F p{i}" for i in range(n))
