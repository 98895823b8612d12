"""An agent, its world and its tasks as plain data: what `train` saves and what a sweep sends to its workers."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from gymnasium import Env

import ltlkit.rl
from ltlkit import Formula, parse
from ltlkit.envs import SUITES, suite
from ltlkit.envs.craft import NIGHT
from ltlkit.errors import LTLError, unknown
from ltlkit.experiments.imports import resolve
from ltlkit.experiments.worlds import CRAFT, OFFICE, SHORT_NAMES, WorldSpec
from ltlkit.rl.settings import Settings

AGENTS = {"LPOPL": "LPOPL", "DQN-L": "DQNL", "HRL-E": "HRLE", "HRL-L": "HRLL", "Composer": "Composer"}
"""Each agent's name in the papers, and its class in `ltlkit.rl`."""
CODE_OPTIONS = ("learner", "goal", "trunk")
TEXT_OPTIONS = (*CODE_OPTIONS, "preset", "until", "device")
SETTINGS = tuple(setting.name for setting in fields(Settings))
SAFETY_PASS_RATE = 0.5
STEPS_A_STATE = 40


@dataclass(frozen=True)
class Setup:
    """Everything that decides what an agent learns, but for how long.

    Attributes:
        agent: A key of `AGENTS`.
        world: Where it learns.
        tasks: Formula text by name. A Composer learns without them, and is only scored on them.
        options: The agent's keyword arguments. `learner`, `goal` and `trunk` may be import paths.
        seed: The agent's seed.
    """

    agent: str
    world: WorldSpec
    tasks: dict[str, str]
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    @classmethod
    def of(
        cls, agent: str, world: WorldSpec, tasks: Mapping[str, Formula], options: dict[str, Any], seed: int = 0
    ) -> Self:
        """A setup as a user names it, with the choices that follow from the others filled in."""
        if (agent := agent_named(agent)) != "Composer" and not tasks:
            raise LTLError(f"{agent} needs tasks: give formulas, a file with --tasks, or a --suite.")
        check_options(agent, options)
        options = {"learner": "tabular", "preset": "default"} | options
        if world.id == CRAFT and any(NIGHT in task.propositions for task in tasks.values()):
            world = world.with_defaults(night=True)
        if world.id in SHORT_NAMES.values() and options["learner"] == "dqn":
            world = world.with_defaults(observation="features")
        if options["preset"] == "paper" and set() < set(tasks.values()) <= set(shipped_suite("safety").values()):
            options = {"pass_rate": SAFETY_PASS_RATE} | options
        return cls(agent, world, {name: str(task) for name, task in tasks.items()}, options, seed)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return replace(cls(**data), world=WorldSpec(**data["world"]))

    def data(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def code(self) -> dict[str, str]:
        return code_in(self.options)

    @property
    def import_paths(self) -> list[str]:
        return [*self.world.import_paths, *self.code.values()]

    def default_steps(self, env: Env) -> int:
        """Enough for this kind of agent in `env`. A table needs more in a larger world, if its size is known."""
        if self.options["preset"] == "paper" or self.agent not in ("LPOPL", "Composer"):
            return 100_000
        hard = self.world.options.get("night") or self.world.options.get("slip")
        if self.options["learner"] != "tabular":
            return 100_000 if hard else 40_000 if self.agent == "Composer" else 20_000
        states = int(getattr(env.observation_space, "n", 0))
        return max(400_000 if hard else 40_000, min(round(STEPS_A_STATE * states, -4), 10_000_000))

    def make_agent(self, env: Env) -> Any:
        """An untrained agent in `env`, an instance of `self.world`."""
        arguments = self.options | imported(self.code) | self.world.labelling(env) | {"seed": self.seed}
        if self.agent != "Composer":
            arguments["tasks"] = self.tasks
        return getattr(ltlkit.rl, AGENTS[self.agent])(env, **arguments)

    def check(self) -> None:
        """Raise whatever error building the agent would."""
        with self.world.make() as env:
            self.make_agent(env).labelling.decompose(self.tasks)


def check_options(agent: str, options: dict[str, Any]) -> None:
    """Refuse options that the agent does not take. It checks the values of `Settings` itself."""
    for key, value in options.items():
        if key not in (*TEXT_OPTIONS, *SETTINGS):
            raise LTLError(unknown("setting", key, (*TEXT_OPTIONS, *SETTINGS)))
        if key in TEXT_OPTIONS and not isinstance(value, str):
            raise LTLError(f"{key} must be text, not {value!r}.")
        if key == ("until" if agent == "Composer" else "goal"):
            raise LTLError(f"{agent} takes no {key}: goal is for a Composer, and until for the other agents.")
        if key in ("goal", "trunk") and ":" not in value:
            raise LTLError(f"{key} must be an import path, module:name, not {value!r}.")


def code_in(options: dict[str, Any]) -> dict[str, str]:
    """The options that are import paths."""
    return {key: path for key in CODE_OPTIONS if isinstance(path := options.get(key), str) and ":" in path}


def imported(code: dict[str, Any]) -> dict[str, Any]:
    """The caller's learner, goal and trunk, from their import paths. The path of a trunk names what makes one."""
    found = {key: resolve(path) for key, path in code_in(code).items()}
    return found | ({"trunk": found["trunk"]()} if "trunk" in found else {})


def agent_named(name: str) -> str:
    """The key of `AGENTS` that `name` spells, in any case and with or without its hyphen."""
    for known, class_name in AGENTS.items():
        if name.lower() in (known.lower(), class_name.lower()):
            return known
    raise LTLError(unknown("agent", name, AGENTS))


def shipped_suite(name: str) -> dict[str, Formula]:
    if name not in SUITES:
        raise LTLError(unknown("suite", name, SUITES))
    return {task: parse(text) for task, text in suite(name).items()}


def usual_suite(world: WorldSpec) -> dict[str, Formula]:
    """The tasks for a user who names none: the shipped suite that goes with the world, if there is one."""
    name = {CRAFT: "safety" if world.options.get("night") else "sequence", OFFICE: "office"}.get(world.id)
    return shipped_suite(name) if name and world.labeller is None else {}


def digest(data: Any) -> str:
    """A name for plain data, the same in every process. The order of tasks counts, as it does for learning."""

    def ordered(value: Any, key: str = "") -> Any:
        if not isinstance(value, dict):
            return value
        return [[name, ordered(value[name], name)] for name in (value if key == "tasks" else sorted(value))]

    return hashlib.sha256(json.dumps(ordered(data)).encode()).hexdigest()
