"""What the commands on agents share: their options, a progress bar and the table of results."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ltlkit.cli import options
from ltlkit.cli.printing import print_table
from ltlkit.errors import LTLError, unknown

if TYPE_CHECKING:
    from ltlkit import Formula
    from ltlkit.experiments.trials import Trial
    from ltlkit.rl.evaluation import Evaluation

Saved = Annotated[Path, typer.Argument(help="A file that train wrote.", show_default=False)]
NamesOrFormulas = Annotated[
    list[str] | None, typer.Argument(metavar="[TASKS]...", help="Tasks' names, or formulas.", show_default=False)
]
Suite = Annotated[str | None, typer.Option(metavar="NAME", help="sequence, interleaving, safety or office.")]
World = Annotated[
    str | None, typer.Option(metavar="NAME", help="craft, office, letter, a Gymnasium id, or module:name.")
]
Map = Annotated[str | None, typer.Option(metavar="SEED|FILE", help="The map of Craft or Letter.")]
WorldOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="An argument of the world, such as slip=0.1 or night=true."),
]
Labeller = Annotated[
    str | None, typer.Option(metavar="MODULE:NAME", help="A function (observation, info) -> label, for your world.")
]
Learner = Annotated[
    str | None, typer.Option(metavar="NAME", help="tabular, dqn, or module:name for a learner of your own.")
]
Goal = Annotated[
    str | None, typer.Option(metavar="MODULE:NAME", help="For a Composer: a function (observation, info) -> key.")
]
Trunk = Annotated[str | None, typer.Option(metavar="MODULE:NAME", help="For dqn: what makes its torch trunk.")]
Myopic = Annotated[bool, typer.Option("--myopic", help="For a Composer: go to the nearest useful goal, as a baseline.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The seed.")]
MaxSteps = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Where an episode is cut. Default: the world's limit, or 100.")
]


def key_values(pairs: list[str] | None) -> dict[str, Any]:
    """`KEY=VALUE` arguments. A value is JSON, `True`, `False` or `None`, or else plain text."""
    values = {}
    for pair in pairs or ():
        key, equals, text = map(str.strip, pair.partition("="))
        if not (key and equals):
            raise LTLError(f"Write KEY=VALUE, such as slip=0.1, not {pair!r}.")
        try:
            values[key] = json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
        except ValueError:
            values[key] = text
    return values


def world_options(pairs: list[str] | None, map: str | None) -> dict[str, Any]:
    return key_values(pairs) | ({} if map is None else {"map": int(map) if map.isdecimal() else map})


def chosen_tasks(
    formulas: list[str] | None, file: Path | None, suite: str | None, dialect: str, propositions: Any
) -> dict[str, "Formula"]:
    """The tasks of the suite, the file and the arguments, in that order; perhaps none."""
    from ltlkit.experiments.setups import shipped_suite

    tasks = shipped_suite(suite) if suite else {}
    for name, task in (options.load_tasks(formulas, file, dialect, propositions) if formulas or file else {}).items():
        if tasks.setdefault(name, task) is not task:
            raise LTLError(f"The suite {suite} already has a task called {name!r}.")
    return tasks


def trial_tasks(
    trial: "Trial", arguments: list[str] | None, file: Path | None, suite: str | None, dialect: str
) -> dict[str, "Formula"]:
    """The tasks asked of a saved agent, by name or as formulas; by default all of its own."""
    tasks = chosen_tasks(None, file, suite, dialect, trial.vocabulary)
    for text in arguments or ():
        if text not in trial.tasks and text not in (trial.vocabulary or ()) and text.isidentifier():
            raise LTLError(unknown("task", text, trial.tasks))
        own = {text: trial.tasks[text]} if text in trial.tasks else None
        tasks |= own or options.load_tasks([text], None, dialect, trial.vocabulary)
    if not (tasks or trial.tasks):
        raise LTLError("This agent has no tasks or skills of its own: give a formula.")
    return tasks or trial.tasks


def check_picture(path: Path | None, *suffixes: str) -> None:
    """Refuse, before any work, a picture that could not be written."""
    if path is not None and path.suffix.lower() not in suffixes:
        raise LTLError(f"The name {path} must end in {' or '.join(suffixes)}.")
    if path is not None:
        path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """A function that shows how many of how many are done, on standard error if that is a terminal."""
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), f"{{task.completed:,}}/{{task.total:,}} {unit}", progress.TimeRemainingColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=0, visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)


def spinner(message: str) -> AbstractContextManager[Any]:
    """Shows that work of unknown length goes on, on standard error if that is a terminal."""
    from rich.console import Console

    return Console(stderr=True).status(message)


def evaluation_fields(evaluation: "Evaluation") -> dict[str, Any]:
    results = [result._asdict() for result in evaluation.results]
    return {"score": evaluation.score, "success": evaluation.success, "results": results}


def print_evaluation(evaluation: "Evaluation") -> None:
    rows = [
        (task, "-", "-", "impossible", "-") if impossible else (task, f"{success:.0%}", *map(number, measures))
        for task, success, *measures, impossible in evaluation.results
    ]
    print_table([("task", "success", "steps", "optimal", "score"), *rows])
    print(f"Mean score {evaluation.score:.3f}; success {evaluation.success:.0%}.")


def print_records(records: list[dict[str, Any]]) -> None:
    print_table([list(records[0]), *([number(value) for value in record.values()] for record in records)])


def number(value: Any) -> str:
    if value is None:
        return "-"
    return f"{round(value, 3):.10g}" if isinstance(value, float) else str(value)
