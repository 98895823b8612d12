"""Peak memory while monitors follow a million sampled Letter tasks: `python -m benchmarks.logic_memory [COUNT]`."""

import resource
import sys

import numpy as np

from ltlkit import Monitor
from ltlkit.samplers import AvoidanceSampler, PartiallyOrderedSampler

LETTERS = list("abcdefghijkl")


def main(count: int = 1_000_000) -> None:
    rng, samplers = np.random.default_rng(0), [PartiallyOrderedSampler(LETTERS), AvoidanceSampler(LETTERS)]
    for done in range(1, count + 1):
        monitor = Monitor(samplers[done % 2](rng))
        for step in range(3):
            monitor.step(LETTERS[(done + 5 * step) % len(LETTERS)])
        if done * 10 % count < 10:
            print(f"{done:>9,} tasks: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.1f} MB", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
