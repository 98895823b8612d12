import subprocess
import sys
from pathlib import Path

from PIL import Image

WITHOUT_EXTRAS = """
import runpy, sys
runpy.run_path(sys.argv.pop(1), run_name="__main__")
assert sys.modules.keys().isdisjoint(["torch", "stable_baselines3", "minigrid", "dask", "pygame"])
"""


def test_the_demo_ends_with_every_task_at_its_optimum(tmp_path):
    demo = Path(__file__).parents[2] / "examples" / "demo.py"
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_EXTRAS, demo, tmp_path], text=True)
    header, *rows = (line.split() for line in output.split("\n\n")[1].splitlines())
    assert header == ["task", "steps", "optimal"]
    assert len(rows) == 10 and all(steps == optimal for _, steps, optimal in rows)
    assert "got_gem" in (tmp_path / "graph.svg").read_text()
    assert Image.open(tmp_path / "curve.png").width > 500
    assert Image.open(tmp_path / "policy.gif").n_frames == int(rows[-1][1]) + 1
