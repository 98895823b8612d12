"""Saved agents that carry their setup, so that the file alone can make their world again."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ltlkit.errors import LTLError
from ltlkit.experiments.setups import Setup, imported
from ltlkit.experiments.worlds import WorldSpec
from ltlkit.rl import load, read_notes

FORMAT = "ltlkit train 1"


class Notes(NamedTuple):
    """What `train` keeps beside an agent: its setup, and its score at each of some steps."""

    setup: Setup
    curve: list[tuple[int, float]]

    def data(self) -> dict[str, Any]:
        return {"format": FORMAT, "setup": self.setup.data(), "curve": self.curve}


def notes_of(path: Path) -> Notes | None:
    """The notes of a file that `train` wrote; None for an agent saved otherwise."""
    notes = read_notes(path)
    return Notes(Setup.from_data(notes["setup"]), notes["curve"]) if notes.get("format") == FORMAT else None


def reopen(path: Path, world: WorldSpec, code: dict[str, Any], render: bool = False, device: str | None = None) -> Any:
    """The saved agent in a new instance of `world`. `code` has the import paths of its learner, goal and trunk."""
    env = world.make(render)
    return load(path, env, labeller=world.labelling(env)["labeller"], device=device, **imported(code))


def world_of(
    path: Path, setup: Setup | None, id: str | None, options: dict[str, Any], code: dict[str, Any]
) -> WorldSpec:
    """The world for a saved agent: its own, but for what the user gives.

    A file may come from anyone, so no import path in it is followed: the user must give each again, in `id` and
    `code`.
    """
    if setup is None and id is None:
        raise LTLError(f"{path} was not saved by ltlkit train, so it does not say what its world is. Pass --world.")
    saved = WorldSpec() if setup is None else setup.world
    named = {
        "world": saved.id if ":" in saved.id else None,
        "labeller": saved.labeller,
        **(setup.code if setup else {}),
    }
    if lacking := [
        f"--{key} {shlex.quote(value)}" for key, value in named.items() if value and not (code | {"world": id}).get(key)
    ]:
        raise LTLError(
            f"{path} was trained with code of its author's own, which a saved file may not import by itself. "
            f"If you trust that code, pass it again: {' '.join(lacking)}"
        )
    given = WorldSpec.of(id or saved.id, options, labeller=code.get("labeller"))
    files = {key: content for key, content in saved.files.items() if key not in options}
    return replace(given, options=saved.options | given.options, files=files | given.files)
