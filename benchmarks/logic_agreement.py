"""Checks ltlkit against Spot on random formulas: `python -m benchmarks.logic_agreement [COUNT [SEED]]`.

For each formula, Spot's automaton is the reference. Under both rules, with no alphabet and with the exclusive one, the
graph must give the verdicts that follow from that automaton on every trace, and have the fewest nodes that can.
`Monitor` and `holds` are compared on random traces, and `simplify` and `progress` through the graphs of their results.
It needs the peers of `benchmarks.logic`.
"""

import itertools
import random
import sys
from collections.abc import Iterator

from benchmarks.logic_client import Peer, peer
from ltlkit import FALSE, TRUE, Decomposition, Formula, Monitor, decompose, prop
from ltlkit.formula import BINARY, UNARY

NAMES = "abcd"
LABELS = [frozenset(names) for size in range(len(NAMES) + 1) for names in itertools.combinations(NAMES, size)]
SPOT = {"not": "!", "next": "X[!]", "weak_next": "X", "eventually": "F", "always": "G", "and": "&", "or": "|"}
SPOT |= {"xor": "xor", "implies": "->", "iff": "<->", "until": "U", "release": "R", "weak_until": "W"}
SPOT |= {"strong_release": "M"}


def random_formula(rng: random.Random, size: int, names: str) -> Formula:
    if size == 1:
        return rng.choice([TRUE, FALSE]) if rng.random() < 0.04 else prop(rng.choice(names))
    if size == 2 or rng.random() < 0.4:
        return Formula(rng.choice(UNARY), random_formula(rng, size - 1, names))
    left, op = rng.randint(1, size - 2), rng.choice([*BINARY, "and", "and", "and", "or", "or", "until"])
    return Formula(op, random_formula(rng, left, names), random_formula(rng, size - 1 - left, names))


def for_spot(f: Formula) -> str:
    args = [f"({for_spot(arg)})" for arg in f.args]
    return SPOT[f.op] + args[0] if len(args) == 1 else f" {SPOT[f.op]} ".join(args) if args else f.name or f.op


class Reference:
    """Spot's automaton over some letters, and the verdicts that follow from it. State -1 is its sink."""

    def __init__(self, answer: list, letters: list[frozenset[str]]) -> None:
        self.start, rows, accepting = answer
        self.next = [{letter: row[LABELS.index(letter)] for letter in letters} for row in rows]
        self.next.append(dict.fromkeys(letters, -1))
        self.accepting = [*accepting, False]
        self.hopeful, self.at_risk = self._can_reach(True), self._can_reach(False)

    def _can_reach(self, accepting: bool) -> list[bool]:
        found, before = [value == accepting for value in self.accepting], None
        while found != before:
            before = found
            found = [here or any(before[s] for s in row.values()) for here, row in zip(before, self.next, strict=True)]
        return found

    def verdict(self, state: int, until: str) -> str:
        if self.accepting[state] and (until == "satisfied" or not self.at_risk[state]):
            return "success"
        return "pending" if self.hopeful[state] else "failure"

    def matches(self, d: Decomposition, start: int, until: str) -> bool:
        """Whether the graph gives the same verdict, and the same result on stopping, after every trace."""
        pairs, verdicts = [(start, *d.start.values())], {d.success: "success", d.failure: "failure"}
        for state, node in pairs:
            for letter, following in self.next[state].items():
                target, verdict = d.successors(letter)[node], self.verdict(following, until)
                if (verdicts.get(target, "pending"), d.accepting(letter)[node]) != (verdict, self.accepting[following]):
                    return False
                if verdict == "pending" and (following, target) not in pairs:
                    pairs.append((following, target))
        return True


def is_minimal(d: Decomposition) -> bool:
    table, accepts, classes, count = d.table.tolist(), d.accepts.tolist(), [0] * d.success + [1, 2], 0
    while count < (count := len(set(classes))):
        numbers: dict[tuple, int] = {}
        rows = [(classes[node], *accepts[node], *[classes[n] for n in row]) for node, row in enumerate(table)]
        classes = [numbers.setdefault(row, len(numbers)) for row in rows]
    return count == len(table)


def disagreements(f: Formula, run: Peer, rng: random.Random) -> Iterator[str]:
    _, answer = run("table", for_spot(f), [sorted(label) for label in LABELS])
    for alphabet, letters in (("exclusive", LABELS[: len(NAMES) + 1]), (None, LABELS)):
        spot = Reference(answer, letters)
        for until in ("satisfied", "end"):
            d = decompose(f, alphabet, until)
            if not (spot.matches(d, spot.start, until) and is_minimal(d)):
                yield f"decompose, {alphabet}, {until}"
            monitor, state, trace = Monitor(f, alphabet, until), spot.start, []
            while monitor.verdict == "pending" and len(trace) < 8:
                trace.append(rng.choice(letters))
                state = spot.next[state][trace[-1]]
                if (monitor.step(trace[-1]), f.holds(trace)) != (spot.verdict(state, until), spot.accepting[state]):
                    yield f"Monitor or holds, {alphabet}, {until}, on {trace}"
    label = rng.choice(LABELS)
    if not spot.matches(decompose(f.simplify(), until="end"), spot.start, "end"):
        yield "simplify"
    if not spot.matches(decompose(f.progress(label), until="end"), spot.next[spot.start][label], "end"):
        yield f"progress on {label}"


def main(count: int = 20_000, seed: int = 0) -> None:
    rng, wrong = random.Random(seed), 0
    with peer() as run:
        for _ in range(count):
            f = random_formula(rng, rng.randint(3, 22), NAMES[: rng.randint(2, len(NAMES))])
            if found := list(disagreements(f, run, rng)):
                wrong += 1
                print(f"{f}: {'; '.join(found)}", flush=True)
    print(f"{count - wrong:,} of {count:,} formulas agree with Spot.")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
