"""The commands on formulas alone: `parse` and `compare`."""

from typing import Annotated

import typer

from ltlkit.cli import options
from ltlkit.cli.printing import print_json
from ltlkit.errors import LTLError
from ltlkit.output.rules import RULE_TEXTS
from ltlkit.syntax.names import bare_or_quoted, written
from ltlkit.syntax.tasks import is_named, read_formula
from ltlkit.syntax.traces import trace_text


def parse(
    formulas: options.Formulas = None,
    tasks_file: options.TasksFile = None,
    style: Annotated[str, typer.Option(metavar="NAME", help="ascii, unicode or latex.")] = "ascii",
    simplify: Annotated[bool, typer.Option("--simplify", help="Print a shorter, equivalent formula.")] = False,
    dialect: options.Dialect = "standard",
    propositions: options.Propositions = None,
    limit: options.LimitSettings = None,
    json: options.Json = False,
) -> None:
    """Show how formulas are read, and which rule judges each. The output is a task file."""
    from ltlkit.tasks import default_rule

    limits = options.read_limits(limit)
    tasks = options.load_tasks(formulas, tasks_file, dialect, options.read_propositions(propositions), limits)
    records = []
    for name, formula in tasks.items():
        shown = formula.simplify() if simplify else formula
        text, names = shown.to_text(style, limits), sorted(shown.propositions)
        rule = default_rule(formula)
        records.append({"name": name, "formula": text, "propositions": names, "until": rule})
        if not json:
            print(f"{bare_or_quoted(name)}: {text}" if is_named(name, formula) else text)
            print(f"  # propositions: {', '.join(map(written, names)) or 'none'}; {RULE_TEXTS[rule]}")
    if json:
        print_json(tasks=records)


def compare(
    formulas: Annotated[list[str] | None, typer.Argument(help="Two formulas.", show_default=False)] = None,
    tasks_file: options.TasksFile = None,
    dialect: options.Dialect = "standard",
    propositions: options.Propositions = None,
    limit: options.LimitSettings = None,
    json: options.Json = False,
) -> None:
    """Say whether two formulas are equivalent, or show a shortest trace that tells them apart."""
    from ltlkit.equivalence import counterexample

    limits, names = options.read_limits(limit), options.read_propositions(propositions)
    pair = list(options.load_tasks(None, tasks_file, dialect, names, limits).values()) if tasks_file else []
    pair += [read_formula(text, dialect, names, limits) for text in formulas or ()]
    if len(pair) != 2:
        raise LTLError(f"Give two formulas to compare, not {len(pair)}.")
    trace = counterexample(pair[0], pair[1], limits)
    holds = [formula.holds(trace) for formula in pair] if trace else None
    texts = [formula.to_text(limits=limits) for formula in pair]
    if json:
        print_json(formulas=texts, equivalent=not trace, trace=trace and list(map(sorted, trace)), holds=holds)
    elif trace and holds:
        print(f"Not equivalent. A shortest trace that tells them apart: {trace_text(trace)}")
        for text, holding in zip(texts, holds, strict=True):
            print(f"  {'holds' if holding else 'fails'}: {text}")
    else:
        print("Equivalent: the same traces satisfy both.")
