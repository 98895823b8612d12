"""The commands that follow formulas along a trace: `progress` and `check`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from ltlkit.cli import options
from ltlkit.cli.printing import print_json, print_table
from ltlkit.errors import LTLError
from ltlkit.limits import Limits
from ltlkit.output.rules import RULE_TEXTS
from ltlkit.syntax.files import located
from ltlkit.syntax.names import visible
from ltlkit.syntax.traces import Trace, parse_trace, read_traces, trace_text

if TYPE_CHECKING:
    from ltlkit.monitor import Monitor

Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FORMULA] [LABELS]...",
        help="A formula, unless --tasks is given, and then the trace: '{a}, {}, {a,b}', or one label each: a '' a,b.",
        show_default=False,
    ),
]
TraceFile = Annotated[
    Path | None, typer.Option("--trace", metavar="FILE", help="JSON Lines: one label a line, or one trace a line.")
]


class _Run(NamedTuple):
    """One task on one trace. `number` counts the traces from 1, and is None if there is only one."""

    name: str
    monitor: "Monitor"
    trace: Trace
    number: int | None

    def title(self) -> str:
        return visible(self.name) + (f" on trace {self.number}" if self.number else "")

    def record(self) -> dict[str, Any]:
        return {"task": self.name, "trace": self.number or 1, "until": self.monitor.until}


def progress(
    arguments: Arguments = None,
    tasks_file: options.TasksFile = None,
    trace_file: TraceFile = None,
    alphabet: options.Alphabet = None,
    until: options.Until = None,
    dialect: options.Dialect = "standard",
    propositions: options.Propositions = None,
    limit: options.LimitSettings = None,
    json: options.Json = False,
) -> None:
    """Show what remains of a formula after each label of a trace."""
    limits = options.read_limits(limit)
    records = []
    for run in _runs(arguments or [], tasks_file, trace_file, alphabet, until, dialect, propositions, limits):
        formula, steps = run.monitor.task, []
        for label in run.trace:
            verdict, formula = run.monitor.step(label), formula.progress(label)
            steps.append({"label": sorted(label), "verdict": verdict, "formula": formula.to_text(limits=limits)})
        records.append(run.record() | {"steps": steps})
        if not json:
            print(f"{run.title()}  # {RULE_TEXTS[run.monitor.until]}")
            rows = [(i, trace_text([step["label"]]), step["verdict"], step["formula"]) for i, step in enumerate(steps)]
            print_table([("step", "label", "verdict", "remains"), *rows], indent="  ")
    if json:
        print_json(results=records)


def check(
    arguments: Arguments = None,
    tasks_file: options.TasksFile = None,
    trace_file: TraceFile = None,
    alphabet: options.Alphabet = None,
    until: options.Until = None,
    dialect: options.Dialect = "standard",
    propositions: options.Propositions = None,
    limit: options.LimitSettings = None,
    json: options.Json = False,
) -> None:
    """Judge a formula on a trace, and show the step that decided it. Steps count from 0."""
    limits = options.read_limits(limit)
    records = []
    for run in _runs(arguments or [], tasks_file, trace_file, alphabet, until, dialect, propositions, limits):
        verdicts = [run.monitor.step(label) for label in run.trace]
        step = next((index for index, verdict in enumerate(verdicts) if verdict != "pending"), None)
        final, holds = run.monitor.finish(), run.monitor.task.holds(run.trace)
        records.append(run.record() | {"verdict": verdicts[-1], "step": step, "final": final, "holds": holds})
        if not json:
            print(f"{run.title()}: {final} {_when(run.trace, step)}")
            relation = "satisfies" if holds else "violates"
            print(f"  # {RULE_TEXTS[run.monitor.until]}; the whole trace {relation} the formula")
    if json:
        print_json(results=records)


def _when(trace: Trace, step: int | None) -> str:
    if step is None:
        return f"when the trace ended, still pending after step {len(trace) - 1}"
    return f"at step {step}, on {trace_text([trace[step]])}"


def _runs(
    arguments: list[str],
    tasks_file: Path | None,
    trace_file: Path | None,
    alphabet: str | None,
    until: str | None,
    dialect: str,
    propositions: str | None,
    limits: Limits,
) -> Iterator[_Run]:
    """Every task on every trace, each time with a monitor at its start."""
    from ltlkit.monitor import Monitor

    names = options.read_propositions(propositions)
    formulas, labels = ([], arguments) if tasks_file else (arguments[:1], arguments[1:])
    tasks = options.load_tasks(formulas, tasks_file, dialect, names, limits)
    traces = _traces(labels, trace_file, names)
    for name, formula in tasks.items():
        monitor = Monitor(formula, options.read_alphabet(alphabet, names), until, names, limits)
        for number, trace in enumerate(traces, 1):
            monitor.reset()
            yield _Run(name, monitor, trace, number if len(traces) > 1 else None)


def _traces(labels: list[str], trace_file: Path | None, names: list[str] | None) -> list[Trace]:
    if bool(labels) == bool(trace_file):
        raise LTLError("Give one trace: either labels after the formula, such as '{a}, {}, {a,b}', or --trace FILE.")
    if trace_file:
        return read_traces(trace_file, names)
    options.refuse_files(labels, "--trace")
    with located("In the trace"):
        return [[label for text in labels for label in parse_trace(text, names)]]
