"""The `evaluate` command."""

from typing import Annotated

import typer

from ltlkit.cli import learning, options
from ltlkit.cli.printing import print_json

Episodes = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Runs of each task. Default: 1, or 20 where there is chance.")
]


def evaluate(
    saved: learning.Saved,
    formulas: learning.NamesOrFormulas = None,
    tasks_file: options.TasksFile = None,
    suite: learning.Suite = None,
    episodes: Episodes = None,
    max_steps: learning.MaxSteps = None,
    seed: learning.Seed = 0,
    myopic: learning.Myopic = False,
    world: learning.World = None,
    map: learning.Map = None,
    option: learning.WorldOptions = None,
    labeller: learning.Labeller = None,
    learner: learning.Learner = None,
    goal: learning.Goal = None,
    trunk: learning.Trunk = None,
    dialect: options.Dialect = "standard",
    json: options.Json = False,
) -> None:
    """Score a saved agent's greedy policies, by default on its own tasks.

    The file says what its world is. Code of your own is never imported from it: pass --world, --labeller, --learner,
    --goal and --trunk again if they were import paths.
    """
    from ltlkit.experiments.trials import open_trial

    code = {"labeller": labeller, "learner": learner, "goal": goal, "trunk": trunk}
    trial = open_trial(saved, world, learning.world_options(option, map), code, myopic)
    tasks = learning.trial_tasks(trial, formulas, tasks_file, suite, dialect)
    evaluation = trial.evaluate(tasks, episodes, max_steps, seed)
    if json:
        print_json(**learning.evaluation_fields(evaluation))
    else:
        learning.print_evaluation(evaluation)
