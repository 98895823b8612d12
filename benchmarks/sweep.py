"""`ltlkit run` with two workers against one, on the sweep of `examples/quick.toml` with more seeds.

Each is timed once, as a whole command, into an empty folder; the speed-up is the one time over the other. A sweep of
one seed runs first, so that neither pays for numba's compilation. The two `results.csv` files must be the same.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, best_times, speedup

TITLE = "Sweeps"
QUICK = Path(__file__).parents[1] / "examples" / "quick.toml"
SEEDS = 14


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        _sweep(folder / "warm", seeds=1, workers=2)
        one, two = best_times(*(partial(_sweep, folder / str(n), SEEDS, n) for n in (1, 2)), repeats=1)
        if (folder / "1/results.csv").read_bytes() != (folder / "2/results.csv").read_bytes():
            raise RuntimeError("The results depend on the number of workers.")
        runs = len(list(folder.glob("1/runs/*.json")))
    yield speedup(f"{runs} runs: two workers against one", two, one, goal="1.7x")


def _sweep(folder: Path, seeds: int, workers: int) -> None:
    config = folder.with_suffix(".toml")
    config.write_text(re.sub(r"(?m)^seeds = .*", f"seeds = {seeds}", QUICK.read_text()))
    command = [sys.executable, "-m", "ltlkit", "run", str(config), "-o", str(folder), "--workers", str(workers)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
