"""The learners that `learner=` knows by name."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from numbers import Integral
from typing import Any

from ltlkit.errors import LTLError, suggestion
from ltlkit.rl.learners.protocol import LearnerFactory
from ltlkit.rl.settings import check_number

NAMES = ("tabular", "dqn")


def check_choice(learner: str | LearnerFactory, options: dict[str, Any]) -> None:
    """Refuse a `learner=` that is neither a known name nor a factory, and options that it would ignore."""
    if isinstance(learner, str) and learner not in NAMES:
        raise LTLError(f'learner must be "tabular", "dqn" or a factory, not {learner!r}.{suggestion(learner, NAMES)}')
    if not isinstance(learner, str) and not callable(learner):
        raise LTLError(
            "learner must be a factory (observation_space, action_space, heads) -> learner, such as the class "
            f"{type(learner).__name__} itself, not one of its instances."
        )
    if options and learner != "dqn":
        raise LTLError(f'{" and ".join(options)} can only be given with learner="dqn".')


def check_widths(hidden: Sequence[int]) -> tuple[int, ...]:
    """The widths of a network's layers as plain numbers, if that is what they are."""
    if not isinstance(hidden, Sequence):
        raise LTLError(f"hidden must list the layers' widths, such as (192, 192), not {hidden!r}.")
    for width in hidden:
        check_number("Each width in hidden", width, Integral, 1)
    return tuple(map(int, hidden))


def deep_factory(preset: str, seed: int, value_range: tuple[float, float] | None, **options: Any) -> LearnerFactory:
    """The factory behind `learner="dqn"`."""
    if find_spec("torch") is None:
        raise LTLError('learner="dqn" needs torch: install ltlkit with its "deep" extra.')
    from ltlkit.rl.learners import dqn

    if preset == "paper":
        if fixed := sorted(options.keys() - {"device"}):
            raise LTLError(f'preset="paper" fixes the networks, so it takes no {" or ".join(fixed)}.')
        return partial(dqn.PaperLearner, seed=seed, **options)
    return partial(dqn.DQNLearner, seed=seed, value_range=value_range, **options)
