"""The 2,000 reference formulas, whose answers come from Spot."""

import json

import pytest

import ltlkit


@pytest.fixture(scope="module")
def cases(data):
    rows = [json.loads(line) for line in (data / "logic_cases.jsonl").read_text().splitlines()]
    assert len(rows) == 2000
    return [row | {"formula": ltlkit.parse(row["formula"])} for row in rows]


def first_verdict(verdicts):
    return next(((verdict, step) for step, verdict in enumerate(verdicts) if verdict != "pending"), ("pending", None))


def walk(d, trace):
    (node,) = d.start.values()
    for label in trace:
        node = d.successors(label)[node]
        yield {d.success: "success", d.failure: "failure"}.get(node, "pending")


def test_holds(cases):
    for case in cases:
        for run in case["runs"]:
            assert case["formula"].holds(run["trace"]) == run["holds"], (case["formula"], run)


def test_monitor_verdicts_come_at_the_right_step(cases):
    for case in cases:
        monitor = ltlkit.Monitor(case["formula"], until="satisfied")
        for run in case["runs"]:
            monitor.reset()
            assert first_verdict(map(monitor.step, run["trace"])) == (run["verdict"], run["step"]), case["formula"]


def test_decompositions_are_minimal_and_give_the_same_verdicts(cases):
    for case in cases:
        d = ltlkit.decompose(case["formula"], until="satisfied")
        assert len(d.subtasks) == case["subtasks"], case["formula"]
        for run in case["runs"]:
            assert first_verdict(walk(d, run["trace"])) == (run["verdict"], run["step"]), case["formula"]


def test_exclusive_decompositions_are_minimal(cases):
    for case in cases:
        d = ltlkit.decompose(case["formula"], "exclusive", "satisfied")
        assert len(d.subtasks) == case["subtasks_exclusive"], case["formula"]
