"""Labels for any MiniGrid world (Chevalier-Boisvert et al., NeurIPS 2023)."""

from typing import Any

import gymnasium as gym

COLOURS = ("red", "green", "blue", "purple", "yellow", "grey")
PORTABLE = ("key", "ball", "box")
COLOURED = (*PORTABLE, "door", "floor")  # walls, goals and lava go by their type alone
RELATIONS = {
    "carrying": PORTABLE,
    "facing": (*COLOURED, "wall", "goal", "lava"),
    "on": ("door", "floor", "goal", "lava"),
}
DOOR_STATES = ("open", "closed", "locked")


def _names(kind: str, colour: str) -> tuple[str, ...]:
    return (kind, f"{colour}_{kind}") if kind in COLOURED else (kind,)


def _all_names(*kinds: str) -> list[str]:
    return list(dict.fromkeys(name for kind in kinds for colour in COLOURS for name in _names(kind, colour)))


PROPOSITIONS = (
    *(f"{relation}_{name}" for relation, kinds in RELATIONS.items() for name in _all_names(*kinds)),
    *(f"{name}_{state}" for name in _all_names("door") for state in DOOR_STATES),
)


class MiniGridLabeller:
    """A `labeller=` that reads the true state of the one MiniGrid world it is given, under any wrappers.

    - `carrying_key`, `carrying_red_key`: likewise for a ball and a box.
    - `facing_key`, `facing_red_key`: what is directly ahead; also a ball, box, door or floor tile, and
      `facing_wall`, `facing_goal` and `facing_lava`.
    - `on_goal`, `on_lava`, `on_door`, `on_red_door`, `on_floor`, `on_red_floor`: what the agent stands on.
    - `door_open`, `red_door_open`: some such door is open; likewise `closed` and `locked`. A locked door is closed.
    """

    propositions = PROPOSITIONS

    def __init__(self, env: gym.Env) -> None:
        self._world: Any = env.unwrapped
        if not all(hasattr(self._world, name) for name in ("grid", "agent_pos", "carrying")):
            raise ValueError(f"{self._world} is not a MiniGrid world. For a vector, wrap each world in MiniGridLabels.")

    def __call__(self, observation: Any = None, info: Any = None) -> frozenset[str]:
        world, grid = self._world, self._world.grid
        x, y = world.front_pos
        ahead = grid.get(x, y) if 0 <= x < grid.width and 0 <= y < grid.height else None
        things = {"carrying": world.carrying, "facing": ahead, "on": grid.get(*world.agent_pos)}
        label = [
            f"{relation}_{name}"
            for relation, thing in things.items()
            if thing is not None and thing.type in RELATIONS[relation]
            for name in _names(thing.type, thing.color)
        ]
        for door in [thing for thing in grid.grid if thing is not None and thing.type == "door"]:
            states = ["open"] if door.is_open else ["closed", "locked"] if door.is_locked else ["closed"]
            label += [f"{name}_{state}" for name in _names("door", door.color) for state in states]
        return frozenset(label)


class MiniGridLabels(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Makes a MiniGrid world a labelled one: `info["label"]` is `MiniGridLabeller`'s, so no `labeller=` is needed."""

    propositions = PROPOSITIONS
    alphabet = None

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._labeller = MiniGridLabeller(env)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, info | {"label": self._labeller()}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, info | {"label": self._labeller()}
