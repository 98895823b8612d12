"""What the report shows of agents that learn suites of tasks."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from ltlkit import decompose, draw
from ltlkit.errors import LTLError
from ltlkit.experiments import page
from ltlkit.experiments.curves import Curve, plot_curves, quartiles
from ltlkit.experiments.store import Finished

SCORE = (
    "A task scores 0.9 to the power of its steps beyond the optimum, and 0 if it fails; where no optimum is known, its "
    "success rate. A run scores the mean over the tasks that can be done. Quartiles are over maps and seeds."
)
MASTERY = 0.99


def describe(runs: list[Finished]) -> tuple[list[dict[str, Any]], list[str]]:
    """The final scores, and the parts of the page."""
    panels: dict[tuple[str, str], dict[str, list[Curve]]] = defaultdict(lambda: defaultdict(list))
    for names, record in runs:
        panels[names["world"], names["suite"]][names["agent"]].append(_curve(record["rows"]))
    scores = [
        {"world": world, "suite": suite, "agent": agent, **_final(curves)}
        for (world, suite), panel in panels.items()
        for agent, curves in panel.items()
    ]
    plots = (
        page.plot(plot_curves(panel, f"{suite} in {world}"), f"{suite} in {world}: median and quartiles")
        for (world, suite), panel in panels.items()
    )
    shown = [run for run in runs if "alphabet" in run.record]
    return scores, [
        *(page.tag("h2", "Learning curves"), page.tag("p", SCORE), page.gallery(plots)),
        *(page.tag("h2", "Final scores"), page.table(scores)),
        *(page.tag("h2", "Policies at work"), page.gallery(map(_film, shown))),
        *(page.tag("h2", "Progression graphs"), *_graphs(shown)),
    ]


def _curve(rows: list[dict[str, Any]]) -> Curve:
    scores: dict[int, list[float]] = defaultdict(list)
    for row in rows:
        scores[row["step"]] += [] if row["score"] is None else [row["score"]]
    return [(step, fmean(values or [0.0])) for step, values in scores.items()]


def _final(curves: list[Curve]) -> dict[str, Any]:
    low, median, high = quartiles([curve[-1][1] for curve in curves])
    medians = ((points[0][0], quartiles([score for _, score in points])[1]) for points in zip(*curves, strict=True))
    mastered = next((step for step, score in medians if score >= MASTERY), None)
    scores = {"median": median, "lower_quartile": low, "upper_quartile": high}
    return {"runs": len(curves), "steps": curves[0][-1][0], **scores, f"first_at_{MASTERY}": mastered}


def _film(run: Finished) -> str:
    names, film = run.names, run.record.get("film")
    where = f"{names['world']}{', map ' * bool(names['map'])}{names['map']}"
    if film is None:
        return page.tag("p", f"There is no film of {names['suite']} in {where}: {run.record['no_film']}")
    caption = f"{names['agent']} on {film['task']} of {names['suite']}, in {where}"
    return page.image(base64.b64decode(film["gif"]), "gif", caption)


def _graphs(runs: list[Finished]) -> Iterator[str]:
    for names, record in {run.names["suite"]: run for run in runs}.values():
        setup = record["settings"]["setup"]
        try:
            d = decompose(setup["tasks"], record["alphabet"], setup["options"].get("until"))
            yield page.image(draw(d).render("svg"), "svg+xml", f"{names['suite']}: {len(d.subtasks)} subtasks")
        except LTLError as error:
            yield page.tag("p", f"The graph of {names['suite']} is not drawn. {error}")
