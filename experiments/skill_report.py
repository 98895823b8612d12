"""What the report shows of SOPGOL's experiments."""

from collections import defaultdict
from typing import Any

from ltlkit.experiments import page
from ltlkit.experiments.skill_runs import Rows, protocol_named
from ltlkit.experiments.store import Finished


def describe(runs: list[Finished]) -> tuple[Rows, list[str]]:
    """The summary, and the parts of the page. Runs that differ in what the rows do not tell are shown apart."""
    protocol = protocol_named(runs[0].record["settings"]["experiment"])
    groups: dict[tuple[tuple[str, Any], ...], Rows] = defaultdict(list)
    for names, record in runs:
        groups[tuple((key, name) for key, name in names.items() if key not in record["rows"][0])] += record["rows"]
    scores = [dict(group) | line for group, rows in groups.items() for line in protocol.summarise(rows)]
    plots = [
        page.plot(protocol.plot(rows), ", ".join([protocol.name, *(f"{key} {name}" for key, name in group)]))
        for group, rows in groups.items()
    ]
    return scores, [page.tag("h2", "Learning curves"), *plots, page.tag("h2", "Final scores"), page.table(scores)]
