"""Where a world's labels come from, and what is declared about them."""

from collections.abc import Callable, Sequence
from typing import Any

from gymnasium import Env
from gymnasium.vector import VectorEnv

import ltlkit
from ltlkit.errors import LTLError, suggestion
from ltlkit.labels import as_label

Labeller = Callable[[Any, dict[str, Any]], Any]
"""`(observation, info) -> label`, with the label in any form that ltlkit reads."""


class Labelling:
    """Reads the labels of a world or a vector of worlds, and builds tasks over them.

    A world's own `propositions` and `alphabet` describe its `info["label"]`. They say nothing of what a `labeller`
    returns, so they apply only when there is none. Either one, given here, takes the place of the world's.
    """

    def __init__(
        self,
        env: Env | VectorEnv,
        labeller: Labeller | None = None,
        propositions: Sequence[str] | None = None,
        alphabet: Any = None,
    ) -> None:
        if labeller is None:
            propositions = _declared(env, "propositions") if propositions is None else propositions
            alphabet = _declared(env, "alphabet") if alphabet is None else alphabet
        elif not callable(labeller):
            raise LTLError(f"labeller= must be a function (observation, info) -> label, not {labeller!r}.")
        self.labeller = labeller
        self.propositions = propositions
        self.alphabet = alphabet

    def read(self, observation: Any, info: dict[str, Any]) -> frozenset[str]:
        """The label of one reset or step of one world. This calls the labeller, once."""
        if self.labeller is not None:
            return as_label(self.labeller(observation, info), self.propositions)
        if "label" not in info:
            raise LTLError(
                'This world puts no label in info["label"]. Pass labeller=lambda observation, info: {...}, '
                "which returns the names of the propositions that hold."
            )
        return as_label(info["label"], self.propositions)

    def label(self, raw: Any) -> frozenset[str]:
        """A label in any form, as a set of names, checked against the propositions."""
        return as_label(raw, self.propositions)

    def decompose(self, tasks: Any, until: Any = None) -> "ltlkit.Decomposition":
        """The decomposition of `tasks`, which may be one already. Tasks that cannot succeed here are refused."""
        if isinstance(tasks, ltlkit.Decomposition):
            self._check_fit(tasks, until)
        else:
            tasks = ltlkit.decompose(tasks, alphabet=self.alphabet, until=until, propositions=self.propositions)
        if tasks.unsatisfiable:
            names = ", ".join(map(repr, tasks.unsatisfiable))
            scope = "" if tasks.alphabet is None else " over the labels that can occur"
            raise LTLError(f"Unsatisfiable{scope}, so no episode could succeed: {names}.")
        return tasks

    def _check_fit(self, decomposition: "ltlkit.Decomposition", until: Any) -> None:
        if until is not None and any(rule != until for rule in decomposition.until.values()):
            raise LTLError(f"This Decomposition was built under other rules: pass until={until!r} to decompose().")
        if self.propositions is not None:
            for name in sorted(set(decomposition.propositions).difference(self.propositions)):
                raise LTLError(f"The world has no proposition {name!r}.{suggestion(name, self.propositions)}")


def _declared(env: Env | VectorEnv, name: str) -> Any:
    """What the world declares under `name`, or None. Of a vector of worlds: what covers them all."""
    if not isinstance(env, VectorEnv):
        return env.get_wrapper_attr(name) if env.has_wrapper_attr(name) else None
    vector: Any = env.unwrapped
    if not hasattr(vector, "call"):
        return getattr(vector, name, None)
    if not all(vector.call("has_wrapper_attr", name)):  # asking for a missing attribute kills an async worker
        return None
    values = vector.call(name)
    if any(value is None or isinstance(value, str) for value in values):
        return values[0] if all(value == values[0] for value in values) else None
    merged = list(values[0])
    for value in values[1:]:
        merged += [item for item in value if item not in merged]
    return merged
