"""The `train` command."""

import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ltlkit.cli import learning, options
from ltlkit.cli.printing import print_json
from ltlkit.errors import LTLError

if TYPE_CHECKING:
    from ltlkit.experiments.checkpoints import Training

INTERRUPTED = 130
Agent = Annotated[
    str | None, typer.Option(metavar="NAME", help="lpopl (the default), dqn-l, hrl-e, hrl-l, composer or sopgol.")
]
Experiment = Annotated[
    str | None, typer.Option(metavar="NAME", help="One of SOPGOL's experiments: lifelong (its default) or transfer.")
]
Steps = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="World steps in all. The default suits the agent and the world.")
]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="default, or paper for the LPOPL paper's settings.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the agent, such as gamma=0.95.")
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Where to save. Default: a name from the setup.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Start afresh, and replace what the file holds.")]
Curve = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the learning curve: .png, .svg or .pdf.")]


def train(
    formulas: options.Formulas = None,
    tasks_file: options.TasksFile = None,
    suite: learning.Suite = None,
    agent: Agent = None,
    experiment: Experiment = None,
    steps: Steps = None,
    seed: learning.Seed = 0,
    output: Output = None,
    overwrite: Overwrite = False,
    curve: Curve = None,
    world: learning.World = None,
    map: learning.Map = None,
    option: learning.WorldOptions = None,
    labeller: learning.Labeller = None,
    propositions: options.Propositions = None,
    alphabet: options.Alphabet = None,
    learner: learning.Learner = None,
    preset: Preset = None,
    settings: Settings = None,
    goal: learning.Goal = None,
    trunk: learning.Trunk = None,
    until: options.Until = None,
    dialect: options.Dialect = "standard",
    json: options.Json = False,
) -> None:
    """Train an agent, save it, and show its steps against the optimal steps.

    With no options, LPOPL learns the paper's ten sequence tasks in Craft. Ctrl-C saves. The same command takes
    training up again, and goes further with more --steps.
    """
    learning.check_picture(curve, ".png", ".svg", ".pdf")
    named = {"learner": learner, "preset": preset, "goal": goal, "trunk": trunk, "until": until}
    chosen = learning.key_values(settings) | {key: value for key, value in named.items() if value is not None}
    if experiment or (agent or "").lower() == "sopgol":
        if any([formulas, tasks_file, suite, world, map, labeller, propositions, alphabet]):
            raise LTLError("SOPGOL's experiments bring their own worlds and tasks: leave out the options for those.")
        chosen |= learning.key_values(option) | ({} if steps is None else {"steps": steps})
        chosen |= {} if agent is None or agent.lower() == "sopgol" else {"agent": agent.lower()}
        return _lifetime(experiment or "lifelong", chosen, seed, output, overwrite, curve, json)

    from ltlkit.experiments.checkpoints import Training
    from ltlkit.experiments.setups import Setup, usual_suite
    from ltlkit.experiments.worlds import WorldSpec

    names = options.read_propositions(propositions)
    spec = WorldSpec.of(
        world or ("office" if suite == "office" else "craft"),
        learning.world_options(option, map),
        labeller=labeller,
        propositions=names,
        alphabet=options.read_alphabet(alphabet, names),
    )
    tasks = learning.chosen_tasks(formulas, tasks_file, suite, dialect, spec.vocabulary()) or usual_suite(spec)
    if curve is not None and not tasks:
        raise LTLError("There is no learning curve without tasks to score the agent on.")
    training = Training(Setup.of(agent or "lpopl", spec, tasks, chosen, seed), output, overwrite)
    _learn(training, steps or training.setup.default_steps(training.agent.world.env), json)
    if curve is not None:
        training.plot().savefig(curve, dpi=150)
    _report(training, json)


def _learn(training: "Training", steps: int, json: bool) -> None:
    if taken := training.agent.steps:
        state = "Resuming from" if taken < steps else "Nothing to do, unless you ask for more --steps than"
        print(f"{state} the {taken:,} steps in {training.path}.", file=sys.stderr)
    with _polite_interruption() as interrupted, learning.progress_bar("steps") as show:
        for taken in training.run(steps):
            show(taken, steps)
            if interrupted.is_set():
                break
    if taken < steps:
        training.save()
        print(f"Stopped at {taken:,} steps. {_whereabouts(training)}", file=sys.stderr)
        if json:
            print_json(saved=_saved(training), steps=taken, interrupted=True)
        raise typer.Exit(INTERRUPTED)


@contextmanager
def _polite_interruption() -> Iterator[Event]:
    """The first Ctrl-C or SIGTERM only sets the event, so that learning can reach a pause. A second acts as usual."""
    event, usual = Event(), {kind: signal.getsignal(kind) for kind in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for kind, handler in usual.items():
            signal.signal(kind, handler)

    def note(*_: object) -> None:
        event.set()
        restore()

    for kind in usual:
        signal.signal(kind, note)
    try:
        yield event
    finally:
        restore()


def _report(training: "Training", json: bool) -> None:
    agent, steps = training.setup.agent, training.agent.steps
    evaluation = training.evaluator() if training.setup.tasks else None
    if json:
        fields = learning.evaluation_fields(evaluation) if evaluation else {}
        return print_json(saved=_saved(training), agent=agent, steps=steps, **fields, curve=training.curve)
    if evaluation:
        learning.print_evaluation(evaluation)
    print(f"{agent} has learned for {steps:,} steps. {_whereabouts(training)}")
    if not training.setup.import_paths:
        print(f"Watch it with: ltlkit play {shlex.quote(str(training.path))}{'' if evaluation else ' FORMULA'}")


def _saved(training: "Training") -> str | None:
    return None if training.unsaved else str(training.path)


def _whereabouts(training: "Training") -> str:
    return f"It is not saved. {training.unsaved}" if training.unsaved else f"It is saved as {training.path}."


def _lifetime(
    name: str, chosen: dict[str, Any], seed: int, output: Path | None, overwrite: bool, curve: Path | None, json: bool
) -> None:
    from ltlkit.experiments.skill_runs import protocol_named

    protocol = protocol_named(name)
    if output is not None and output.exists() and not overwrite:
        raise LTLError(f"{output} exists. Choose another file with -o, or replace it with --overwrite.")
    protocol.check(chosen)
    with learning.spinner(f"Running the {name} experiment"):
        rows = protocol.run(chosen, seed, output)
    if curve is not None:
        protocol.plot(rows).savefig(curve, dpi=150)
    if json:
        return print_json(saved=output and str(output), results=rows, summary=protocol.summarise(rows))
    shown = [column for column in rows[0] if len({row[column] for row in rows}) > 1] or list(rows[0])
    learning.print_records([{column: row[column] for column in shown} for row in rows])
    print()
    learning.print_records(protocol.summarise(rows))
    if output is not None:
        print(f"SOPGOL is saved as {output}.")
