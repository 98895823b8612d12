"""A real Dask scheduler and its workers on loopback. The workers start in an empty folder."""

import json
import shutil
from pathlib import Path

import pytest

from ltlkit import LTLError
from ltlkit.experiments import read_config, run_sweep

pytest.importorskip("distributed")
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path, start, wait_for, monkeypatch):
    """The address, the scheduler, and two workers by process id."""

    def cluster(retries):
        monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", str(retries))
        (away := tmp_path / "away").mkdir()
        card = away / "scheduler.json"
        scheduler = start("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", card, cwd=away)
        wait_for(lambda: card.exists() and card.read_text().endswith("}"), scheduler)
        address = json.loads(card.read_text())["address"]
        options = *LOOPBACK, "--nthreads", 1, "--no-nanny", "--local-directory", away
        workers = [start("dask", "worker", address, *options, cwd=away) for _ in range(2)]
        return address, scheduler, {worker.pid: worker for worker in workers}

    return cluster


def test_a_worker_killed_midway_changes_nothing(project, cluster, start, wait_for, tmp_path):
    address, _, workers = cluster(retries=3)
    gate = Path(shutil.move(project.gate(), tmp_path))
    config, out = project.config(gate, seeds=3), tmp_path / "out"
    original = shutil.copytree(project.folder, tmp_path / "original")
    process = start("ltlkit", "run", config, "-o", out, "--scheduler", address)
    waiting = wait_for(lambda: next(gate.glob("*.waiting"), None), process)
    for file in ("layout.txt", "tasks.ltl", "names.py"):
        Path(file).unlink()
    workers[int(waiting.stem)].kill()
    (gate / "closed").unlink()
    assert process.wait() == 0
    assert run_sweep(read_config(original / config.name), "local", workers=1).done == 6
    assert (out / "results.csv").read_bytes() == Path("local/results.csv").read_bytes()


def test_a_run_that_dask_gives_up_is_reported_and_so_is_a_lost_scheduler(project, cluster, start, wait_for):
    address, scheduler, _ = cluster(retries=0)
    config = read_config(project.config("crash", seeds=1))
    (failure,) = run_sweep(type(config)("crash", config.runs[1:]), "out", scheduler=address).failures
    assert "troubled0" in failure.run and "KilledWorker" in failure.error

    gate = project.gate()
    process = start("ltlkit", "run", project.config(gate, seeds=1), "-o", "out", "--scheduler", address)
    wait_for(lambda: list(gate.glob("*.waiting")), process)
    scheduler.kill()
    assert process.wait() == 1


def test_workers_and_a_scheduler_exclude_each_other(project):
    with pytest.raises(LTLError, match="not both"):
        run_sweep(read_config(project.config()), "out", workers=2, scheduler="never used")
    assert not Path("out").exists()
