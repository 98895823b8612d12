"""The peers are Spot 2.16 and LTLf2DFA with MONA, which run in an interpreter of their own:

```sh
micromamba create -p peers -c conda-forge python=3.11 spot
peers/bin/python -m pip install ltlf2dfa && apt-get install mona
LTLKIT_PEER_PYTHON=peers/bin/python python -m benchmarks logic
```

Each figure is the least processor time of 3 to 30 runs, from a formula's text, with its propositions renamed for each
run so that no cache helps.

- *Table*: `decompose(text, "exclusive").table`, against `ltlf_to_mtdfa(text).as_twa(True)` with each letter's
  successor read into Python.
- *No alphabet*: `decompose(text)`, against `ltlf_to_mtdfa(text).as_twa(True)`, and against LTLf2DFA's `to_dfa()` on
  the formulas that it finishes within seconds.
- *Monitor*: time per step, parsing included, over episodes that each have a freshly sampled Letter task and end at
  its verdict or after 75 labels. Labels are drawn like cells of the Letter grid. The peer progresses Spot's formulas
  and calls `spot.simplify` after each step, as LTL2Action does.
- *Batched step*: `d.step` on 65,536 nodes and letters, against the bare gather `table[nodes, letters]`.
"""

import itertools
import time
from collections.abc import Callable, Iterator
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.harness import Row, best_times, duration, speedup
from benchmarks.logic_client import Peer, peer
from ltlkit import LimitError, Monitor, decompose, parse
from ltlkit.samplers import AvoidanceSampler, PartiallyOrderedSampler, Sampler

TITLE = "The logic engine"
LETTERS = list("abcdefghijkl")
_copies = itertools.count()


def sequence(names: Any, then: str = "") -> str:
    *first, last = [f"p{name}_#" for name in names]
    return "".join(f"F({name} & {then}" for name in first) + f"F({last})" + ")" * len(first)


def goals(count: int) -> str:
    return " & ".join(f"F(p{index}_#)" for index in range(count))


def avoidance(steps: Any) -> str:
    *first, last = steps
    return "".join(f"(!q{i}_# U (p{i}_# & " for i in first) + f"(!q{last}_# U p{last}_#)" + "))" * len(first)


FORMULAS = {  # each # becomes a fresh number
    **{f"sequence of {n}": sequence(range(n)) for n in (3, 10, 20, 50)},
    **{f"{n} unordered goals": goals(n) for n in (6, 9, 12)},
    "2 sequences, shared names": " & ".join(map(sequence, ["abc", "bda"])),
    "4 sequences, shared names": " & ".join(map(sequence, ["abcd", "bdae", "cefb", "fga"])),
    **{f"avoidance chain of {n}": avoidance(range(n)) for n in (3, 6)},
    "2 avoidance chains of 3": f"{avoidance(range(3))} & {avoidance(range(3, 6))}",
    "patrol of 8 with `X F` and `G !`": sequence(range(8), "X ") + " & G(!q_#)",
    "sequence of 30 with `X F`": sequence(range(30), "X "),
    "5 requests and responses": " & ".join(f"G(q{i}_# -> F(p{i}_#))" for i in range(5)),
    "a delay of 8": "F(p_# & " + "X(" * 8 + "q_#" + ")" * 9,
}
FOR_MONA = ["sequence of 3", "sequence of 10", "6 unordered goals", "2 sequences, shared names", "avoidance chain of 3"]


def seconds(job: Callable[..., object], *arguments: Any) -> float:
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def race(template: str, ours: Callable[[str], object], theirs: Callable[[str], float]) -> tuple[float, float]:
    """The least time of each side. They take up to 10 turns, each of 3 fresh copies of the formula."""
    our_times: list[float] = []
    their_times: list[float] = []
    while len(our_times) < 30 and sum(our_times + their_times) < 1:
        texts = [template.replace("#", str(next(_copies))) for _ in range(3)]
        our_times += [seconds(ours, text) for text in texts]
        their_times += map(theirs, texts)
    return min(our_times), min(their_times)


def translation_rows(run: Peer) -> Iterator[Row]:
    def spot(job: str) -> Callable[[str], float]:
        def timed(text: str) -> float:
            letters = [[[], *[[name] for name in parse(text).propositions]]] if job == "table" else []
            return run(job, text.replace("X", "X[!]"), *letters)[0]

        return timed

    def to_table(text: str) -> object:
        return decompose(text, "exclusive").table

    tables = {name: race(template, to_table, spot("table")) for name, template in FORMULAS.items()}
    yield from (speedup(f"Table: {name}", *times, "0.33x") for name, times in tables.items())
    means = [geometric_mean(side) for side in zip(*tables.values(), strict=True)]
    yield speedup("Table: geometric mean", means[0], means[1], "4x")
    bare = race(goals(12), to_table, spot("translate"))
    yield speedup("Table: 12 unordered goals, against bare `ltlf_to_mtdfa`", *bare, "2x")
    for name, template in FORMULAS.items():
        yield speedup(f"No alphabet, against Spot: {name}", *race(template, decompose, spot("automaton")), "0.1x")
    for name in FOR_MONA:
        times = race(FORMULAS[name], decompose, lambda text: run("mona", text)[0])
        yield speedup(f"No alphabet, against LTLf2DFA: {name}", *times, "20x")


def follow(episodes: list[tuple[str, list[frozenset[str]]]]) -> int:
    steps = 0
    for text, labels in episodes:
        monitor = Monitor(text)
        for label in labels:
            steps += 1
            if monitor.step(label) != "pending":
                break
    return steps


def monitor_row(run: Peer, name: str, sampler: Sampler) -> Row:
    rng, cells = np.random.default_rng(0), [frozenset(letter) for letter in LETTERS * 2] + [frozenset[str]()] * 25
    ours, theirs = [], []
    for _ in range(5):
        episodes = [(str(sampler(rng)), [cells[i] for i in rng.integers(len(cells), size=75)]) for _ in range(200)]
        took = seconds(follow, episodes)
        ours.append(took / follow(episodes))
        took, steps = run("follow", [(text, list(map(list, labels))) for text, labels in episodes])
        theirs.append(took / steps)
    return speedup(f"Monitor: {name} tasks", min(ours), min(theirs), "5x")


def batched_row() -> Row:
    d, rng, size = decompose(goals(12).replace("#", ""), "exclusive"), np.random.default_rng(0), 65_536
    nodes, letters = rng.integers(d.success, size=size), rng.integers(len(d.letters), size=size)
    ours, bare = best_times(lambda: d.step(nodes, letters), lambda: d.table[nodes, letters], repeats=200)
    return speedup(f"Batched step: {size / ours / 1e6:.0f} million a second", ours, bare, "0.5x, or 50 million")


def refusal_row(name: str, text: str, alphabet: str | None) -> Row:
    start = time.process_time()
    try:
        decompose(text.replace("#", ""), alphabet)
    except LimitError:
        return Row(f"Refusal: {name}", duration(time.process_time() - start), goal="10 s")
    raise RuntimeError(f"{name} was not refused.")


def rows() -> Iterator[Row]:
    with peer() as run:
        yield from translation_rows(run)
        yield monitor_row(run, "partially ordered", PartiallyOrderedSampler(LETTERS))
        yield monitor_row(run, "avoidance", AvoidanceSampler(LETTERS))
    yield batched_row()
    large = seconds(lambda: decompose(goals(17).replace("#", ""), "exclusive").table)
    yield Row("Table: 17 unordered goals, 131,071 subtasks", duration(large))
    yield refusal_row("40 unordered goals, exclusive", goals(40), "exclusive")
    yield refusal_row("40 unordered goals, no alphabet", goals(40), None)
    yield refusal_row("`F(a & X[40] b)`", "F(a & X[40] b)", None)
