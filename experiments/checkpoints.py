"""Training into a file, from which it can be taken up again."""

import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ltlkit.errors import LTLError
from ltlkit.experiments.saved import Notes, notes_of, reopen
from ltlkit.experiments.setups import Setup, digest
from ltlkit.experiments.training import evaluator_for, learn_in_chunks
from ltlkit.rl import Evaluator
from ltlkit.rl.saving import file_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHECKPOINT_SECONDS = 15


class Training:
    """The agent that `setup` describes: the one at `path` if that has the same setup, or else a new one.

    Args:
        setup: What to train.
        path: The file. By default one in the current folder that is named after the setup.
        overwrite: Whether to start afresh, whatever the file holds.
        render: Whether the agent's world should be able to draw itself.

    Attributes:
        agent: The agent.
        curve: Its steps and mean score, at each time that it was scored.
        unsaved: Why the agent cannot be saved, if so. That is an error only when a path was given.
    """

    def __init__(self, setup: Setup, path: Path | None = None, overwrite: bool = False, render: bool = False) -> None:
        self.setup = setup
        self.path = file_of(path or f"{setup.agent.lower()}-{digest(_identity(setup))[:8]}.safetensors")
        self.unsaved, self._must_save = "", path is not None
        self.curve: list[tuple[int, float]] = []
        if self.path.exists() and not overwrite:
            self.curve = self._same_notes().curve
            self.agent = reopen(self.path, setup.world, setup.code, render, setup.options.get("device"))
        else:
            self.agent = setup.make_agent(setup.world.make(render))

    @cached_property
    def evaluator(self) -> Evaluator:
        return evaluator_for(self.agent, self.setup)

    def run(self, steps: int) -> Iterator[int]:
        """Learn until the agent has taken `steps` in all, yielding its steps at each pause, where it is safe to stop.

        The file is written at the first pause, every so often, and at the end. After stopping early, call `save`.
        """
        saved_at = -float("inf")
        for due in learn_in_chunks(self.agent, steps):
            if due and self.setup.tasks:
                self.curve.append((self.agent.steps, self.evaluator().score))
            if self.agent.steps == steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                self.save()
                saved_at = time.monotonic()
            yield self.agent.steps

    def save(self) -> None:
        try:
            self.agent.save(self.path, Notes(self.setup, self.curve).data())
        except LTLError as error:
            if self._must_save:
                raise
            self.unsaved = str(error)

    def plot(self) -> "Figure":
        """The learning curve."""
        from ltlkit.experiments.curves import plot_curves

        return plot_curves({self.setup.agent: [self.curve]})

    def _same_notes(self) -> Notes:
        remedy = "Choose another file with -o, or replace it with --overwrite."
        try:
            notes = notes_of(self.path)
        except LTLError as error:
            raise LTLError(f"{error} {remedy}") from error
        if notes is None:
            raise LTLError(f"{self.path} holds an agent that ltlkit train did not save. {remedy}")
        then, now = _identity(notes.setup), _identity(self.setup)
        if changed := [part for part in now if digest({part: then[part]}) != digest({part: now[part]})]:
            raise LTLError(f"{self.path} holds a different agent: it differs in {' and '.join(changed)}. {remedy}")
        return notes


def _identity(setup: Setup) -> dict[str, Any]:
    """What must be the same for training to go on: not the device, nor what the world's files are called."""
    data = setup.data()
    data["options"].pop("device", None)
    data["world"]["options"] |= dict.fromkeys(setup.world.files)
    return data
