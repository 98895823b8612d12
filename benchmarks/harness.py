"""What every benchmark shares: the row that it reports, and side-by-side timing."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """One line of the benchmark page. All cells are text, ready to print."""

    what: str
    ours: str
    peer: str = ""
    ratio: str = ""
    goal: str = ""


def best_times(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each job's least time in seconds. The jobs take turns, so that a busy moment slows them alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def duration(seconds: float) -> str:
    """A time to three figures, in a fitting unit."""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def speedup(what: str, ours: float, peer: float, goal: str = "") -> Row:
    """A row for two times in seconds; a ratio above 1 means that ltlkit is faster."""
    ratio = peer / ours
    return Row(what, duration(ours), duration(peer), f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x", goal)
