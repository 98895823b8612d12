import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

CORRIDOR = """
[worlds.{name}]
id = "envs.corridor:{world}"
layout = "layout.txt"
labeller = "envs.corridor:label"
propositions = ["key", "door"]
"""


class Project:
    """A user's folder, with worlds, a learner and tasks of their own."""

    def __init__(self, folder):
        self.folder = folder

    def config(self, *troubles, seeds=2):
        """A sweep in the corridor, and in one more world for each trouble."""
        text = f'steps = 600\nevaluate_every = 200\nepisodes = 1\nseeds = {seeds}\nsuites = ["tasks.ltl"]\n'
        text += '[agents.mine]\nagent = "lpopl"\nlearner = "learning:Table"\nreplay = 8\n'
        text += CORRIDOR.format(name="corridor", world="Corridor")
        for number, trouble in enumerate(troubles):
            text += CORRIDOR.format(name=f"troubled{number}", world="Troubled") + f"trouble = '{trouble}'\n"
        return self.write(text)

    def write(self, text):
        (path := self.folder / "sweep.toml").write_text(text, encoding="utf-8")
        return path

    def gate(self):
        """A closed gate, at which the runs in its world wait."""
        (gate := self.folder / "gate").mkdir()
        (gate / "closed").touch()
        return gate


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("project"), tmp_path / "project")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Project(folder)
    for module in ("envs", "envs.corridor", "names", "learning"):
        sys.modules.pop(module, None)


@pytest.fixture
def start():
    """Starts `python -m ...`, and kills it when the test ends."""
    processes = []

    def start(*arguments, cwd=None):
        command = [sys.executable, "-m", *map(str, arguments)]
        processes.append(subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def wait_for():
    """Waits until a condition holds. If a process is to bring that about, its end is a failure."""

    def wait_for(condition, process=None):
        for _ in range(6000):
            if found := condition():
                return found
            assert process is None or process.poll() is None
            time.sleep(0.05)
        pytest.fail("it never happened")

    return wait_for
